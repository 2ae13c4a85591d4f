/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_STEP_H
#define _MM_ESTIMATOR_ACTIONS_STEP_H

#include "../estimator_state/process.h"

bool cbmm_step(struct mm_estimator *est, struct vm_fault *vmf);

#endif /* _MM_ESTIMATOR_ACTIONS_STEP_H */
