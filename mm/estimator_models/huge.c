// SPDX-License-Identifier: GPL-2.0
/*
 * A large page, of any size, in a fault.
 *
 * Nothing is known yet of how much of the page will be used, so the benefit is
 * the profile's and all of the page is at risk. With 5 us to allocate 2 MiB,
 * 100 us to zero it and plenty of memory, a free page costs 108 us and one from
 * the pool 3 us. A benefit of 10 ms buys either; "stall 50us" only the second.
 */
#include "huge.h"
#include "submodels.h"

static void price_fault(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;

	e->share = (struct cbmm_shares) {
		.alloc = cbmm_alloc_cost(in),
		.zero = cbmm_zero_cost(in, in->pages),
		.compact = cbmm_compact_cost(in),
		.memory = cbmm_memory_cost(in, in->pages),
	};
	e->cost = cbmm_sum_shares(&e->share);
	e->benefit = in->worth_ns;
}

/*
 * Populating would spend longer still on base pages. Only "by collapse only" holds,
 * and not for a pin, which rules a collapse out.
 */
bool cbmm_may_stall(const struct cbmm_inputs *in)
{
	return in->populating && (in->stall_ns || in->pinning);
}

static enum cbmm_reason judge_fault(const struct cbmm_estimate *e, u64 *limit)
{
	const struct cbmm_inputs *in = &e->in;

	if (!e->benefit)
		return CBMM_REASON_NO_ROW;
	if (in->unsuitable)
		return CBMM_REASON_MAPPING;
	if (in->freed)
		return CBMM_REASON_FREED;
	if (in->sparse)
		return CBMM_REASON_SPARSE;
	if (cbmm_lacks_headroom(in, limit))
		return CBMM_REASON_MEMORY;
	if (in->supply == CBMM_SUPPLY_NONE || e->share.compact > in->budget)
		return CBMM_REASON_NO_FREE_PAGE;
	if (e->benefit <= e->cost)
		return CBMM_REASON_COST;
	if (e->share.alloc + e->share.zero + e->share.compact > in->stall_ns &&
	    !cbmm_may_stall(in)) {
		*limit = in->stall_ns;
		return CBMM_REASON_STALL;
	}
	return CBMM_REASON_PAYS;
}

const struct cbmm_model cbmm_fault_model = { price_fault, judge_fault };

/* Is the memory worth a page of this size, whatever stands in the way just now? */
bool cbmm_repays_page(const struct cbmm_estimate *fault)
{
	return !fault->in.unsuitable && !fault->in.freed && !fault->in.sparse &&
	       fault->benefit > fault->in.alloc_ns + fault->in.zero_ns;
}

/* Of two sizes that pay, does @a have the greater net benefit per byte? */
bool cbmm_pays_better(const struct cbmm_estimate *a, const struct cbmm_estimate *b)
{
	return (a->benefit - a->cost) * b->in.pages > (b->benefit - b->cost) * a->in.pages;
}
