// SPDX-License-Identifier: GPL-2.0
/*
 * A periodic walk over the pageblocks. It counts them for the estimator, and
 * returns the mixed ones that are pure again where no compaction comes by.
 */
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/sched/cputime.h>
#include <linux/workqueue.h>

#include "internal.h"
#include "mixed_pageblocks.h"

/* Between walks, rest for a second or for this many times the length of one. */
#define REST_FACTOR	1000

static struct pageblock_census censuses[MAX_NUMNODES];

struct pageblock_census __pageblock_census(int node)
{
	/* The fields may be from two successive walks. */
	return data_race(censuses[node]);
}

/* Counts the block at @pfn, or all those of a larger free page. Returns the pages passed. */
static unsigned long count_blocks(struct zone *zone, unsigned long pfn,
				  struct pageblock_census *census)
{
	struct page *page = pageblock_pfn_to_page(pfn, pfn + pageblock_nr_pages, zone);
	unsigned int order;
	int type;

	if (!page || page_zone(page) != zone)
		return pageblock_nr_pages;

	order = PageBuddy(page) ? buddy_order_unsafe(page) : 0;
	if (order >= pageblock_order && order <= MAX_PAGE_ORDER) {
		census->total += 1 << (order - pageblock_order);
		census->freeable += 1 << (order - pageblock_order);
		return 1UL << order;
	}

	census->total++;
	type = mixed_pageblock_review(zone, page);
	census->mixed += is_migrate_mixed(type);
	if (!is_migrate_movable(type) || PageReserved(page))
		census->unmovable++;
	else if (compound_order(compound_head(page)) < pageblock_order)
		census->freeable++;
	return pageblock_nr_pages;
}

static void count_node(int node)
{
	struct zone *zones = NODE_DATA(node)->node_zones, *zone;
	struct pageblock_census census = {};
	unsigned long pfn;

	for (zone = zones; zone < zones + MAX_NR_ZONES; zone++) {
		if (!managed_zone(zone))
			continue;
		pfn = pageblock_align(zone->zone_start_pfn);
		while (pfn + pageblock_nr_pages <= zone_end_pfn(zone)) {
			pfn += count_blocks(zone, pfn, &census);
			cond_resched();
		}
	}
	/* Faults read it without a lock. */
	data_race(censuses[node] = census);
}

static void take_census(struct work_struct *work)
{
	u64 began = task_sched_runtime(current), rest_ns;
	int node;

	get_online_mems();
	for_each_online_node(node)
		count_node(node);
	put_online_mems();

	rest_ns = max_t(u64, NSEC_PER_SEC, REST_FACTOR * (task_sched_runtime(current) - began));
	queue_delayed_work(system_unbound_wq, to_delayed_work(work), nsecs_to_jiffies(rest_ns));
}
static DECLARE_DELAYED_WORK(census_work, take_census);

static int __init pageblock_census_init(void)
{
	if (mixed_pageblocks_enabled())
		queue_delayed_work(system_unbound_wq, &census_work, 0);
	return 0;
}
subsys_initcall(pageblock_census_init);
