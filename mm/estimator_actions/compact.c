// SPDX-License-Identifier: GPL-2.0
/*
 * Freeing one block for one huge page.
 *
 * compact_zone() cannot be priced. A call may migrate nothing or a whole zone,
 * it moves pages out of blocks that a slab page will keep in use anyway, and its
 * skip hints and deferral can rule out for good a zone that is half free. Here a
 * call looks at a bounded number of pages, picks a block in which every page is
 * free or can move, and migrates that block alone, into holes elsewhere on the
 * node. It never reclaims.
 */
#include <linux/migrate.h>
#include <linux/random.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/swap.h>

#include "../estimator_models/compaction.h"
#include "../estimator_models/submodels.h"
#include "../estimator_state/compactor.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "../internal.h"
#include "compact.h"

#define SEARCH_LIMIT		(CBMM_SEARCH_BLOCKS * HPAGE_PMD_NR)
#define GOOD_ENOUGH		(HPAGE_PMD_NR * CBMM_GOOD_EIGHTHS / 8)
#define REST			msecs_to_jiffies(CBMM_COMPACTOR_REST_MS)
#define IMMOVABLE		UINT_MAX

/* Hints only: compactors that race may repeat or skip a stretch. */
struct compactor {
	unsigned long cursor;		/* offset into the node, in blocks */
	unsigned long fruitless;	/* blocks passed since one could be freed */
};

static struct compactor compactors[MAX_NUMNODES];

struct evacuation {
	struct zone *zone;
	unsigned long start_pfn;
	struct list_head held;		/* its own free pages, which are no target */
};

/* The base pages in use, or IMMOVABLE. Races with everything, as compaction's scanners do. */
static unsigned int pages_in_use(struct page *first, unsigned long *looked_at)
{
	unsigned int i, step, used = 0;

	for (i = 0; i < HPAGE_PMD_NR; i += step, ++*looked_at) {
		struct page *page = nth_page(first, i);
		unsigned int order = 0;

		if (PageBuddy(page)) {
			order = buddy_order_unsafe(page);
		} else if (page_count(page) || PageCompound(page) || PageReserved(page)) {
			/* A free hugetlb page has no references, and is no hole. */
			order = compound_order(page);
			if (!PageLRU(page) || order >= PMD_ORDER ||
			    folio_test_unevictable(page_folio(page)))
				return IMMOVABLE;
			used += 1 << order;
		}
		step = 1 << min_t(unsigned int, order, PMD_ORDER);
	}
	return used;
}

/* Does a pin, a pipe or I/O hold one of the block's pages? Migration would fail on it. */
static bool has_held_page(struct page *first, unsigned long *looked_at)
{
	bool held = false;
	unsigned int i;

	for (i = 0; i < HPAGE_PMD_NR && !held; i++, ++*looked_at) {
		struct folio *folio = folio_get_nontail_page(nth_page(first, i));

		if (!folio)
			continue;
		held = folio_test_lru(folio) &&
		       folio_ref_count(folio) > folio_expected_ref_count(folio) + 1;
		folio_put(folio);
	}
	return held;
}

/* The block's first page, if it is movable memory in a zone that has holes to spare. */
static struct page *usable_block(int node, unsigned long pfn)
{
	struct page *page = pfn_to_online_page(pfn);
	struct zone *zone;

	if (!page || page_to_nid(page) != node)
		return NULL;
	zone = page_zone(page);
	if (!zone_spans_pfn(zone, pfn) || !zone_spans_pfn(zone, pfn + HPAGE_PMD_NR - 1) ||
	    !pageblock_pfn_to_page(pfn, pfn + HPAGE_PMD_NR, zone) ||
	    !is_migrate_movable(get_pageblock_migratetype(page)))
		return NULL;
	return zone_watermark_ok(zone, 0, low_wmark_pages(zone) + HPAGE_PMD_NR,
				 gfp_zone(CBMM_GFP), ALLOC_CMA) ? page : NULL;
}

static struct page *find_block(int node, struct compactor *compactor)
{
	unsigned long first_pfn = ALIGN_DOWN(node_start_pfn(node), HPAGE_PMD_NR);
	unsigned long nr_blocks = (node_end_pfn(node) - first_pfn) >> PMD_ORDER;
	unsigned long cursor = READ_ONCE(compactor->cursor), passed, looked_at = 0;
	unsigned int least = IMMOVABLE, used;
	struct page *best = NULL, *page;

	for (passed = 0; passed < nr_blocks && looked_at < SEARCH_LIMIT && least > GOOD_ENOUGH;
	     passed++, looked_at++) {
		cursor = (cursor + 1) % nr_blocks;
		page = usable_block(node, first_pfn + (cursor << PMD_ORDER));
		used = page ? pages_in_use(page, &looked_at) : IMMOVABLE;
		if (used < least && !has_held_page(page, &looked_at)) {
			least = used;
			best = page;
		}
		cond_resched();
	}
	WRITE_ONCE(compactor->cursor, cursor);

