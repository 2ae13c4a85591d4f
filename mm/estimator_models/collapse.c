// SPDX-License-Identifier: GPL-2.0
/*
 * Collapsing a block of smaller pages into a huge one.
 *
 * Here the use of the block is known: only the touched part earns its share of
 * the benefit, and only the rest is at risk. The work is done by a kernel thread
 * but counts in full, since the process cannot fault in that VMA meanwhile. With
 * 500 ns to copy a base page, a full 2 MiB block costs 8 + 256 us. Pages that lie
 * in the huge page already need no copy, and it needs no memory: that costs 3 us.
 *
 * Compaction holds none of the process's locks. If it takes 2 ms, and holds pages for
 * 50 us at a time, the block costs 2.26 ms on a busy CPU and 0.31 ms on an idle one.
 *
 * A huge page earns its benefit only if it lasts. What broke one up soon after its
 * collapse, such as a purge or a fork, is likely to come again. So the block has
 * to be left alone for a second, and for twice as long each time that this proves
 * too short. Until then all of the benefit counts as lost. The loss then fades
 * over as long again: of 10 ms, 5 ms are lost after 1.5 s, and none after 2 s.
 */
#include <linux/minmax.h>

#include "collapse.h"
#include "submodels.h"

/* Reading one base page back from a fast swap device. Not learned. */
#define SWAP_IN_NS_PER_PAGE	100000
/* A huge page that has lasted this long was worth making, whatever ended it. */
#define LASTING_NS		(10 * NSEC_PER_SEC)
#define MIN_PATIENCE_NS		(1 * NSEC_PER_SEC)
#define MAX_PATIENCE_NS		(32 * NSEC_PER_SEC)

/* A collapse that was made after @patience_ns, or 0, has been undone. */
u64 cbmm_next_patience(u64 patience_ns, u64 lasted_ns)
{
	if (lasted_ns >= LASTING_NS)
		return 0;
	return clamp_t(u64, 2 * patience_ns, MIN_PATIENCE_NS, MAX_PATIENCE_NS);
}

static u64 undo_cost(const struct cbmm_inputs *in, u64 benefit)
{
	u64 left;

	if (in->quiet_ns >= 2 * in->patience_ns)
		return 0;
	left = min(2 * in->patience_ns - in->quiet_ns, in->patience_ns);
	return benefit * (left * CBMM_CERTAIN / in->patience_ns) / CBMM_CERTAIN;
}

/* A pin is about to touch all of the block. */
static u32 unused_pages(const struct cbmm_inputs *in)
{
	return in->point == CBMM_POINT_PIN ? 0 : in->untouched;
}

static void price_collapse(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;
	u32 copied = in->pages - in->untouched - in->in_place;
	bool all_zeroed = in->zeroed_by_alloc && !in->grows && !in->in_place;

	e->benefit = in->worth_ns * (in->pages - unused_pages(in)) / in->pages;
	e->share = (struct cbmm_shares) {
		.alloc = cbmm_alloc_cost(in),
		.zero = cbmm_zero_cost(in, in->untouched + (all_zeroed ? in->pages : 0)),
		.copy = in->unit_ns * copied,
		.compact = cbmm_background_cost(in, cbmm_compact_cost(in)),
		.swap = (u64)SWAP_IN_NS_PER_PAGE * in->swapped,
		.memory = cbmm_memory_cost(in, unused_pages(in)),
		.undo = undo_cost(in, e->benefit),
	};
	e->cost = cbmm_sum_shares(&e->share);
}

/* What no better times would spare it */
static u64 least_cost(const struct cbmm_estimate *e)
{
	return e->cost - min(e->cost, e->share.compact + e->share.memory + e->share.undo);
}

static enum cbmm_reason judge_collapse(const struct cbmm_estimate *e, u64 *limit)
{
	const struct cbmm_inputs *in = &e->in;

	if (!e->benefit && !in->worth_ns && !in->sampled)
		return CBMM_REASON_NO_ROW;
	if (in->unsuitable)
		return CBMM_REASON_MAPPING;
	if (in->untouched - in->freed > in->max_untouched) {
		*limit = in->size / in->pages * in->max_untouched;
		return CBMM_REASON_BLOAT;
	}
	/* The copy would be memory that the process does not hold today. */
	if (in->shared)
		return CBMM_REASON_SHARED;
	/* Nor may it take back what the process gave up, or fetch what it has not asked for. */
	if (in->freed)
		return CBMM_REASON_FREED;
	if (in->swapped)
		return CBMM_REASON_SWAPPED;
	/* Steps have mapped its pages, which does not show that they are used. */
	if (in->sparse)
		return CBMM_REASON_SPARSE;
	if (in->unsampled)
		return CBMM_REASON_UNSAMPLED;
	if (in->sampled && e->benefit <= least_cost(e)) {
		*limit = least_cost(e) * in->pages / max(in->pages - in->untouched, 1U);
		return CBMM_REASON_COLD;
	}
	if (!in->in_place && cbmm_lacks_headroom(in, limit))
		return CBMM_REASON_MEMORY;
	if (in->quiet_ns < in->patience_ns ||
	    (e->benefit <= e->cost && e->benefit + e->share.undo > e->cost)) {
		*limit = in->patience_ns;
		return CBMM_REASON_UNDONE;
	}
	if (e->benefit <= e->cost)
		return CBMM_REASON_COST;
	if (in->supply == CBMM_SUPPLY_NONE)
		return CBMM_REASON_NO_FREE_PAGE;
	return CBMM_REASON_PAYS;
}

const struct cbmm_model cbmm_collapse_model = { price_collapse, judge_collapse };
