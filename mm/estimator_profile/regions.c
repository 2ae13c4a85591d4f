// SPDX-License-Identifier: GPL-2.0
/*
 * Where a process's regions are.
 *
 * VMAs cannot carry the names of mappings: neighbours merge, and a profile must
 * not stop them. So the names have a range tree of their own (pieces.c). The pieces
 * of one mapping share its name, so that moving its origin is one store.
 */
#include <linux/slab.h>

#include "../internal.h"
#include "parser.h"
#include "regions.h"

/* These follow a change that can no longer be undone, and they are small. */
#define GFP_NAMES		(GFP_KERNEL_ACCOUNT | __GFP_NOFAIL)
/* Merged mappings escape vm.max_map_count, so their names need a bound. */
#define MAX_MAPPINGS		(4UL * READ_ONCE(sysctl_max_map_count))
#define MAX_LENGTHS		16384

struct counter {
	struct rb_node node;
	unsigned long length;		/* in pages */
	u64 mappings;
};

void cbmm_regions_init(struct cbmm_regions *regions, struct mm_struct *mm)
{
	regions->mm = mm;
	cbmm_pieces_init(&regions->pieces);
}

static unsigned long end_of_bss(struct mm_struct *mm)
{
	unsigned long end = PAGE_ALIGN(mm->end_data), bss_end;
	struct vm_area_struct *bss;

	guard(rcu)();
	bss = vma_lookup(mm, end);
	if (!bss || !vma_is_anonymous(bss))
		return end;
	bss_end = READ_ONCE(bss->vm_end);
	/* Without randomisation the heap follows in the same VMA. */
	return mm->start_brk >= end ? min(bss_end, PAGE_ALIGN(mm->start_brk)) : bss_end;
}

/*
 * Note where the heap and the data begin, once, since prctl() can rewrite mm's fields.
 * Without mmap_lock, which the process could keep from whoever loads into its cgroup.
 */
void cbmm_regions_anchor(struct cbmm_regions *regions, bool new_image)
{
	struct mm_struct *mm = regions->mm;

	read_seqlock_excl(&regions->pieces.lock);
	if (!regions->anchored || new_image) {
		WRITE_ONCE(regions->heap_start, PAGE_ALIGN(mm->start_brk));
		WRITE_ONCE(regions->data_start, mm->start_data & PAGE_MASK);
		WRITE_ONCE(regions->data_end, end_of_bss(mm));
		WRITE_ONCE(regions->anchored, true);
	}
	read_sequnlock_excl(&regions->pieces.lock);
}

static bool is_full(struct cbmm_regions *regions)
{
	return regions->pieces.count >= MAX_MAPPINGS;
}

/* The first piece of a mapping is going: it will start at its next one. */
static void move_origin(struct cbmm_piece *first)
{
	struct cbmm_piece *next = first;

	while ((next = cbmm_piece_next(next, ULONG_MAX)) && next->holder != first->holder)
		cond_resched();
	if (next)
		WRITE_ONCE(first->holder->name.origin, next->start);
}

/* Only a split allocates: freeing memory must not be what sets off the OOM killer. */
static void cut_piece(struct cbmm_regions *regions, struct cbmm_piece *piece, unsigned long from,
		      unsigned long to)
{
	struct cbmm_mapping *name = &piece->holder->name;
	struct cbmm_pieces *pieces = &regions->pieces;
	bool has_origin = piece->start == name->origin;

	if (piece->start < from && piece->end > to && !is_full(regions)) {
		cbmm_piece_split(pieces, piece, from,
				 cbmm_piece_alloc(pieces, piece->holder, to, piece->end, GFP_NAMES));
	} else if (piece->start < from) {
		cbmm_piece_resize(pieces, piece, piece->start, from);
	} else if (piece->end > to) {
		cbmm_piece_resize(pieces, piece, to, piece->end);
		if (has_origin)
			WRITE_ONCE(name->origin, to);
	} else {
		if (has_origin && name->nr_pieces > 1)
			move_origin(piece);
		cbmm_piece_remove(pieces, piece);
	}
}

void cbmm_regions_unname(struct cbmm_regions *regions, unsigned long from, unsigned long to)
{
	struct cbmm_piece *next = from < to ? cbmm_piece_from(&regions->pieces, from) : NULL;

	while (next && next->start < to) {
		struct cbmm_piece *piece = next;

		next = cbmm_piece_next(piece, to);
		cut_piece(regions, piece, from, to);
		if (next)
			cond_resched();
	}
}

/* Drop the names of whatever in the range was unmapped without our being told. */
void cbmm_regions_prune(struct cbmm_regions *regions, unsigned long from, unsigned long to)
{
	VMA_ITERATOR(vmi, regions->mm, from);
	struct vm_area_struct *vma;

	for_each_vma_range(vmi, vma, to) {
		if (vma_is_anonymous(vma)) {
			cbmm_regions_unname(regions, from, vma->vm_start);
			from = vma->vm_end;
		}
		cond_resched();
	}
	cbmm_regions_unname(regions, from, to);
}

bool cbmm_wholly_named(struct cbmm_regions *regions, unsigned long from, unsigned long to)
{
	struct cbmm_piece *piece;

	for_each_cbmm_piece(piece, &regions->pieces, from, to) {
		if (piece->start > from)
			break;
		from = piece->end;
		cond_resched();
	}
	return from >= to;
}

