// SPDX-License-Identifier: GPL-2.0
/*
 * Populating memory as it becomes writable.
 *
 * A page that will be touched spares the program a fault at a time that it did
 * not choose. A page that will not has been zeroed, mapped and held for nothing.
 * With 1.5 us to populate a page, a chance of 100% gains 2 us a page and a chance
 * of 1% loses 1.5 us; with plenty of memory the two meet at 43%.
 */
#include "eager.h"
#include "submodels.h"

/* Entering and leaving the kernel, which populating does not pay. Not learned. */
#define TRAP_NS			500
/* Taking the lock and finding the VMA, once for the chunk. Not learned. */
#define CHUNK_NS		200

static void price_eager(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;
	u64 miss = CBMM_CERTAIN - in->chance;

	e->share = (struct cbmm_shares) {
		.alloc = CHUNK_NS,
		.zero = in->unit_ns * in->pages * miss / CBMM_CERTAIN,
		.memory = cbmm_memory_cost(in, in->pages) * miss / CBMM_CERTAIN,
	};
	e->cost = cbmm_sum_shares(&e->share);
	e->benefit = (in->unit_ns + TRAP_NS) * in->pages * in->chance / CBMM_CERTAIN;
}

static enum cbmm_reason judge_eager(const struct cbmm_estimate *e, u64 *limit)
{
	const struct cbmm_inputs *in = &e->in;

	if (in->unsuitable)
		return CBMM_REASON_MAPPING;
	if (e->benefit <= e->cost)
		return CBMM_REASON_COST;
	if (cbmm_lacks_headroom(in, limit))
		return CBMM_REASON_MEMORY;
	if (in->size > in->budget) {
		*limit = in->budget;
		return CBMM_REASON_BUDGET;
	}
	return CBMM_REASON_PAYS;
}

const struct cbmm_model cbmm_eager_model = { price_eager, judge_eager };

/* These hold only as far as the row or the mapping does; any other means no more room. */
bool cbmm_ends_eager_call(enum cbmm_reason reason)
{
	return reason != CBMM_REASON_COST && reason != CBMM_REASON_MAPPING;
}
