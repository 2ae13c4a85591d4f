// SPDX-License-Identifier: GPL-2.0
/*
 * Where a process's regions are.
 *
 * VMAs cannot carry the names of mappings: neighbours merge, and a profile must
 * not stop them. So the names have a range tree of their own, changed under the
 * mmap write lock and read under RCU. Each entry is one contiguous piece with a
 * struct of its own; the pieces of one mapping have the same origin.
 */
#include <linux/mman.h>
#include <linux/slab.h>

#include "profile.h"

/* These follow a change that can no longer be undone, and they are small. */
#define GFP_NAMES		(GFP_KERNEL_ACCOUNT | __GFP_NOFAIL)
/* Merged mappings escape vm.max_map_count, so their names need a bound. */
#define MAX_MAPPINGS		(4UL * READ_ONCE(sysctl_max_map_count))
#define MAX_LENGTHS		16384

void cbmm_regions_init(struct mm_estimator *est)
{
	mt_init_flags(&est->mappings, MT_FLAGS_LOCK_EXTERN | MT_FLAGS_USE_RCU);
	mt_set_external_lock(&est->mappings, &est->mm->mmap_lock);
	mt_init_flags(&est->ordinals, MT_FLAGS_LOCK_EXTERN);
	mt_set_external_lock(&est->ordinals, &est->mm->mmap_lock);
}

/* Note where the heap and the data begin, once, since prctl() can rewrite mm's fields. */
int cbmm_regions_anchor(struct mm_estimator *est, bool new_image)
{
	struct mm_struct *mm = est->mm;
	struct vm_area_struct *bss;
	unsigned long end;

	if (!new_image && test_bit(CBMM_ANCHORED, &est->flags))
		return 0;
	if (mmap_write_lock_killable(mm))
		return -EINTR;

	if (!test_and_set_bit(CBMM_ANCHORED, &est->flags) || new_image) {
		end = PAGE_ALIGN(mm->end_data);
		bss = vma_lookup(mm, end);
		/* Without randomisation the heap follows in the same VMA. */
		if (bss && vma_is_anonymous(bss))
			end = mm->start_brk >= end ? min(bss->vm_end, PAGE_ALIGN(mm->start_brk)) :
						     bss->vm_end;
		WRITE_ONCE(est->heap_start, PAGE_ALIGN(mm->start_brk));
		WRITE_ONCE(est->data_start, mm->start_data & PAGE_MASK);
		WRITE_ONCE(est->data_end, end);
	}
	mmap_write_unlock(mm);
	return 0;
}

/* The name at @address, or NULL; lowers @until to the end of that piece or gap. */
const struct cbmm_mapping *cbmm_mapping_at(struct mm_estimator *est, unsigned long address,
					   unsigned long *until)
{
	MA_STATE(mas, &est->mappings, address, address);
	const struct cbmm_mapping *mapping = mas_walk(&mas);

	*until = min(*until - 1, mas.last) + 1;
	return mapping;
}

/* The first piece that overlaps [@from, @to), with its whole extent. */
static struct cbmm_mapping *next_piece(struct mm_estimator *est, unsigned long from,
				       unsigned long to, unsigned long *start, unsigned long *end)
{
	MA_STATE(mas, &est->mappings, from, from);
	struct cbmm_mapping *piece = from < to ? mas_find(&mas, to - 1) : NULL;

	*start = mas.index;
	*end = mas.last + 1;
	return piece;
}

/* Store a copy of @name over a range that holds no whole piece. */
static int add_piece(struct mm_estimator *est, unsigned long start, unsigned long end,
		     const struct cbmm_mapping *name, gfp_t gfp)
{
	struct cbmm_mapping *piece = NULL;
	int err;

	if (est->nr_mappings < MAX_MAPPINGS) {
		piece = kmemdup(name, sizeof(*name), gfp);
		if (!piece)
			return -ENOMEM;
	}
	err = cbmm_tree_store(&est->mappings, start, end - 1, piece, gfp);
	if (err)
		kfree(piece);
	else if (piece)
		est->nr_mappings++;
	return err;
}

/* The head of a mapping is gone: it now starts at its first piece from @from on. */
static void move_origin(struct mm_estimator *est, const struct cbmm_mapping *old,
			unsigned long from)
{
	unsigned long limit = old->origin + (max(old->length, old->remapped) << PAGE_SHIFT);
	unsigned long start, origin = 0;
	struct cbmm_mapping *piece;

	while ((piece = next_piece(est, from, limit, &start, &from))) {
		if (piece->origin == old->origin) {
			origin = origin ?: start;
			WRITE_ONCE(piece->origin, origin);
		}
		cond_resched();
	}
}

void __mm_estimator_munmap(struct mm_estimator *est, unsigned long from, unsigned long to)
{
	struct cbmm_mapping *piece;
	unsigned long start, end;

	while ((piece = next_piece(est, from, to, &start, &end))) {
		struct cbmm_mapping old = *piece;

		if (start < from && end > to)
			add_piece(est, to, end, &old, GFP_NAMES);
		/* Not charged: freeing memory must not be what sets off the OOM killer. */
		cbmm_tree_store(&est->mappings, max(start, from), min(end, to) - 1, NULL,
				GFP_NAMES & ~__GFP_ACCOUNT);
		if (start >= from && end <= to) {
			kfree_rcu(piece, rcu);
			est->nr_mappings--;
		}
		if (start >= from && start == old.origin)
			move_origin(est, &old, to);
		cond_resched();
	}
}

