// SPDX-License-Identifier: GPL-2.0
/*
 * Zeroing huge pages before a fault asks for them.
 *
 * Each page that is in demand saves a fault the allocation and the zeroing. CPU
 * time is free unless another task wants it. If one does, the thread takes from
 * it at least what it saves, so that prezeroing never pays on a busy CPU.
 */
#include <linux/minmax.h>

#include "models.h"

/* The zone lock, which other CPUs may be waiting for. Not learned. */
#define ZONE_LOCK_NS		300

/* How many huge pages to zero, given those that the node could @spare. */
u32 cbmm_prezero_count(u32 demand, u32 pooled, u32 cap, u32 spare)
{
	u32 target = min(demand, cap);

	return target > pooled ? min(target - pooled, spare) : 0;
}

/* Is this fault demand: would it take a pool page, and repay the zeroing? */
bool cbmm_worth_prezeroing(const struct cbmm_estimate *fault)
{
	struct cbmm_inputs pooled;
	u64 needed;

	if (!cbmm_repays_page(fault))
		return false;
	pooled = fault->in;
	pooled.supply = CBMM_SUPPLY_POOL;
	return !cbmm_lacks_headroom(&pooled, &needed) &&
	       cbmm_alloc_cost(&pooled) <= pooled.stall_ns;
}

static void price_prezero(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;
	u64 cpu_ns = in->alloc_ns + max(in->unit_ns, in->zero_ns);

	e->share = (struct cbmm_shares) {
		.alloc = (u64)ZONE_LOCK_NS * in->count,
		.cpu = in->cpu_busy ? cpu_ns * in->count : 0,
	};
	e->cost = cbmm_sum_shares(&e->share);
	e->benefit = (in->alloc_ns + in->zero_ns) * in->count;
}

static enum cbmm_reason judge_prezero(const struct cbmm_estimate *e, u64 *limit)
{
	if (!e->in.count)
		return CBMM_REASON_MEMORY;
	if (e->in.supply != CBMM_SUPPLY_FREE)
		return CBMM_REASON_NO_FREE_PAGE;
	return e->benefit > e->cost ? CBMM_REASON_PAYS : CBMM_REASON_COST;
}

const struct cbmm_model cbmm_prezero_model = { price_prezero, judge_prezero };
