/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SHARED_FAULT_H
#define _MM_ESTIMATOR_ACTIONS_SHARED_FAULT_H

#include "../estimator_state/process.h"

struct folio *cbmm_shared_fault(struct mm_estimator *est, struct vm_fault *vmf);

#endif /* _MM_ESTIMATOR_ACTIONS_SHARED_FAULT_H */
