/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_BENEFITS_BENEFITS_H
#define _MM_ESTIMATOR_BENEFITS_BENEFITS_H

#include "../estimator_state/decision.h"
#include "../estimator_state/process.h"

/**
 * struct cbmm_benefit - what a source says of some memory; zero where it is silent
 * @worth_ns: the time that a large page saves when it is fully used
 * @chance: that a base page will be touched, out of CBMM_CERTAIN
 * @row: the row to cite, from 1
 * @binding_id: whose row that is
 * @sampled: @worth_ns was learned from the block's use
 * @unsampled: it is to be, and is only assumed so far
 */
struct cbmm_benefit {
	u64 worth_ns;
	u32 chance;
	u32 row;
	u32 binding_id;
	bool sampled;
	bool unsampled;
};

/* The sizes that some source prices for every process. */
extern unsigned long cbmm_common_orders;

/* Asked in every base fault, so sources publish this and are not called. */
static inline unsigned long cbmm_priced_orders(struct mm_estimator *est)
{
	return READ_ONCE(est->orders) | READ_ONCE(cbmm_common_orders);
}

/* Each asks the sources in turn: see struct cbmm_source. */
void cbmm_benefit_orders_changed(void);
void cbmm_benefit_of_page(struct mm_estimator *est, unsigned long address, int order,
			  struct cbmm_benefit *benefit);
void cbmm_benefit_of_block(struct mm_estimator *est, struct vm_area_struct *vma,
			   unsigned long address, struct cbmm_benefit *benefit);
u64 cbmm_benefit_bound(struct mm_estimator *est, unsigned long address, unsigned long *until);
bool cbmm_benefit_populates(struct mm_estimator *est);
bool cbmm_benefit_of_populating(struct mm_estimator *est, unsigned long address,
				unsigned long *until, struct cbmm_benefit *benefit);
void cbmm_benefit_revise(struct cbmm_decision *d);

#endif /* _MM_ESTIMATOR_BENEFITS_BENEFITS_H */
