// SPDX-License-Identifier: GPL-2.0
/* The costs that several models share. */
#include <linux/minmax.h>
#include <linux/sizes.h>

#include "submodels.h"

/* Charging and mapping a page. Not learned; it keeps every cost above zero. */
#define MAP_NS			1000
#define MAP_NS_PER_PAGE		4
/* Finding a base page unused and giving it back. Not learned. */
#define GIVE_BACK_NS_PER_PAGE	2000
/* Passing over a pageblock by its type. Not learned. */
#define PASS_NS_PER_BLOCK	100
/* Memory costs nothing while the headroom would hold the action this many times. */
#define PLENTY			16
/* Left for page tables and for whatever the process needs next. */
#define MIN_RESERVE		SZ_1M

u64 cbmm_alloc_cost(const struct cbmm_inputs *in)
{
	u64 cost = MAP_NS + MAP_NS_PER_PAGE * in->pages;

	if (in->supply == CBMM_SUPPLY_POOL || in->supply == CBMM_SUPPLY_IN_PLACE)
		return cost;
	return cost + in->alloc_ns;
}

/* Zeroing @pages of the page's base pages. */
u64 cbmm_zero_cost(const struct cbmm_inputs *in, u32 pages)
{
	return in->supply == CBMM_SUPPLY_POOL ? 0 : in->zero_ns * pages / in->pages;
}

/* Without a census, only a try can tell. */
enum cbmm_supply cbmm_compaction_supply(const struct cbmm_inputs *in)
{
	return in->blocks && !in->freeable_blocks ? CBMM_SUPPLY_NONE : CBMM_SUPPLY_COMPACT;
}

/* The way to the next block that can be freed, where a census tells how rare they are. */
u64 cbmm_search_cost(const struct cbmm_inputs *in)
{
	if (!in->freeable_blocks)
		return 0;
	return (u64)PASS_NS_PER_BLOCK * (in->blocks / in->freeable_blocks);
}

u64 cbmm_compact_cost(const struct cbmm_inputs *in)
{
	return in->supply == CBMM_SUPPLY_COMPACT ? in->compact_ns + cbmm_search_cost(in) : 0;
}

/*
 * Compaction that nobody waits for counts in full where another task wants the CPU. An
 * idle CPU is free, and only an owner who touches a page as it moves loses one wait.
 */
u64 cbmm_background_cost(const struct cbmm_inputs *in, u64 compact_ns)
{
	return in->cpu_busy ? compact_ns : min(compact_ns, in->hold_ns);
}

/*
 * Pages that may never be used will have to be given back if memory runs out.
 * The chance of that is taken to rise in a line, from 0 with plenty of headroom
 * to 1 with none. So 512 pages of 4 KiB cost nothing with 32 MiB to spare, and
 * 512 * 2 us * 3/4 = 768 us with 8 MiB.
 */
u64 cbmm_memory_cost(const struct cbmm_inputs *in, u32 pages_at_risk)
{
	u64 plenty = PLENTY * in->size;

	if (in->headroom >= plenty)
		return 0;
	return (u64)pages_at_risk * GIVE_BACK_NS_PER_PAGE * (plenty - in->headroom) / plenty;
}

u64 cbmm_sum_shares(const struct cbmm_shares *share)
{
	return share->alloc + share->zero + share->copy + share->compact + share->swap +
	       share->memory + share->cpu + share->undo + share->refault;
}

/* No benefit buys the last of the memory: as much again must be left over. */
bool cbmm_lacks_headroom(const struct cbmm_inputs *in, u64 *needed)
{
	u64 bytes = in->size + max_t(u64, in->size, MIN_RESERVE);

	if (in->headroom >= bytes)
		return false;
	*needed = bytes;
	return true;
}
