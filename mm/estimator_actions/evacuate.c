// SPDX-License-Identifier: GPL-2.0
/*
 * Emptying one block, a few pages at a time.
 *
 * The block is isolated meanwhile. So a page that is freed in it passes by the per-CPU
 * lists and is not allocated again, however long the pauses, and the whole is captured
 * in the end. Nothing here waits for I/O or a folio's lock, writes back or swaps.
 */
#include <linux/migrate.h>
#include <linux/page-isolation.h>
#include <linux/swap.h>

#include "../estimator_core.h"
#include "../estimator_models/compaction.h"
#include "../estimator_state/cache.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/machine.h"
#include "evacuate.h"

/* In base pages on one CPU's lists */
#define DRAIN_PIECE	256
#define MAX_SEARCHED	4096

struct piece {
	struct list_head to_move;
	struct list_head to_drop;
	unsigned int moved;
	unsigned int dropped;
	bool mapped;
	bool missed;
};

bool cbmm_evacuation_begin(struct cbmm_evacuation *ev, struct page *first, unsigned int to_drop,
			   bool moves)
{
	int migratetype = isolate_movable_pageblock(first);

	BUILD_BUG_ON(pageblock_order != PMD_ORDER);
	*ev = (struct cbmm_evacuation) {
		.first = migratetype < 0 ? NULL : first,
		.migratetype = migratetype,
		.to_drop = to_drop,
		.moves = moves,
		.drained = !moves,
	};
	return ev->first;
}

void cbmm_evacuation_end(struct cbmm_evacuation *ev)
{
	if (ev->first)
		cbmm_end_isolation(ev->first, ev->migratetype);
	ev->first = NULL;
}

/* The base pages to step over. The order may be stale, and then the capture fails. */
static unsigned int free_run(struct page *page)
{
	return PageBuddy(page) ? 1 << min_t(unsigned int, buddy_order_unsafe(page), PMD_ORDER) : 1;
}

static bool has_listed_page(struct page *first)
{
	for (unsigned int i = 0; i < HPAGE_PMD_NR; i += free_run(first + i)) {
		struct page *page = first + i;

		if (!PageBuddy(page) && !PageTail(page) && !PageSlab(page) && !page_count(page))
			return true;
	}
	return false;
}

/* One CPU's lists, with no interrupt. This one's go in pieces while they are too long to search. */
static void drain_piece(struct cbmm_evacuation *ev)
{
	struct zone *zone = page_zone(ev->first);
	unsigned int cpu = cpumask_next((int)ev->next_cpu - 1, cpu_online_mask);

	ev->drained = cpu >= nr_cpu_ids || !has_listed_page(ev->first);
	if (ev->drained) {
		ev->next_cpu = 0;
		return;
	}
	if (cpu == raw_smp_processor_id() &&
	    READ_ONCE(per_cpu_ptr(zone->per_cpu_pageset, cpu)->count) > MAX_SEARCHED &&
	    drain_some_local_pages(zone, DRAIN_PIECE))
		return;
	drain_pageblock(cpu, ev->first, MAX_SEARCHED);
	ev->next_cpu = cpu + 1;
}

static void add_to_piece(struct cbmm_evacuation *ev, struct piece *piece, struct folio *folio)
{
	unsigned int nr = folio_nr_pages(folio);
	bool listed = folio_test_lru(folio) && !folio_test_unevictable(folio);

	if (listed && piece->dropped < ev->to_drop && cbmm_droppable(folio) &&
	    isolate_folio_to_list(folio, &piece->to_drop)) {
		piece->dropped += nr;
	} else if (!ev->moves) {
		return;
	} else if (listed && nr < HPAGE_PMD_NR && !folio_maybe_dma_pinned(folio) &&
		   isolate_folio_to_list(folio, &piece->to_move)) {
		piece->moved += nr;
		piece->mapped |= folio_mapped(folio);
	} else {
		piece->missed = true;
	}
}

/* Returns the index at which the piece ends. */
static unsigned int isolate_piece(struct cbmm_evacuation *ev, struct piece *piece, u64 most_ns)
{
	int node = page_to_nid(ev->first);
	u32 moves = cbmm_pages_within(most_ns, cbmm_cost(node, CBMM_COST_MOVE), CBMM_MOVE_PIECE);
	u32 drops = cbmm_pages_within(most_ns, cbmm_cost(node, CBMM_COST_DROP), CBMM_DROP_PIECE);
	unsigned int i = ev->next;

	while (i < HPAGE_PMD_NR && piece->moved * drops + piece->dropped * moves < moves * drops) {
		struct page *page = ev->first + i;
		struct folio *folio = folio_get_nontail_page(page);

		if (!folio) {
			i += free_run(page);
			continue;
		}
		add_to_piece(ev, piece, folio);
		i += folio_nr_pages(folio);
		folio_put(folio);
	}
	return i;
}

