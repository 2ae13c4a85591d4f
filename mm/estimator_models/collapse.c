// SPDX-License-Identifier: GPL-2.0
/*
 * Collapsing a block of smaller pages into a huge one.
 *
 * Here the use of the block is known: only the touched part earns its share of
 * the benefit, and only the rest is at risk. The work is done by a kernel thread
 * but counts in full, since the process cannot fault in that VMA meanwhile. With
 * 500 ns to copy a base page, a full 2 MiB block costs 8 + 256 us.
 *
 * Compaction holds none of the process's locks. It counts in full where another
 * task wants the CPU. An idle CPU is free, and only the owners of the pages that
 * move lose a little. So if it takes 2 ms, the block costs 2.26 ms, or 0.31 ms.
 */
#include <linux/minmax.h>

#include "models.h"

/* Reading one base page back from a fast swap device. Not learned. */
#define SWAP_IN_NS_PER_PAGE	100000
/* The TLB flushes for one block's migration, and the odd wait for a page. Not learned. */
#define OWNERS_LOSS_NS		50000ULL

static void price_collapse(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;
	u32 touched = in->pages - in->untouched;
	u64 compact = cbmm_compact_cost(in);

	e->share = (struct cbmm_shares) {
		.alloc = cbmm_alloc_cost(in),
		.zero = cbmm_zero_cost(in, in->untouched),
		.copy = in->unit_ns * touched,
		.compact = in->cpu_busy ? compact : min(compact, OWNERS_LOSS_NS),
		.swap = (u64)SWAP_IN_NS_PER_PAGE * in->swapped,
		.memory = cbmm_memory_cost(in, in->untouched),
	};
	e->cost = cbmm_sum_shares(&e->share);
	e->benefit = in->worth_ns * touched / in->pages;
}

static enum cbmm_reason judge_collapse(const struct cbmm_estimate *e, u64 *limit)
{
	const struct cbmm_inputs *in = &e->in;

	if (!e->benefit && !in->worth_ns)
		return CBMM_REASON_NO_ROW;
	if (in->unsuitable)
		return CBMM_REASON_MAPPING;
	if (in->untouched > in->max_untouched) {
		*limit = in->size / in->pages * in->max_untouched;
		return CBMM_REASON_BLOAT;
	}
	/* The copy would be memory that the process does not hold today. */
	if (in->shared)
		return CBMM_REASON_SHARED;
	if (cbmm_lacks_headroom(in, limit))
		return CBMM_REASON_MEMORY;
	if (e->benefit <= e->cost)
		return CBMM_REASON_COST;
	if (in->supply == CBMM_SUPPLY_NONE)
		return CBMM_REASON_NO_FREE_PAGE;
	return CBMM_REASON_PAYS;
}

const struct cbmm_model cbmm_collapse_model = { price_collapse, judge_collapse };
