/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SHARED_COLLAPSE_H
#define _MM_ESTIMATOR_ACTIONS_SHARED_COLLAPSE_H

#include "../estimator_state/decision.h"
#include "../estimator_state/process.h"

void cbmm_collapse_shared(struct mm_estimator *est, struct cbmm_decision *d);

#endif /* _MM_ESTIMATOR_ACTIONS_SHARED_COLLAPSE_H */
