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

#include "internal.h"
#include "mixed_pageblocks.h"

DEFINE_STATIC_KEY_FALSE(mixed_pageblocks_key);

static int __init mixed_pageblocks_setup(char *value)
{
	bool on;

	if (kstrtobool(value, &on))
		pr_warn("mixed_pageblocks: ignoring '%s': use on or off\n", value);
	else if (on)
		static_branch_enable(&mixed_pageblocks_key);
	else
		static_branch_disable(&mixed_pageblocks_key);
	return 1;
}
__setup("mixed_pageblocks=", mixed_pageblocks_setup);

/* The largest free page of this type, if it has at least this order. */
static struct page *largest_free(struct zone *zone, int min_order, int migratetype)
{
	int order;

	for (order = MAX_PAGE_ORDER; order >= min_order; order--)
		if (!free_area_empty(&zone->free_area[order], migratetype))
			return list_first_entry(&zone->free_area[order].free_list[migratetype],
						struct page, buddy_list);
	return NULL;
}

static bool has_free_block(struct zone *zone, unsigned int order)
{
	int type;

	for (type = 0; type < MIGRATE_PCPTYPES; type++)
		if (largest_free(zone, max_t(int, order, pageblock_order), type))
			return true;
	return false;
}

/* The largest free page stands for the block with the most free pages. */
static bool spoil_block(struct zone *zone, unsigned int order, int victim_type)
{
	struct page *page = largest_free(zone, order, victim_type);

	if (!page || move_freepages_block(zone, page, victim_type, MIGRATE_MIXED) < 0)
		return false;
	__count_vm_event(PAGEBLOCK_MIXED);
	return true;
}

/* Movable pages leave the holes in mixed blocks to the pages that have no better place. */
static int movable_fallback(struct zone *zone, unsigned int order, bool may_spoil)
{
	if (has_free_block(zone, order) || !may_spoil)
		return MIGRATE_MOVABLE;
	if (largest_free(zone, order, MIGRATE_MIXED) ||
	    spoil_block(zone, order, MIGRATE_RECLAIMABLE) ||
	    spoil_block(zone, order, MIGRATE_UNMOVABLE))
		return MIGRATE_MIXED;
	return MIGRATE_MOVABLE;
}

static int unmovable_fallback(struct zone *zone, unsigned int order, int migratetype,
			      bool may_spoil)
{
	int sibling = migratetype == MIGRATE_UNMOVABLE ? MIGRATE_RECLAIMABLE : MIGRATE_UNMOVABLE;

	if (largest_free(zone, order, MIGRATE_MIXED))
		return MIGRATE_MIXED;
	if (has_free_block(zone, order) || !may_spoil)
		return migratetype;
	if (largest_free(zone, order, sibling))
		return sibling;
	return spoil_block(zone, order, MIGRATE_MOVABLE) ? MIGRATE_MIXED : migratetype;
}

/*
 * The free lists from which to serve an allocation whose own are empty. Giving
 * its own type back leaves it to the usual fallback, which claims a wholly free
 * block if there is one. A block across the zone's edge goes that way too, since
 * its type cannot change.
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
 * The type that a block's contents call for. A page on a per-CPU list counts as
 * unmovable, because that is what it may become without the zone lock.
 */
static int type_of_contents(struct page *first)
{
	bool movable = false, unmovable = false;
	unsigned long i;

	for (i = 0; i < pageblock_nr_pages && !(movable && unmovable); i++) {
		struct page *page = nth_page(first, i);

		if (PageBuddy(page))
			i += (1UL << min_t(unsigned int, buddy_order_unsafe(page),
					   MAX_PAGE_ORDER)) - 1;
		else if (PageLRU(page) || __PageMovable(page))
			movable = true;
		else
			unmovable = true;
	}
	if (!unmovable)
		return MIGRATE_MOVABLE;
	return movable ? MIGRATE_MIXED : MIGRATE_UNMOVABLE;
}

/* The type of the block that holds @page, after returning a mixed one that is pure again. */
int mixed_pageblock_review(struct zone *zone, struct page *page)
{
	struct page *first = pfn_to_page(pageblock_start_pfn(page_to_pfn(page)));
	int type = get_pageblock_migratetype(page);

	if (!is_migrate_mixed(type) || is_migrate_mixed(type_of_contents(first)))
		return type;

	guard(spinlock_irqsave)(&zone->lock);
	type = get_pageblock_migratetype(page);
	if (!is_migrate_mixed(type))
		return type;
	type = type_of_contents(first);
	if (is_migrate_mixed(type) || move_freepages_block(zone, page, MIGRATE_MIXED, type) < 0)
		return MIGRATE_MIXED;
	__count_vm_event(PAGEBLOCK_UNMIXED);
	return type;
}

/* Whether compaction should migrate pages out of the block that holds @page. */
bool mixed_suitable_source(struct compact_control *cc, struct page *page)
{
	int type = mixed_pageblock_review(cc->zone, page);

	/* Proactive and manual compaction have no order, and are meant for huge pages. */
	if (is_migrate_movable(type) || (cc->order >= 0 && cc->order < pageblock_order))
		return true;
	count_vm_event(COMPACT_UNMOVABLE_SKIPPED);
	return false;
}