	/* After a whole lap with nothing, stop the estimator from asking for a while. */
	passed = best ? 0 : passed + READ_ONCE(compactor->fruitless);
	if (passed >= nr_blocks) {
		cbmm_compactor_rest(node, jiffies + REST);
		passed = 0;
	}
	WRITE_ONCE(compactor->fruitless, passed);
	return best;
}

/* All of the block's folios or none: moving only some would be work for nothing. */
static bool isolate_block(struct page *first, struct list_head *folios)
{
	unsigned int i;

	for (i = 0; i < HPAGE_PMD_NR; i++) {
		struct folio *folio = folio_get_nontail_page(nth_page(first, i));
		bool isolated;

		if (!folio)
			continue;
		isolated = folio_test_lru(folio) && folio_order(folio) < PMD_ORDER &&
			   !folio_maybe_dma_pinned(folio) && isolate_folio_to_list(folio, folios);
		folio_put(folio);
		if (!isolated)
			return false;
	}
	return true;
}

static struct folio *alloc_target(struct folio *source, unsigned long private)
{
	struct evacuation *evacuation = (struct evacuation *)private;
	enum zone_type zone = zone_idx(evacuation->zone);
	gfp_t gfp = CBMM_GFP & ~__GFP_HIGHMEM;
	struct folio *folio;

	/* Never to a higher zone: the owner of the page may depend on its address. */
	if (zone == ZONE_MOVABLE)
		gfp |= __GFP_HIGHMEM;
	else if (zone < ZONE_NORMAL)
		gfp |= zone == gfp_zone(__GFP_DMA32) ? __GFP_DMA32 : __GFP_DMA;

	while ((folio = __folio_alloc_node(gfp, folio_order(source),
					   zone_to_nid(evacuation->zone)))) {
		if (folio_pfn(folio) - evacuation->start_pfn >= HPAGE_PMD_NR)
			break;
		list_add(&folio->lru, &evacuation->held);
	}
	return folio;
}

static bool evacuate(struct page *first)
{
	struct evacuation evacuation = {
		.zone = page_zone(first),
		.start_pfn = page_to_pfn(first),
		.held = LIST_HEAD_INIT(evacuation.held),
	};
	unsigned int migrated = 0, flags;
	struct folio *folio, *next;
	LIST_HEAD(folios);
	bool emptied;

	/* As in direct compaction, this keeps migration from waiting for a folio's lock. */
	flags = memalloc_noreclaim_save();
	emptied = isolate_block(first, &folios) &&
		  !migrate_pages(&folios, alloc_target, NULL, (unsigned long)&evacuation,
				 MIGRATE_SYNC_LIGHT, MR_COMPACTION, &migrated);
	memalloc_noreclaim_restore(flags);
	putback_movable_pages(&folios);
	list_for_each_entry_safe(folio, next, &evacuation.held, lru)
		folio_put(folio);
	count_vm_events(CBMM_COMPACT_MIGRATED, migrated);

	/* The pages merge only once they have left the per-CPU lists. */
	lru_add_drain_cpu_zone(evacuation.zone);
	if (emptied && !cbmm_node_has_free(page_to_nid(first), PMD_ORDER, WMARK_LOW))
		drain_all_pages(evacuation.zone);
	return emptied;
}

/* A huge page, not zeroed, from the node of a decision that priced compaction. */
struct folio *cbmm_compact(struct mm_struct *mm, struct cbmm_decision *d)
{
	int node = d->estimate.in.node;
	struct compactor *compactor = &compactors[node];
	struct cbmm_effort *effort = cbmm_effort_of(mm, node);
	u64 estimated = cbmm_compact_cost(&d->estimate.in);
	u64 began = task_sched_runtime(current), spent;
	struct folio *folio = NULL;
	struct page *block;

	lru_add_drain();
	block = find_block(node, compactor);
	if (block && evacuate(block))
		folio = __folio_alloc_node(CBMM_GFP, PMD_ORDER, node);
	/* Its neighbours probably hold more of the same, so look elsewhere next. */
	else if (block)
		WRITE_ONCE(compactor->cursor, get_random_u32());

	/* The cost of a page includes the failures before it, and those count at once. */
	spent = task_sched_runtime(current) - began + READ_ONCE(effort->wasted_ns);
	if (folio && d->estimate.in.zeroed_by_alloc)
		spent -= min(spent - 1, d->estimate.in.zero_ns);
	if (folio || spent > estimated) {
		/* The model adds the search, which changes faster than an average can follow. */
		cbmm_learn(node, CBMM_COST_COMPACT,
			   spent - min(spent, cbmm_search_cost(&d->estimate.in)));
		cbmm_check_estimate(CBMM_CHECKED_COMPACT, estimated, spent);
	}
	WRITE_ONCE(effort->wasted_ns, folio || spent > CBMM_MAX_WASTE_NS ? 0 : spent);
	if (!folio && spent > CBMM_MAX_WASTE_NS)
		WRITE_ONCE(effort->resting_until, jiffies + REST);
	return folio;
}
