// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the block that is cheapest to empty. It races with everything, as
 * compaction's scanners do, and what it finds is only a plan.
 */
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/sched/clock.h>

#include "../estimator.h"
#include "../estimator_core.h"
#include "../estimator_models/compaction.h"
#include "../estimator_state/cache.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/owner.h"
#include "block_search.h"

/* Passing over this many blocks by their type takes as long as examining one. */
#define MAX_PASSED	128

struct mappers {
	const struct mm_struct *asker;
	bool isolated;
};

static bool check_mapper(struct folio *folio, struct vm_area_struct *vma, unsigned long address,
			 void *arg)
{
	struct mm_struct *mm = vma->vm_mm;
	struct mappers *mappers = arg;

	mappers->isolated = mm != mappers->asker && cbmm_runs_isolated(mm);
	return !mappers->isolated;
}

/* Might moving the folio interrupt, or hold up, another process on an isolated CPU? */
static bool disturbs_isolated(struct folio *folio, const struct cbmm_order *order)
{
	struct mappers mappers = { .asker = order->mm };
	struct rmap_walk_control walk = {
		.arg = &mappers,
		.rmap_one = check_mapper,
		.anon_lock = folio_lock_anon_vma_read,
		.try_lock = true,
	};

	if (!folio_mapped(folio))
		return false;
	if (!folio_trylock(folio))
		return true;
	rmap_walk(folio, &walk);
	folio_unlock(folio);
	return mappers.isolated || walk.contended;
}

/* A pin, a pipe or I/O holds a reference, on which migration would fail. */
static bool can_leave(struct folio *folio, struct cbmm_block *block, const struct cbmm_order *order,
		      bool isolation)
{
	if (!folio_test_lru(folio) || folio_test_unevictable(folio) ||
	    folio_order(folio) >= PMD_ORDER ||
	    folio_ref_count(folio) > folio_expected_ref_count(folio) + 1)
		return false;
	if (order->may_drop && cbmm_droppable(folio)) {
		block->droppable += folio_nr_pages(folio);
		return true;
	}
	return !isolation || !disturbs_isolated(folio, order);
}

/* False if some page of the block cannot leave it. */
static bool examine(struct cbmm_block *block, const struct cbmm_order *order)
{
	bool isolation = cbmm_any_isolated(cpu_online_mask), movable = true;
	unsigned int i, nr;

	for (i = 0; i < HPAGE_PMD_NR && movable; i += nr) {
		struct page *page = block->first + i;
		struct folio *folio = PageLRU(page) ? folio_get_nontail_page(page) : NULL;

		if (folio) {
			nr = folio_nr_pages(folio);
			movable = can_leave(folio, block, order, isolation);
			folio_put(folio);
			continue;
		}
		nr = PageBuddy(page) ? 1 << min_t(unsigned int, buddy_order_unsafe(page), PMD_ORDER) : 1;
		/* Slab and a free hugetlb page may have no references, and are no hole. */
		movable = !page_count(page) && !PageCompound(page) && !PageReserved(page) &&
			  !PageSlab(page);
		block->free += nr;
	}
	return movable && i == HPAGE_PMD_NR;
}

/* The block's first page, if it is movable memory in a zone that has room, or cache. */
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
	return cbmm_zone_room(zone) + zone_page_state(zone, NR_ZONE_INACTIVE_FILE) +
	       zone_page_state(zone, NR_ZONE_ACTIVE_FILE) >= HPAGE_PMD_NR ? page : NULL;
}

static struct page *next_block(struct cbmm_block_search *search, int node, unsigned long nr_blocks)
{
	unsigned long first_pfn = ALIGN_DOWN(node_start_pfn(node), HPAGE_PMD_NR);
	struct page *page = NULL;

	for (int i = 0; i < MAX_PASSED && !page && search->fruitless < nr_blocks; i++) {
		search->cursor = (search->cursor + 1) % nr_blocks;
		search->fruitless++;
		page = usable_block(node, first_pfn + (search->cursor << PMD_ORDER));
	}
	return page;
}

static void compare(struct cbmm_block_search *search, const struct cbmm_block *block,
		    const struct cbmm_order *order)
{
	struct cbmm_decision d __uninitialized;
	u64 rank;

	cbmm_decide_supply(&d, block, order);
	rank = cbmm_block_rank(&d.estimate.in);
	if (rank == U64_MAX || (search->best.first && rank >= search->rank))
		return;
	if (!search->best.first)
		search->spent_ns = 0;
	search->best = *block;
	search->rank = rank;
	search->fruitless = 0;
}

/* It may have been found long ago, and for another process. */
static bool confirm_best(struct cbmm_block_search *search, int node, const struct cbmm_order *order)
{
	struct cbmm_block *best = &search->best;

	*best = (struct cbmm_block) { .first = usable_block(node, page_to_pfn(best->first)) };
	if (best->first && !examine(best, order))
		best->first = NULL;
	return best->first;
}

/* Look at one more block. True when the best will do: the caller takes it, and clears it. */
bool cbmm_search_blocks(struct cbmm_block_search *search, int node, const struct cbmm_order *order)
{
	unsigned long nr_blocks = (node_end_pfn(node) >> PMD_ORDER) -
				  (node_start_pfn(node) >> PMD_ORDER);
	u64 began = local_clock();
	struct cbmm_block block = { .first = next_block(search, node, nr_blocks) };

	if (block.first && examine(&block, order))
		compare(search, &block, order);
	search->spent_ns += local_clock() - began;
	if (search->fruitless < nr_blocks)
		return search->best.first && cbmm_searched_enough(search->spent_ns, search->rank) &&
		       confirm_best(search, node, order);

	/* After a whole lap with nothing, stop the estimator from asking for a while. */
	search->fruitless = 0;
	if (!search->best.first)
		cbmm_compactor_rest(node);
	return search->best.first && confirm_best(search, node, order);
}
