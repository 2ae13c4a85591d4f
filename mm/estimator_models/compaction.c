// SPDX-License-Identifier: GPL-2.0
/*
 * Making a huge page: emptying one block, by moving its pages or dropping them.
 *
 * Moving a page costs a copy, and needs a hole. Dropping one that is clean, cold
 * cache costs the chance of reading it again. That chance is the share of the node's
 * cache that it would refault in a minute, at the present rate, plus the share of
 * time that tasks stall on memory. It is never below a tenth: a node that has evicted
 * nothing yet shows no refaults.
 *
 * So with 100 us to read a page, 1 us to drop it and 5 us to move it, pages are moved
 * while there is room, and dropped to make room. A block of 112 anonymous pages and
 * 400 of cache costs 2.56 ms on a node with room, and 4.96 ms on a full one. If that
 * node refaults 0.5% of its cache a second, it costs 12.96 ms.
 *
 * A promotion frees as much as it takes. Memory that grows on a full node does not: for
 * each page that is moved, kswapd would drop another. So for that, cache is always dropped.
 */
#include <linux/minmax.h>

#include "compaction.h"
#include "submodels.h"

/* Reading one base page back from a fast disk. Not learned. */
#define READ_NS_PER_PAGE	100000ULL
#define LEAST_CHANCE		(CBMM_CERTAIN / 10)
#define HORIZON_NS		(60 * NSEC_PER_SEC)
/* A search may take this part of what the best block so far would. */
#define SEARCH_PART		16

/* On a busy CPU the process waits for each turn. */
u64 cbmm_supply_turn_ns(u64 stall_ns)
{
	return clamp_t(u64, stall_ns, CBMM_LEAST_TURN_NS, CBMM_SUPPLY_TURN_NS);
}

u32 cbmm_pages_within(u64 ns, u64 page_ns, u32 most)
{
	return clamp_t(u64, ns / max(page_ns, 1ULL), CBMM_LEAST_PIECE, most);
}

/* A stock is bloat too, so one for reservations is about 3% of what the process has. */
u32 cbmm_stock_ahead(u64 resident_blocks)
{
	return clamp_t(u64, resident_blocks / 32, 2, CBMM_MAX_STOCK);
}

/* That a cold page is wanted again. @pressure and the result are out of CBMM_CERTAIN. */
u32 cbmm_refault_chance(u64 refaults, u64 period_ns, u64 cached_pages, u32 pressure)
{
	u64 share = min(refaults, cached_pages) * CBMM_CERTAIN / max(cached_pages, 1ULL);

	return clamp_t(u64, share * HORIZON_NS / max(period_ns, 1ULL) + pressure, LEAST_CHANCE,
		       CBMM_CERTAIN);
}

static u64 refault_ns(const struct cbmm_inputs *in)
{
	return READ_NS_PER_PAGE * in->chance / CBMM_CERTAIN;
}

static u64 room(const struct cbmm_inputs *in)
{
	return in->headroom / (in->size / in->pages);
}

/* All where that is cheaper, or else enough to leave a block's room before kswapd wakes. */
u32 cbmm_pages_to_drop(const struct cbmm_inputs *in)
{
	if (in->grows || in->drop_ns + refault_ns(in) < in->unit_ns)
		return in->droppable;
	return clamp_t(s64, 2 * in->pages - room(in), 0, in->droppable);
}

/* Is there no room for the block's other pages, even after its cache is dropped? */
bool cbmm_only_makes_room(const struct cbmm_inputs *in)
{
	return room(in) + cbmm_pages_to_drop(in) < in->pages;
}

static u64 work_ns(const struct cbmm_inputs *in)
{
	u32 dropped = cbmm_pages_to_drop(in);

	return in->drop_ns * dropped + in->unit_ns * (in->pages - in->untouched - dropped);
}

/* Lower is better, and U64_MAX is of no use. One that only makes room is half of the way. */
u64 cbmm_block_rank(const struct cbmm_inputs *in)
{
	u64 ns = work_ns(in) + (in->grows ? 0 : refault_ns(in) * cbmm_pages_to_drop(in));

	if (!cbmm_only_makes_room(in))
		return ns;
	return in->droppable ? 2 * (in->drop_ns + refault_ns(in) + in->unit_ns) * in->pages -
			       in->unit_ns * in->droppable : U64_MAX;
}

bool cbmm_searched_enough(u64 searched_ns, u64 best_rank)
{
	return searched_ns >= best_rank / SEARCH_PART;
}

static void price_supply(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;

	e->share = (struct cbmm_shares) {
		.compact = cbmm_background_cost(in, work_ns(in)),
		.refault = refault_ns(in) * cbmm_pages_to_drop(in),
	};
	e->cost = cbmm_sum_shares(&e->share);
	e->benefit = in->worth_ns;
}

static enum cbmm_reason judge_supply(const struct cbmm_estimate *e, u64 *limit)
{
	if (cbmm_block_rank(&e->in) == U64_MAX) {
		*limit = e->in.size;
		return CBMM_REASON_MEMORY;
	}
	return e->benefit > e->cost ? CBMM_REASON_PAYS : CBMM_REASON_COST;
}

const struct cbmm_model cbmm_supply_model = { price_supply, judge_supply };
