// SPDX-License-Identifier: GPL-2.0
/*
 * Where a process's regions are.
 *
 * VMAs cannot carry the names of mappings: neighbours merge, and a profile must
 * not stop them. So the names have a range tree of their own, changed under the
 * mmap write lock and read under RCU. Each entry is one contiguous piece. The
 * pieces of one mapping share a struct, so that moving its origin is one store.
 */
#include <linux/slab.h>

#include "profile.h"
#include "regions.h"

/* These follow a change that can no longer be undone, and they are small. */
#define GFP_NAMES		(GFP_KERNEL_ACCOUNT | __GFP_NOFAIL)
/* Merged mappings escape vm.max_map_count, so their names need a bound. */
#define MAX_MAPPINGS		(4UL * READ_ONCE(sysctl_max_map_count))
#define MAX_LENGTHS		16384

void cbmm_regions_init(struct cbmm_regions *regions, struct mm_struct *mm)
{
	regions->mm = mm;
	mt_init_flags(&regions->mappings, MT_FLAGS_LOCK_EXTERN | MT_FLAGS_USE_RCU);
	mt_set_external_lock(&regions->mappings, &mm->mmap_lock);
	mt_init_flags(&regions->ordinals, MT_FLAGS_LOCK_EXTERN);
	mt_set_external_lock(&regions->ordinals, &mm->mmap_lock);
}

/* Note where the heap and the data begin, once, since prctl() can rewrite mm's fields. */
int cbmm_regions_anchor(struct cbmm_regions *regions, bool new_image)
{
	struct mm_struct *mm = regions->mm;
	struct vm_area_struct *bss;
	unsigned long end;

	if (!new_image && READ_ONCE(regions->anchored))
		return 0;
	if (mmap_write_lock_killable(mm))
		return -EINTR;

	if (!regions->anchored || new_image) {
		end = PAGE_ALIGN(mm->end_data);
		bss = vma_lookup(mm, end);
		/* Without randomisation the heap follows in the same VMA. */
		if (bss && vma_is_anonymous(bss))
			end = mm->start_brk >= end ? min(bss->vm_end, PAGE_ALIGN(mm->start_brk)) :
						     bss->vm_end;
		WRITE_ONCE(regions->heap_start, PAGE_ALIGN(mm->start_brk));
		WRITE_ONCE(regions->data_start, mm->start_data & PAGE_MASK);
		WRITE_ONCE(regions->data_end, end);
		WRITE_ONCE(regions->anchored, true);
	}
	mmap_write_unlock(mm);
	return 0;
}

/* The name at @address, or NULL; lowers @until to the end of that piece or gap. */
const struct cbmm_mapping *cbmm_mapping_at(struct cbmm_regions *regions, unsigned long address,
					   unsigned long *until)
{
	MA_STATE(mas, &regions->mappings, address, address);
	const struct cbmm_mapping *mapping = mas_walk(&mas);

	*until = min(*until - 1, mas.last) + 1;
	return mapping;
}

/* Likewise, but copies the name out. False if there is none. */
bool cbmm_name_at(struct cbmm_regions *regions, unsigned long address, unsigned long *until,
		  struct cbmm_mapping *name)
{
	const struct cbmm_mapping *mapping = cbmm_mapping_at(regions, address, until);

	if (mapping)
		*name = data_race(*mapping);	/* each word stands alone */
	return mapping;
}

/* The first piece that overlaps [@from, @to), with its whole extent. */
static struct cbmm_mapping *next_piece(struct cbmm_regions *regions, unsigned long from,
				       unsigned long to, unsigned long *start, unsigned long *end)
{
	MA_STATE(mas, &regions->mappings, from, from);
	struct cbmm_mapping *piece = from < to ? mas_find(&mas, to - 1) : NULL;

	*start = mas.index;
	*end = mas.last + 1;
	return piece;
}

static struct cbmm_mapping *copy_name(const struct cbmm_mapping *name, unsigned long shift,
				      gfp_t gfp)
{
	struct cbmm_mapping *copy = kmemdup(name, sizeof(*name), gfp);

	if (copy) {
		copy->origin += shift;
		copy->nr_pieces = 0;
		copy->copy = NULL;
	}
	return copy;
}

static void count_pieces(struct cbmm_regions *regions, struct cbmm_mapping *name, int change)
{
	regions->nr_mappings += change;
	name->nr_pieces += change;
	if (!name->nr_pieces)
		kfree_rcu(name, rcu);
}

/*
 * Copy the names in [@from, @to) of @source to vacant addresses of @regions, @shift
 * further on. Pieces that shared a name go on doing so.
 */
static int copy_pieces(struct cbmm_regions *regions, struct cbmm_regions *source,
		       unsigned long from, unsigned long to, unsigned long shift, gfp_t gfp)
{
	unsigned long at, start, end, shared_until = from;
	struct cbmm_mapping *name;
	int err = 0;

	for (at = from; !err && regions->nr_mappings < MAX_MAPPINGS &&
			(name = next_piece(source, at, to, &start, &end)); at = end) {
		struct cbmm_mapping *copy = name->copy ?: copy_name(name, shift, gfp);

		if (!copy) {
			err = -ENOMEM;
			break;
		}
		err = cbmm_tree_store(&regions->mappings, max(start, from) + shift,
				      min(end, to) + shift - 1, copy, gfp);
		count_pieces(regions, copy, !err);
		if (!err && name->nr_pieces > 1) {
			name->copy = copy;
			shared_until = min(end, to);
		}
		cond_resched();
	}
	for (at = from; (name = next_piece(source, at, shared_until, &start, &end)); at = end) {
		name->copy = NULL;
		cond_resched();
	}
	return err;
}