static bool wholly_named(struct mm_estimator *est, unsigned long from, unsigned long to)
{
	unsigned long start, end;

	while (next_piece(est, from, to, &start, &end) && start <= from) {
		from = end;
		cond_resched();
	}
	return from >= to;
}

static u64 take_ordinal(struct mm_estimator *est, unsigned long length)
{
	MA_STATE(mas, &est->ordinals, length, length);
	unsigned long count = xa_to_value(mas_walk(&mas));

	if (!count) {
		if (est->nr_lengths == MAX_LENGTHS)
			return PROFILE_OPEN;
		est->nr_lengths++;
	}
	cbmm_tree_store(&est->ordinals, length, length, xa_mk_value(count + 1), GFP_NAMES);
	return count;
}

void __mm_estimator_mmap(struct mm_estimator *est, struct file *file, unsigned long start,
			 unsigned long len, unsigned long flags, vm_flags_t vm_flags)
{
	/* The kernel's own shadow stacks must not shift the program's ordinals. */
	bool private_anon = !file && (flags & MAP_TYPE) == MAP_PRIVATE &&
			    !(vm_flags & VM_SHADOW_STACK);
	struct cbmm_mapping name = {
		.origin = start,
		.length = len >> PAGE_SHIFT,
		.remapped = len >> PAGE_SHIFT,
		.stack = flags & MAP_STACK,
	};

	/* Naming begins with the first profile that is accepted. */
	if (!test_bit(CBMM_ANCHORED, &est->flags))
		return;
	/* An overlay that commits or decommits part of a reservation */
	if (private_anon && (flags & MAP_FIXED) && wholly_named(est, start, start + len))
		return;

	__mm_estimator_munmap(est, start, start + len);
	if (private_anon) {
		name.ordinal = take_ordinal(est, name.length);
		add_piece(est, start, start + len, &name, GFP_NAMES);
	}
}

/* The piece that holds the last page to be kept takes the new length, and any growth. */
static void resize(struct mm_estimator *est, unsigned long kept_end, unsigned long new_end)
{
	unsigned long start, end;
	struct cbmm_mapping *piece = next_piece(est, kept_end - PAGE_SIZE, kept_end, &start, &end);

	if (!piece)
		return;
	WRITE_ONCE(piece->remapped, (new_end - piece->origin) >> PAGE_SHIFT);
	if (new_end > kept_end) {
		__mm_estimator_munmap(est, kept_end, new_end);
		cbmm_tree_store(&est->mappings, start, new_end - 1, piece, GFP_NAMES);
	}
}

void __mm_estimator_mremap(struct mm_estimator *est, unsigned long from, unsigned long old_len,
			   unsigned long to, unsigned long new_len)
{
	unsigned long kept = min(old_len, new_len), shift = to - from;
	unsigned long address, start, end;
	struct cbmm_mapping *piece;

	if (shift) {
		__mm_estimator_munmap(est, to, to + new_len);
		for (address = from; (piece = next_piece(est, address, from + kept, &start, &end));
		     address = end) {
			struct cbmm_mapping moved = *piece;

			moved.origin += shift;
			add_piece(est, max(start, from) + shift, min(end, from + kept) + shift,
				  &moved, GFP_NAMES);
			cond_resched();
		}
	}
	if (kept)
		resize(est, to + kept, to + new_len);
}

int cbmm_regions_fork(struct mm_estimator *est, struct mm_estimator *parent)
{
	MA_STATE(mas, &parent->mappings, 0, 0);
	struct cbmm_mapping *piece;
	int err;

	est->heap_start = parent->heap_start;
	est->data_start = parent->data_start;
	est->data_end = parent->data_end;
	__assign_bit(CBMM_ANCHORED, &est->flags, test_bit(CBMM_ANCHORED, &parent->flags));

	mas_for_each(&mas, piece, ULONG_MAX) {
		err = add_piece(est, mas.index, mas.last + 1, piece, GFP_KERNEL_ACCOUNT);
		if (err)
			return err;
		cond_resched();
	}
	est->nr_lengths = parent->nr_lengths;
	return __mt_dup(&parent->ordinals, &est->ordinals, GFP_KERNEL_ACCOUNT);
}

void cbmm_regions_destroy(struct mm_estimator *est)
{
	MA_STATE(mas, &est->mappings, 0, 0);
	struct cbmm_mapping *piece;

	mmap_write_lock(est->mm);
	mas_for_each(&mas, piece, ULONG_MAX) {
		kfree(piece);
		cond_resched();
	}
	mt_clear_in_rcu(&est->mappings);
	__mt_destroy(&est->mappings);
	__mt_destroy(&est->ordinals);
	mmap_write_unlock(est->mm);
}
