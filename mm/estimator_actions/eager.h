/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_EAGER_H
#define _MM_ESTIMATOR_ACTIONS_EAGER_H

#include "../estimator_state/process.h"

void cbmm_populate(struct mm_estimator *est, unsigned long start, unsigned long end);

#endif /* _MM_ESTIMATOR_ACTIONS_EAGER_H */
