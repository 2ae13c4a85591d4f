// SPDX-License-Identifier: GPL-2.0
/* Benefits from how each block is used, where a huge row says "auto". */
#include "../estimator_state/usage.h"
#include "source.h"

static bool learned_block(struct mm_estimator *est, unsigned long address,
			  struct cbmm_benefit *benefit)
{
	struct cbmm_usage usage;

	if (!cbmm_learns_at(est, address))
		return false;
	usage = cbmm_usage_at(est, address);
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