/* The counter for @length, which is made if need be; NULL if that cannot be done. */
static struct counter *counter_for(struct cbmm_regions *regions, unsigned long length, gfp_t gfp)
{
	struct rb_node **link = &regions->ordinals.rb_node, *parent = NULL;
	struct counter *counter;

	while (*link) {
		parent = *link;
		counter = rb_entry(parent, struct counter, node);
		if (length == counter->length)
			return counter;
		link = length < counter->length ? &parent->rb_left : &parent->rb_right;
	}
	counter = regions->nr_lengths < MAX_LENGTHS ? kzalloc(sizeof(*counter), gfp) : NULL;
	if (!counter)
		return NULL;
	counter->length = length;
	rb_link_node(&counter->node, parent, link);
	rb_insert_color(&counter->node, &regions->ordinals);
	regions->nr_lengths++;
	return counter;
}

static int copy_counters(struct cbmm_regions *regions, struct cbmm_regions *parent)
{
	struct counter *counter, *next, *copy;

	rbtree_postorder_for_each_entry_safe(counter, next, &parent->ordinals, node) {
		copy = counter_for(regions, counter->length, GFP_KERNEL_ACCOUNT);
		if (!copy)
			return -ENOMEM;
		copy->mappings = counter->mappings;
		cond_resched();
	}
	return 0;
}

/* A new private anonymous mapping, which replaces any names in its range. */
void cbmm_regions_name(struct cbmm_regions *regions, unsigned long start, unsigned long len,
		       bool stack)
{
	struct counter *counter = counter_for(regions, len >> PAGE_SHIFT, GFP_NAMES);
	u64 ordinal = counter ? counter->mappings++ : PROFILE_OPEN;
	struct cbmm_piece *piece, *next = cbmm_piece_from(&regions->pieces, start);

	if (next && next->start < start + len) {
		cbmm_regions_unname(regions, start, start + len);
		next = NULL;
	}
	if (is_full(regions))
		return;
	piece = cbmm_piece_alloc(&regions->pieces, NULL, start, start + len, GFP_NAMES);
	piece->name = (struct cbmm_mapping) {
		.origin = start,
		.length = len >> PAGE_SHIFT,
		.remapped = len >> PAGE_SHIFT,
		.ordinal = ordinal,
		.stack = stack,
	};
	cbmm_piece_insert(&regions->pieces, piece, next);
}

/* Makes @end the end of the mapping that reaches @kept_end. Returns its piece there, or NULL. */
static struct cbmm_piece *set_end(struct cbmm_regions *regions, unsigned long kept_end,
				  unsigned long end)
{
	struct cbmm_piece *piece = cbmm_piece_from(&regions->pieces, kept_end - 1);
	struct cbmm_mapping *name;

	if (!piece || piece->start >= kept_end)
		return NULL;
	name = &piece->holder->name;
	WRITE_ONCE(name->remapped, (end - READ_ONCE(name->origin)) >> PAGE_SHIFT);
	return piece;
}

/* The piece that holds the last page to be kept takes any growth. */
static void resize(struct cbmm_regions *regions, unsigned long kept_end, unsigned long new_end)
{
	struct cbmm_piece *piece = set_end(regions, kept_end, new_end);

	if (!piece || piece->end >= new_end)
		return;
	/* Stale names may be in the way. */
	cbmm_regions_unname(regions, piece->end, new_end);
	cbmm_piece_resize(&regions->pieces, piece, piece->start, new_end);
}

void cbmm_regions_remap(struct cbmm_regions *regions, unsigned long from, unsigned long old_len,
			unsigned long to, unsigned long new_len)
{
	unsigned long kept = min(old_len, new_len);

	if (to != from)
		cbmm_regions_unname(regions, to, to + new_len);
	if (!kept)
		return;
	if (to != from)
		cbmm_pieces_copy(&regions->pieces, &regions->pieces, from, from + kept, to - from,
				 MAX_MAPPINGS, GFP_NAMES);
	resize(regions, to + kept, to + new_len);
}

/* mmap_lock has been dropped by now, so the tree's own lock keeps the piece from being reused. */
void cbmm_regions_shrunk(struct cbmm_regions *regions, unsigned long end)
{
	read_seqlock_excl(&regions->pieces.lock);
	set_end(regions, end, end);
	read_sequnlock_excl(&regions->pieces.lock);
}

int cbmm_regions_fork(struct cbmm_regions *regions, struct cbmm_regions *parent, bool names)
{
	read_seqlock_excl(&parent->pieces.lock);
	regions->heap_start = parent->heap_start;
	regions->data_start = parent->data_start;
	regions->data_end = parent->data_end;
	regions->anchored = parent->anchored;
	read_sequnlock_excl(&parent->pieces.lock);
	if (!names)
		return 0;

	return cbmm_pieces_fork(&regions->pieces, &parent->pieces, MAX_MAPPINGS) ?:
	       copy_counters(regions, parent);
}

/* Nobody else can reach the address space any more. */
void cbmm_regions_destroy(struct cbmm_regions *regions)
{
	struct counter *counter, *next;

	cbmm_pieces_destroy(&regions->pieces);
	rbtree_postorder_for_each_entry_safe(counter, next, &regions->ordinals, node) {
		kfree(counter);
		cond_resched();
	}
}
