// SPDX-License-Identifier: GPL-2.0
/*
 * Zeroing huge pages before a fault asks for them.
 *
 * Each page that is in demand saves a fault the allocation and the zeroing. CPU
 * time is free unless another task wants it. If one does, the thread takes from
 * it at least what it saves, so that prezeroing never pays on a busy CPU.
 *
 * Shared memory that grows is the exception. It has no reservations, so without a pool
 * page it takes a fault for each base page, and then a copy.
 */
#include <linux/math.h>
#include <linux/minmax.h>

#include "huge.h"
#include "prezero.h"
#include "step.h"
#include "submodels.h"

/* The zone lock, which other CPUs may be waiting for. Not learned. */
#define ZONE_LOCK_NS		300
#define MAX_SHARE_OF_NODE	16
#define MAX_AHEAD		8
#define MIN_BACKOFF_NS		(100 * NSEC_PER_USEC)
#define MAX_BACKOFF_NS		(4 * NSEC_PER_SEC)

/* How many huge pages to zero, given those that the node could @spare. */
u32 cbmm_prezero_count(u32 demand, u32 pooled, u32 cap, u32 spare)
{
	u32 target = min(demand, cap);

	return target > pooled ? min(target - pooled, spare) : 0;
}

/* Is this fault demand: would it take a pool page, and repay the zeroing? */
bool cbmm_worth_prezeroing(const struct cbmm_estimate *fault)
{
	struct cbmm_inputs pooled __uninitialized;
	u64 needed;

	if (!cbmm_repays_page(fault))
		return false;
	pooled = fault->in;
	pooled.supply = CBMM_SUPPLY_POOL;
	return !cbmm_lacks_headroom(&pooled, &needed) &&
	       (cbmm_alloc_cost(&pooled) <= pooled.stall_ns || cbmm_may_stall(&pooled));
}

/* Would a fault that got no pool page have had one, had there been enough? */
bool cbmm_missed_pool(const struct cbmm_estimate *fault, enum cbmm_reason reason)
{
	return reason != CBMM_REASON_OTHER_SIZE && !fault->in.pinning &&
	       cbmm_worth_prezeroing(fault);
}

/* And is that its only way to one? */
bool cbmm_needs_pool(const struct cbmm_estimate *fault, enum cbmm_reason reason)
{
	return reason != CBMM_REASON_PAYS && cbmm_missed_pool(fault, reason);
}

/*
 * Memory that grows by steps can do without the pool, which is bloat too. So its demand
 * does not linger, and is only a few pages, of at most 3% of what it has. 0 for other memory.
 */
u32 cbmm_pool_ahead(const struct cbmm_inputs *fault, u64 resident_blocks)
{
	/* Each of an object's many processes would ask for its own. */
	if (fault->grows && fault->object_size)
		return clamp_t(u64, resident_blocks / 8, 1, 2);
	return fault->grows ? clamp_t(u64, resident_blocks / 32, 1, MAX_AHEAD) : 0;
}

/* A process goes on filling while the pages that are there are left for others. */
u32 cbmm_own_pool_cap(u32 cap, u32 pooled, bool offered)
{
	return min(cap, max(offered ? 0 : pooled + 1, CBMM_OWN_POOL));
}

/* In the unit of its arguments */
u64 cbmm_pool_cap(u64 setting, u64 node_size)
{
	return min(setting, node_size / MAX_SHARE_OF_NODE);
}

/* Of a pool that meets its demand. A surplus may be wanted again, and so goes by halves. */
u32 cbmm_pool_keeps(u32 demand, u32 pooled, u32 cap, bool half_life_over)
{
	return min(cap, half_life_over ? (pooled + min(demand, cap)) / 2 : pooled);
}

/*
 * One user could take each page as soon as it is zeroed. So a user leaves pages in
 * the pool while others want them: half the cap if all that was lately taken went to
 * this user, and in proportion for less. Whoever had the least reaches deepest. With
 * a cap of 32, a user who took 30 of 40 pages leaves 12.
 */
bool cbmm_pool_offers(u32 pooled, u32 cap, struct cbmm_pool_use own, struct cbmm_pool_use all)
{
	u32 all_taken = max3(all.taken, own.taken, 1U);

	if (!pooled)
		return false;
	return pooled + own.demand > all.demand ||
	       pooled > DIV_ROUND_CLOSEST((u64)cap * own.taken, 2ULL * all_taken);
}

/* The pause before the next try. Short at first: a task that is about to sleep leaves the CPU. */
u64 cbmm_prezero_backoff(u64 backoff_ns, bool progress)
{
	return progress ? 0 : clamp_t(u64, 2 * backoff_ns, MIN_BACKOFF_NS, MAX_BACKOFF_NS);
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
	if (in->grows)
		e->benefit += cbmm_piece_saves(in->pages, 0);
}

static enum cbmm_reason judge_prezero(const struct cbmm_estimate *e, u64 *limit)
{
	if (!e->in.count)
		return CBMM_REASON_MEMORY;
	if (e->in.supply == CBMM_SUPPLY_NONE)
		return CBMM_REASON_NO_FREE_PAGE;
	return e->benefit > e->cost ? CBMM_REASON_PAYS : CBMM_REASON_COST;
}

const struct cbmm_model cbmm_prezero_model = { price_prezero, judge_prezero };
