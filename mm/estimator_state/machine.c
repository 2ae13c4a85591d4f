// SPDX-License-Identifier: GPL-2.0
/* What the allocator and the cgroup have left. No lock is taken, so all of it is advice. */
#include <linux/memcontrol.h>
#include <linux/mm_inline.h>
#include <linux/sched/mm.h>

#include "../estimator_core.h"
#include "machine.h"
#include "pool.h"

#define STRANDED_FOR	(10 * HZ)

/* Free pages that movable memory was refused: the allocator may keep them for other types. */
static struct stranded {
	unsigned long pages;
	unsigned long until;
} stranded[MAX_NUMNODES][MAX_NR_ZONES];

/* The node that a fault by the current task would try first. */
int cbmm_fault_node(struct vm_area_struct *vma, unsigned long address, int order)
{
	return IS_ENABLED(CONFIG_NUMA) && nr_node_ids > 1 ? vma_alloc_node(vma, address, order) : 0;
}

/*
 * A hole among unmovable pages will not do. Taking one boosts the watermarks, and so
 * sets kswapd and kcompactd to work for a page that we could have done without.
 */
static bool has_movable_hole(struct zone *zone, int order)
{
	for (; order <= MAX_PAGE_ORDER; order++) {
		struct free_area *area = &zone->free_area[order];

		/* Only advice, as in __zone_watermark_ok(). */
		if (order >= pageblock_order ? data_race(area->nr_free) :
					       !free_area_empty(area, MIGRATE_MOVABLE))
			return true;
	}
	return false;
}

/* The test that get_page_from_freelist() will make, for movable memory on this node alone. */
bool cbmm_node_has_free(int node, int order, enum zone_watermarks mark)
{
	enum zone_type highest = gfp_zone(current_gfp_context(CBMM_GFP));
	struct zone *zones = NODE_DATA(node)->node_zones, *zone;

	for (zone = zones + highest; zone >= zones; zone--)
		if (managed_zone(zone) &&
		    zone_watermark_ok(zone, order, wmark_pages(zone, mark), highest, ALLOC_CMA) &&
		    (order >= pageblock_order || has_movable_hole(zone, order)))
			return true;
	return false;
}

static unsigned long free_above_low(struct zone *zone)
{
	long kept = low_wmark_pages(zone) + zone->lowmem_reserve[gfp_zone(CBMM_GFP)] +
		    READ_ONCE(zone->nr_free_highatomic);

	return max_t(long, zone_page_state(zone, NR_FREE_PAGES) - kept, 0);
}

/* The base pages that movable memory can take from @zone before kswapd is woken. */
unsigned long cbmm_zone_room(struct zone *zone)
{
	struct stranded *s = &stranded[zone_to_nid(zone)][zone_idx(zone)];
	unsigned long room = free_above_low(zone);

	if (cbmm_refuses_fallbacks() && time_before(jiffies, READ_ONCE(s->until)))
		room -= min(room, READ_ONCE(s->pages));
	return room;
}

/* @zone had no base page for movable memory. So for a while, what is free now is no room. */
void cbmm_zone_refused(struct zone *zone)
{
	struct stranded *s = &stranded[zone_to_nid(zone)][zone_idx(zone)];

	if (!cbmm_refuses_fallbacks())
		return;
	WRITE_ONCE(s->pages, free_above_low(zone));
	WRITE_ONCE(s->until, jiffies + STRANDED_FOR);
}

/* Free base pages beyond @reserves times what kswapd keeps free. */
static unsigned long free_above(int node, unsigned int reserves)
{
	pg_data_t *pgdat = NODE_DATA(node);
	long free = -(long)reserves * READ_ONCE(pgdat->totalreserve_pages);
	int i;

	for (i = 0; i < MAX_NR_ZONES; i++)
		free += zone_page_state(&pgdat->node_zones[i], NR_FREE_PAGES);
	return max(free, 0L);
}

/* Base pages that can be taken with no risk of waking kswapd. */
unsigned long cbmm_node_spare(int node)
{
	return free_above(node, 2);
}

/* Does kswapd hold free memory where it is? A boost takes that to 2.5 times its watermark. */
bool cbmm_node_is_full(int node)
{
	return !free_above(node, 3);
}

static unsigned long cgroup_headroom(struct mm_struct *mm, bool may_reclaim)
{
	unsigned long least = PAGE_COUNTER_MAX;
	struct mem_cgroup *memcg;

	if (mem_cgroup_disabled())
		return least;

	guard(rcu)();
	for (memcg = mem_cgroup_from_task(rcu_dereference(mm->owner)); memcg;
	     memcg = parent_mem_cgroup(memcg)) {
		long left = min(READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));

		if (left == PAGE_COUNTER_MAX)
			continue;
		left -= page_counter_read(&memcg->memory);
		if (may_reclaim)
			left += memcg_page_state(memcg, NR_INACTIVE_FILE);
		least = min_t(unsigned long, least, max(left, 0L));
	}
	return least;
}

/* Until MGLRU next ages them, all pages may be in the generations that count as active. */
static unsigned long cold_cache(pg_data_t *pgdat)
{
	unsigned long inactive = node_page_state(pgdat, NR_INACTIVE_FILE);

	if (!lru_gen_enabled())
		return inactive;
	return max(inactive, (inactive + node_page_state(pgdat, NR_ACTIVE_FILE)) / 2);
}

/*
 * The bytes that @mm can still take from @node. Cold page cache counts for the
 * node, which kswapd looks after. It counts for the cgroup only if the caller
 * @may_reclaim, since there the charge itself has to do it.
 */
u64 cbmm_headroom(struct mm_struct *mm, int node, bool may_reclaim)
{
	unsigned long pages = free_above(node, 1) + cold_cache(NODE_DATA(node));

	pages += cbmm_pool_count(node) * HPAGE_PMD_NR;
	return (u64)min(pages, cgroup_headroom(mm, may_reclaim)) << PAGE_SHIFT;
}
