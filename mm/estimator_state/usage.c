// SPDX-License-Identifier: GPL-2.0
/* What sampling has shown of each block: one word in an xarray, which only the sampler adds. */
#include "binding.h"
#include "shared.h"
#include "usage.h"

/* Does the row that counts most in the block say "auto"? */
bool cbmm_learns_at(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long block)
{
	const struct cbmm_row *row;

	if (!cbmm_learns(est))
		return false;
	if (cbmm_is_shared(vma))
		return cbmm_shared_terms(est, vma, block, block + PMD_SIZE).learned;
	guard(rcu)();
	cbmm_lookup_worth(cbmm_profile_in_force(est), &est->regions, block, PMD_ORDER, CBMM_MAX_NS,
			  &row);
	return row && row->learned;
}

/*
 * Under mmap_lock, with the process's cgroup active. The charge is forced, so that
 * nothing is reclaimed. Without memory the block stays unknown until the next sweep.
 */
void cbmm_usage_store(struct mm_estimator *est, unsigned long block, struct cbmm_usage usage)
{
	xa_store(&est->sampling.blocks, block >> PMD_SHIFT, xa_mk_value(usage.word),
		 GFP_NOWAIT | __GFP_HIGH);
}

/* After any refusal of a promotion. */
void cbmm_usage_refused(struct mm_estimator *est, const struct cbmm_decision *d)
{
	unsigned long index = d->estimate.in.address >> PMD_SHIFT;

	if (d->reason == CBMM_REASON_NO_FREE_PAGE && d->estimate.in.sampled)
		xa_set_mark(&est->sampling.blocks, index, CBMM_STARVED);
	if (d->reason == CBMM_REASON_COLD) {
		WRITE_ONCE(est->sampling.bar_ns, d->limit);
		xa_set_mark(&est->sampling.blocks, index, CBMM_TOO_COLD);
	}
}

/* The range has been unmapped. A block that only lost a part is still the same block. */
void __cbmm_usage_forget(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	unsigned long first = ALIGN(start, PMD_SIZE) >> PMD_SHIFT, after = end >> PMD_SHIFT, block;
	void *entry;

	if (first < after)
		xa_for_each_range(&est->sampling.blocks, block, entry, first, after - 1)
			xa_erase(&est->sampling.blocks, block);
}
