/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_BENEFITS_SOURCE_H
#define _MM_ESTIMATOR_BENEFITS_SOURCE_H

#include "benefits.h"

/**
 * struct cbmm_source - something that knows what actions are worth
 * @orders: the sizes that it prices beyond those of a profile's huge rows. Whoever
 *	changes them calls cbmm_benefit_orders_changed().
 * @page: says what the large page of @order at @address is worth. The first source
 *	that returns true is believed.
 * @block: corrects that for the block at @address, whose pages would be copied, by how
 *	they are used. The first source that returns true is believed.
 * @bound: the most that the block at @address may be worth, so that a survey can
 *	pass it over. It lowers @until, the end of the VMA at first, to where the
 *	answer may change.
 * @populates: may it have a view on eager paging anywhere in the process?
 * @populating: says how likely the memory from @address is to be touched, and may
 *	lower @until likewise. The first source that returns true is believed.
 * @revise: may change the cost and the benefit after a model has priced an action.
 *	The model judges the limits afterwards.
 *
 * All are optional, run under RCU, and must be quick for a process that is not theirs.
 * One with @page needs @bound too, or promotion will pass its memory over.
 */
struct cbmm_source {
	unsigned long (*orders)(void);
	bool (*page)(struct mm_estimator *est, unsigned long address, int order,
		     struct cbmm_benefit *benefit);
	bool (*block)(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
		      struct cbmm_benefit *benefit);
	u64 (*bound)(struct mm_estimator *est, unsigned long address, unsigned long *until);
	bool (*populates)(struct mm_estimator *est);
	bool (*populating)(struct mm_estimator *est, unsigned long address, unsigned long *until,
			   struct cbmm_benefit *benefit);
	void (*revise)(struct cbmm_decision *d);
};

extern const struct cbmm_source cbmm_row_source;
extern const struct cbmm_source cbmm_learned_source;
extern const struct cbmm_source cbmm_bpf_source;

#endif /* _MM_ESTIMATOR_BENEFITS_SOURCE_H */
