/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_FAULT_H
#define _MM_ESTIMATOR_ACTIONS_FAULT_H

#include "../estimator_state/decision.h"
#include "../estimator_state/process.h"

struct folio *cbmm_fault_page(struct cbmm_decision *d, struct mm_estimator *est);
void cbmm_fault_zero(struct folio *folio, const struct cbmm_decision *d, unsigned long address);
void cbmm_report_demand(const struct cbmm_decision *d, struct mm_estimator *est, bool served);
struct folio *cbmm_pmd_fault(struct mm_estimator *est, struct vm_fault *vmf, bool *zero_page);
struct folio *cbmm_small_fault(struct mm_estimator *est, struct vm_fault *vmf,
			       unsigned long orders);

#endif /* _MM_ESTIMATOR_ACTIONS_FAULT_H */
