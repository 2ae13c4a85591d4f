// SPDX-License-Identifier: GPL-2.0
/*
 * Mixed pageblocks: those that hold both movable and unmovable pages.
 *
 * One unmovable page keeps a whole block from becoming a huge page. When an
 * allocation finds its own free lists empty and no block wholly free, the
 * allocator takes a page from a block of the other kind and usually leaves the
 * block's type alone. It has then forgotten the damage: the next such
 * allocation spoils another block, and compaction empties both for nothing.
 *
 * With mixed_pageblocks=on the block becomes MIGRATE_MIXED instead. Its free
 * pages, present and future, are on lists of their own, which fallbacks use up
 * before they spoil another block. So a block's type can be believed, and
 * compaction for huge pages keeps to the movable ones. Nothing is counted as
 * pages come and go: a mixed block that is pure again is found by looking.
 *
 * The approach is from Panwar, Prasad and Gopinath, "Making Huge Pages Actually
 * Useful" (ASPLOS 2018).
 */
#include <linux/migrate.h>
#include <linux/mm.h>
#include <trace/events/kmem.h>

#include "internal.h"
#include "mixed_pageblocks.h"

DEFINE_STATIC_KEY_FALSE(mixed_pageblocks_key);

static bool requested __initdata;

static int __init mixed_pageblocks_setup(char *value)
{
	if (kstrtobool(value, &requested))
		pr_warn("mixed_pageblocks: ignoring '%s': use on or off\n", value);
	return 1;
}
__setup("mixed_pageblocks=", mixed_pageblocks_setup);

static int __init mixed_pageblocks_init(void)
{
	if (requested && page_group_by_mobility_disabled)
		pr_warn("mixed_pageblocks: too few pageblocks to group; staying off\n");
	else if (requested)
		static_branch_enable(&mixed_pageblocks_key);
	return 0;
}
core_initcall(mixed_pageblocks_init);

static bool has_free(struct zone *zone, unsigned int order, int migratetype)
{
	for (; order <= MAX_PAGE_ORDER; order++)
		if (!free_area_empty(&zone->free_area[order], migratetype))
			return true;
	return false;
}

static bool has_free_block(struct zone *zone, unsigned int order)
{
	int type;

	for (type = 0; type < MIGRATE_PCPTYPES; type++)
		if (has_free(zone, max_t(unsigned int, order, pageblock_order), type))
			return true;
	return false;
}

/*
 * The largest free page stands for the block with the most free pages. The first
 * will do, unless its block lies across the zone's edge and so cannot change type.
 */
static bool spoil_block(struct zone *zone, int order, int migratetype, int victim_type)
{
	struct page *page;
	int found;

	for (found = pageblock_order - 1; found >= order; found--) {
		list_for_each_entry(page, &zone->free_area[found].free_list[victim_type],
				    buddy_list) {
			if (move_freepages_block(zone, page, victim_type, MIGRATE_MIXED) < 0)
				continue;
			trace_mm_page_alloc_extfrag(page, order, found, migratetype, victim_type);
			__count_vm_event(PAGEBLOCK_MIXED);
			return true;
		}
	}
	return false;
}

/* Movable pages leave the holes in mixed blocks to the pages that have no better place. */
static int movable_fallback(struct zone *zone, unsigned int order, bool may_spoil)
{
	if (has_free_block(zone, order) || !may_spoil)
		return MIGRATE_MOVABLE;
	if (has_free(zone, order, MIGRATE_MIXED) ||
	    spoil_block(zone, order, MIGRATE_MOVABLE, MIGRATE_RECLAIMABLE) ||
	    spoil_block(zone, order, MIGRATE_MOVABLE, MIGRATE_UNMOVABLE))
		return MIGRATE_MIXED;
	return MIGRATE_MOVABLE;
}

static int unmovable_fallback(struct zone *zone, unsigned int order, int migratetype,
			      bool may_spoil)
{
	int sibling = migratetype == MIGRATE_UNMOVABLE ? MIGRATE_RECLAIMABLE : MIGRATE_UNMOVABLE;

	if (has_free(zone, order, MIGRATE_MIXED))
		return MIGRATE_MIXED;
	if (has_free_block(zone, order) || !may_spoil)
		return migratetype;
	if (has_free(zone, order, sibling))
		return sibling;
	return spoil_block(zone, order, migratetype, MIGRATE_MOVABLE) ? MIGRATE_MIXED : migratetype;
}

/*
 * The free lists from which to serve an allocation whose own are empty. Giving
 * its own type back leaves it to the usual fallback, which claims a wholly free
 * block if there is one, and as a last resort takes from a block at the zone's edge.
 */
int mixed_fallback_type(struct zone *zone, unsigned int order, int migratetype,
			unsigned int alloc_flags)
{
	bool may_spoil = !(alloc_flags & ALLOC_NOFRAGMENT);

	lockdep_assert_held(&zone->lock);

	if (migratetype == MIGRATE_MOVABLE)
		return movable_fallback(zone, order, may_spoil);
	return unmovable_fallback(zone, order, migratetype, may_spoil);
}

/*
 * The type that the contents call for in a block that is not movable. A page that
 * shows no sign of either kind may be on a per-CPU list, or isolated for a moment,
 * so it is no ground for a change.
 */
static int type_of_contents(struct page *first, int type)
{
	bool movable = false, unmovable = false;
	unsigned long i;

	for (i = 0; i < pageblock_nr_pages; i++) {
		struct page *page = first + i;
		unsigned int order;

		if (PageBuddy(page)) {
			order = buddy_order_unsafe(page);
			/* It may span blocks, and any allocation can claim it anyway. */
			if (order >= pageblock_order)
				return type;
			i += (1UL << order) - 1;
		} else if (PageSlab(page) || PageTable(page) || PageReserved(page)) {
			unmovable = true;
		} else if (PageLRU(page) || __PageMovable(page)) {
			movable = true;
		} else {
			return type;
		}
		if (unmovable && (movable || !is_migrate_mixed(type)))
			return type;
	}
	return unmovable ? MIGRATE_UNMOVABLE : MIGRATE_MOVABLE;
}

/* The type of the block that holds @page, after returning one that has become pure. */
int mixed_pageblock_review(struct zone *zone, struct page *page)
{
	struct page *first = pfn_to_page(pageblock_start_pfn(page_to_pfn(page)));
	int type = get_pageblock_migratetype(page), pure;

	if (type != MIGRATE_MIXED && type != MIGRATE_UNMOVABLE && type != MIGRATE_RECLAIMABLE)
		return type;
	if (type_of_contents(first, type) == type)
		return type;

	guard(spinlock_irqsave)(&zone->lock);
	if (get_pageblock_migratetype(page) != type)
		return type;
	pure = type_of_contents(first, type);
	if (pure == type || move_freepages_block(zone, page, type, pure) < 0)
		return type;
	__count_vm_event(PAGEBLOCK_UNMIXED);
	return pure;
}

/* Whether compaction should migrate pages out of the block that holds @page. */
bool mixed_suitable_source(struct compact_control *cc, struct page *page)
{
	if (is_migrate_movable(mixed_pageblock_review(cc->zone, page)) || cc->ignore_block_suitable)
		return true;
	/* Proactive and manual compaction have no order, and are meant for huge pages. */
	if (cc->order >= 0 && cc->order < pageblock_order)
		return true;
	count_vm_event(COMPACT_UNMOVABLE_SKIPPED);
	return false;
}
