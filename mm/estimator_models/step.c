// SPDX-License-Identifier: GPL-2.0
/*
 * A step: a small large page, or a reservation that later steps take pieces of.
 *
 * Its pages would each have taken a fault, and been zeroed there. So with 0.6 us to
 * zero and map a page, a step of 32 saves 77 us and costs 21. A reservation also
 * earns what a huge page is worth, less the copying of the pages that the block
 * already has. Whether the pages will be touched is not priced: density.c allows only
 * as many as it believes will be.
 */
#include <linux/minmax.h>
#include <linux/sizes.h>

#include "step.h"
#include "submodels.h"

/* A base fault, but for zeroing the page. Not learned. */
#define FAULT_NS		1800
/* The same for a step, with the decision and the search of the page table. Not learned. */
#define STEP_NS			8000
/* It is zeroed under the page table's lock. */
#define MAX_STEP_SIZE		SZ_512K

/* The pages that one fault has time for, if a quarter is left for an interrupt. */
u32 cbmm_step_within(u64 stall_ns, u64 alloc_ns, u64 page_ns, u32 page_size)
{
	u64 ns = stall_ns - stall_ns / 4;

	ns -= min(ns, STEP_NS + alloc_ns);
	return min_t(u64, ns / page_ns, MAX_STEP_SIZE / page_size);
}

/* A piece ends where no stride can foresee, so that a fault just past it proves a run. */
u32 cbmm_piece_length(u32 earned, u32 allowed, u32 room, u32 random)
{
	u32 most = max(min(earned, allowed), 1U);

	return room <= most ? room : most - random % min(most, 4U);
}

/* A piece of a reservation spares a fault for each page, and on a full node its reclaim. */
u64 cbmm_piece_saves(u32 pages, u64 reclaim_ns)
{
	return (FAULT_NS + reclaim_ns) * pages;
}

static void price_step(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;

	e->share = (struct cbmm_shares) {
		.alloc = cbmm_alloc_cost(in),
		.zero = cbmm_zero_cost(in, in->untouched),
		.copy = in->unit_ns * (in->pages - in->untouched),
		.memory = cbmm_memory_cost(in, in->pages),
	};
	e->cost = cbmm_sum_shares(&e->share);
	e->benefit = in->worth_ns + e->share.zero + (u64)FAULT_NS * in->untouched;
}

static enum cbmm_reason judge_step(const struct cbmm_estimate *e, u64 *limit)
{
	const struct cbmm_inputs *in = &e->in;

	if (cbmm_lacks_headroom(in, limit))
		return CBMM_REASON_MEMORY;
	if (in->supply != CBMM_SUPPLY_FREE && in->supply != CBMM_SUPPLY_STOCK)
		return CBMM_REASON_NO_FREE_PAGE;
	if (e->benefit <= e->cost)
		return CBMM_REASON_COST;
	if (e->share.alloc + STEP_NS > in->stall_ns) {
		*limit = in->stall_ns;
		return CBMM_REASON_STALL;
	}
	return CBMM_REASON_PAYS;
}

const struct cbmm_model cbmm_step_model = { price_step, judge_step };
