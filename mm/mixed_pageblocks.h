/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_MIXED_PAGEBLOCKS_H
#define _MM_MIXED_PAGEBLOCKS_H

#include <linux/jump_label.h>
#include <linux/mm.h>
#include <linux/compaction.h>
#include <linux/page-isolation.h>

struct compact_control;

/**
 * struct pageblock_census - a node's pageblocks, as last counted
 * @total: all of them; 0 unless mixed blocks are tracked
 * @unmovable: those that hold an unmovable page
 * @mixed: those of @unmovable that hold movable pages too
 * @freeable: those that are free, or that compaction could free
 */
struct pageblock_census {
	unsigned int total;
	unsigned int unmovable;
	unsigned int mixed;
	unsigned int freeable;
};

/* Mixed blocks are made from the other types, and need none set aside. */
#define MIGRATE_TYPES_UNMIXED	(MIGRATE_TYPES - IS_ENABLED(CONFIG_MIXED_PAGEBLOCKS))

DECLARE_STATIC_KEY_FALSE(mixed_pageblocks_key);

static __always_inline bool mixed_pageblocks_enabled(void)
{
	return IS_ENABLED(CONFIG_MIXED_PAGEBLOCKS) && static_branch_unlikely(&mixed_pageblocks_key);
}

int mixed_fallback_type(struct zone *zone, unsigned int order, int migratetype,
			unsigned int alloc_flags);
int mixed_pageblock_review(struct zone *zone, struct page *page);
bool mixed_suitable_source(struct compact_control *cc, struct page *page);
struct pageblock_census __pageblock_census(int node);

static inline struct pageblock_census pageblock_census(int node)
{
	return mixed_pageblocks_enabled() ? __pageblock_census(node) : (struct pageblock_census){};
}

/*
 * A skip hint says that a block was tried, and outlives the block's refilling.
 * Where types tell which blocks are futile, a caller who can wait goes by those.
 */
static inline bool mixed_overrides_skip_hints(int order, enum compact_priority priority)
{
	return mixed_pageblocks_enabled() && order >= pageblock_order &&
	       priority != COMPACT_PRIO_ASYNC;
}

#ifdef CONFIG_MIXED_PAGEBLOCKS
static __always_inline bool mixed_area_has_pages(struct free_area *area)
{
	return mixed_pageblocks_enabled() && !list_empty(&area->free_list[MIGRATE_MIXED]);
}

/* The type for a block that has served both kinds of allocation, and is wanted for one. */
static inline int mixed_or(int migratetype)
{
	return mixed_pageblocks_enabled() ? MIGRATE_MIXED : migratetype;
}

/* The type for a page that is being freed. A whole free block is never left mixed. */
static __always_inline int unmix_if_whole(struct page *page, unsigned int order, int migratetype)
{
	if (!mixed_pageblocks_enabled() || !is_migrate_mixed(migratetype) ||
	    order < pageblock_order)
		return migratetype;
	set_pageblock_migratetype(page, MIGRATE_MOVABLE);
	__count_vm_event(PAGEBLOCK_UNMIXED);
	return MIGRATE_MOVABLE;
}
#else
static inline bool mixed_area_has_pages(struct free_area *area)
{
	return false;
}

static inline int mixed_or(int migratetype)
{
	return migratetype;
}

static inline int unmix_if_whole(struct page *page, unsigned int order, int migratetype)
{
	return migratetype;
}
#endif

/* For a block whose type has no per-CPU list. A mixed block's holes are for unmovable pages. */
static inline int pcp_stand_in_type(int migratetype)
{
	return is_migrate_mixed(migratetype) ? MIGRATE_UNMOVABLE : MIGRATE_MOVABLE;
}

#endif /* _MM_MIXED_PAGEBLOCKS_H */