/* What reclaim leaves, as locked or held, waits for the next try. */
static void drop(struct cbmm_evacuation *ev, struct piece *piece)
{
	struct cbmm_stopwatch watch;
	unsigned int dropped;

	cbmm_stopwatch_start(&watch);
	dropped = reclaim_clean_pages_from_list(page_zone(ev->first), &piece->to_drop);
	if (dropped >= CBMM_LEAST_PIECE)
		cbmm_learn(page_to_nid(ev->first), CBMM_COST_DROP,
			   cbmm_stopwatch_read(&watch) / dropped);
	count_vm_events(CBMM_CACHE_DROPPED, dropped);
	ev->to_drop -= min(ev->to_drop, dropped);
	piece->missed |= ev->moves && !list_empty(&piece->to_drop);
	putback_movable_pages(&piece->to_drop);
}

static struct folio *alloc_target(struct folio *source, unsigned long private)
{
	enum zone_type zone = folio_zonenum(source);
	gfp_t gfp = (CBMM_GFP & ~__GFP_HIGHMEM) | __GFP_SKIP_ZERO;
	struct folio *target;

	/* Never to a higher zone: the owner of the page may depend on its address. */
	if (zone == ZONE_MOVABLE)
		gfp |= __GFP_HIGHMEM;
	else if (zone < ZONE_NORMAL)
		gfp |= zone == gfp_zone(__GFP_DMA32) ? __GFP_DMA32 : __GFP_DMA;
	target = __folio_alloc_node(gfp, folio_order(source), folio_nid(source));
	if (!target && !folio_test_large(source))
		cbmm_zone_refused(folio_zone(source));
	return target;
}

static void move(struct cbmm_evacuation *ev, struct piece *piece)
{
	int node = page_to_nid(ev->first);
	struct cbmm_stopwatch watch;
	unsigned int moved = 0;
	u64 took;

	cbmm_stopwatch_start(&watch);
	piece->missed |= migrate_pages(&piece->to_move, alloc_target, NULL, 0, MIGRATE_ASYNC,
				       MR_COMPACTION, &moved);
	took = cbmm_stopwatch_read(&watch);
	if (moved >= CBMM_LEAST_PIECE)
		cbmm_learn(node, CBMM_COST_MOVE, took / moved);
	if (piece->mapped)
		cbmm_learn(node, CBMM_COST_HOLD, took);
	count_vm_events(CBMM_COMPACT_MIGRATED, moved);
	putback_movable_pages(&piece->to_move);
}

static void empty_piece(struct cbmm_evacuation *ev, u64 most_ns)
{
	struct piece piece = {
		.to_move = LIST_HEAD_INIT(piece.to_move),
		.to_drop = LIST_HEAD_INIT(piece.to_drop),
	};
	unsigned int end;

	lru_add_drain();
	end = isolate_piece(ev, &piece, most_ns);
	if (piece.dropped)
		drop(ev, &piece);
	if (piece.moved)
		move(ev, &piece);
	if (piece.missed)
		ev->tries++;
	else
		ev->next = end;
}

/*
 * One short step. The evacuation has ended once its first page is NULL, with the huge
 * page, allocated as by @gfp, or without one.
 */
struct folio *cbmm_evacuate_piece(struct cbmm_evacuation *ev, gfp_t gfp, u64 most_ns)
{
	struct folio *folio = NULL;

	if (!ev->drained) {
		drain_piece(ev);
	} else if (ev->next < HPAGE_PMD_NR) {
		empty_piece(ev, most_ns);
	} else if (ev->moves) {
		folio = capture_isolated_pageblock(ev->first, gfp);
		/* Or else a page was freed or allocated behind us. */
		ev->next = 0;
		ev->drained = false;
		ev->tries++;
	}
	if (folio || ev->tries >= CBMM_EVACUATION_TRIES ||
	    (!ev->moves && ev->next >= HPAGE_PMD_NR))
		cbmm_evacuation_end(ev);
	return folio;
}
