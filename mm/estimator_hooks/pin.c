// SPDX-License-Identifier: GPL-2.0
/* Long-term pins. */
#include "../estimator_actions/pin.h"

void mm_estimator_pin_fast(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct mm_estimator *est = cbmm_of(mm);

	if (cbmm_governs(est))
		cbmm_pin_split(est, start, end);
	if (cbmm_decides(est))
		cbmm_pin_collapse(est, start, end);
}

void mm_estimator_pin_begin(struct mm_struct *mm, struct range *range, unsigned long start,
			    unsigned long nr_pages)
{
	struct mm_estimator *est = cbmm_of(mm);

	if (!cbmm_governs(est))
		return;
	range->start = untagged_addr(start) & PAGE_MASK;
	range->end = range->start + nr_pages * PAGE_SIZE - 1;
	cbmm_pin_split(est, range->start, range->end + 1);
	current->eager_range = range;
}

void mm_estimator_pin_end(void)
{
	current->eager_range = NULL;
}
