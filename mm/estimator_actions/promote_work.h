/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PROMOTE_WORK_H
#define _MM_ESTIMATOR_ACTIONS_PROMOTE_WORK_H

#include "../estimator_state/process.h"

/* The caller holds a user of the mm, and no lock. */
void cbmm_promote_turn(struct mm_estimator *est);
bool cbmm_promote_own_turn(struct mm_estimator *est);

#endif /* _MM_ESTIMATOR_ACTIONS_PROMOTE_WORK_H */
