// SPDX-License-Identifier: GPL-2.0
/* Benefits from how each block is used, where a huge row says "auto". */
#include "../estimator_state/object.h"
#include "../estimator_state/shared.h"
#include "../estimator_state/usage.h"
#include "source.h"

static bool learned_block(struct mm_estimator *est, struct vm_area_struct *vma,
			  unsigned long address, struct cbmm_benefit *benefit)
{
	struct cbmm_usage usage;

	if (!cbmm_learns_at(est, vma, address))
		return false;
	usage = cbmm_usage_at(est, address);
	/* New private memory would have had a reservation, on the assumed worth. */
	if (cbmm_is_shared(vma) && cbmm_usage_worth(usage) < benefit->worth_ns &&
	    cbmm_block_is_new(file_inode(vma->vm_file), linear_page_index(vma, address) >> PMD_ORDER))
		return true;
	benefit->sampled = cbmm_usage_is_known(usage);
	benefit->unsampled = !benefit->sampled;
	if (benefit->sampled)
		benefit->worth_ns = cbmm_usage_worth(usage);
	return true;
}

/* The row's own bound keeps the survey to one block at a time. */
static u64 learned_bound(struct mm_estimator *est, unsigned long address, unsigned long *until)
{
	return cbmm_learns(est) ? cbmm_usage_worth(cbmm_usage_at(est, address)) : 0;
}

const struct cbmm_source cbmm_learned_source = {
	.block = learned_block,
	.bound = learned_bound,
};
