/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_DEMOTE_H
#define _MM_ESTIMATOR_ACTIONS_DEMOTE_H

#include "../estimator_state/process.h"

void cbmm_demote(struct mm_estimator *est, unsigned long block);

#endif /* _MM_ESTIMATOR_ACTIONS_DEMOTE_H */