/* The head of a mapping is gone: it now starts at its first piece from @from on. */
static void move_origin(struct cbmm_regions *regions, struct cbmm_mapping *name, unsigned long from)
{
	struct cbmm_mapping *next;
	unsigned long start;

	while ((next = next_piece(regions, from, ULONG_MAX, &start, &from)) && next != name)
		cond_resched();
	if (next)
		WRITE_ONCE(name->origin, start);
}

void cbmm_regions_unname(struct cbmm_regions *regions, unsigned long from, unsigned long to)
{
	struct cbmm_mapping *name;
	unsigned long at, start, end;

	for (at = from; (name = next_piece(regions, at, to, &start, &end)); at = end) {
		bool head_stays = start < from, tail_stays = end > to;
		int change;

		if (head_stays && regions->nr_mappings >= MAX_MAPPINGS)
			tail_stays = false;
		change = head_stays + tail_stays - 1;
		/* Not charged: freeing memory must not be what sets off the OOM killer. */
		cbmm_tree_store(&regions->mappings, max(start, from),
				(tail_stays ? to : end) - 1, NULL,
				change > 0 ? GFP_NAMES : GFP_NAMES & ~__GFP_ACCOUNT);
		if (!head_stays && start == name->origin && name->nr_pieces + change)
			move_origin(regions, name, min(end, to));
		count_pieces(regions, name, change);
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
	unsigned long start, end;

	while (next_piece(regions, from, to, &start, &end) && start <= from) {
		from = end;
		cond_resched();
	}
	return from >= to;
}

static u64 take_ordinal(struct cbmm_regions *regions, unsigned long length)
{
	MA_STATE(mas, &regions->ordinals, length, length);
	unsigned long count = xa_to_value(mas_walk(&mas));

	if (!count) {
		if (regions->nr_lengths == MAX_LENGTHS)
			return PROFILE_OPEN;
		regions->nr_lengths++;
	}
	cbmm_tree_store(&regions->ordinals, length, length, xa_mk_value(count + 1), GFP_NAMES);
	return count;
}

/* A new private anonymous mapping, where there is no name. */
void cbmm_regions_name(struct cbmm_regions *regions, unsigned long start, unsigned long len,
		       bool stack)
{
	struct cbmm_mapping *name;
	u64 ordinal;

	ordinal = take_ordinal(regions, len >> PAGE_SHIFT);
	if (regions->nr_mappings >= MAX_MAPPINGS)
		return;
	name = kmalloc(sizeof(*name), GFP_NAMES);
	*name = (struct cbmm_mapping) {
		.origin = start,
		.length = len >> PAGE_SHIFT,
		.remapped = len >> PAGE_SHIFT,
		.ordinal = ordinal,
		.stack = stack,
	};
	count_pieces(regions, name,
		     !cbmm_tree_store(&regions->mappings, start, start + len - 1, name, GFP_NAMES));
}

static void set_end(struct cbmm_mapping *name, unsigned long end)
{
	WRITE_ONCE(name->remapped, (end - READ_ONCE(name->origin)) >> PAGE_SHIFT);
}

/* The piece that holds the last page to be kept takes any growth. */
static void resize(struct cbmm_regions *regions, unsigned long kept_end, unsigned long new_end)
{
	unsigned long start, end;
	struct cbmm_mapping *name;

	name = next_piece(regions, kept_end - PAGE_SIZE, kept_end, &start, &end);
	if (!name)
		return;
	set_end(name, new_end);
	if (new_end > kept_end) {
		/* Stale names may be in the way. */
		cbmm_regions_unname(regions, end, new_end);
		cbmm_tree_store(&regions->mappings, start, max(end, new_end) - 1, name, GFP_NAMES);
	}
}

void cbmm_regions_remap(struct cbmm_regions *regions, unsigned long from, unsigned long old_len,
			unsigned long to, unsigned long new_len)
{
	unsigned long kept = min(old_len, new_len);

	if (to != from) {
		cbmm_regions_unname(regions, to, to + new_len);
		copy_pieces(regions, regions, from, from + kept, to - from, GFP_NAMES);
	}
	if (kept)
		resize(regions, to + kept, to + new_len);
}

/* mmap_lock has been dropped by now, but this changes no piece. */
void cbmm_regions_shrunk(struct cbmm_regions *regions, unsigned long end)
{
	struct cbmm_mapping *name;

	guard(rcu)();
	name = mtree_load(&regions->mappings, end - 1);
	if (name)
		set_end(name, end);
}

int cbmm_regions_fork(struct cbmm_regions *regions, struct cbmm_regions *parent, bool names)
{
	regions->heap_start = parent->heap_start;
	regions->data_start = parent->data_start;
	regions->data_end = parent->data_end;
	regions->anchored = parent->anchored;
	if (!names)
		return 0;

	regions->nr_lengths = parent->nr_lengths;
	return copy_pieces(regions, parent, 0, ULONG_MAX, 0, GFP_KERNEL_ACCOUNT) ?:
	       __mt_dup(&parent->ordinals, &regions->ordinals, GFP_KERNEL_ACCOUNT);
}

void cbmm_regions_destroy(struct cbmm_regions *regions)
{
	MA_STATE(mas, &regions->mappings, 0, 0);
	struct cbmm_mapping *piece;

	mmap_write_lock(regions->mm);
	mas_for_each(&mas, piece, ULONG_MAX) {
		if (!--piece->nr_pieces)
			kfree(piece);
		cond_resched();
	}
	mt_clear_in_rcu(&regions->mappings);
	__mt_destroy(&regions->mappings);
	__mt_destroy(&regions->ordinals);
	mmap_write_unlock(regions->mm);
}
