/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_REGIONS_H
#define _MM_ESTIMATOR_PROFILE_REGIONS_H

#include <linux/mm.h>

#include "pieces.h"

/**
 * struct cbmm_regions - where the regions of one address space are
 * @mm: the address space, whose mmap write lock covers every change of a name
 * @anchored: the heap and the data have been located, and mappings get names
 * @pieces: the parts of mappings that have a name
 * @ordinals: for each length, the number of such mappings so far
 * @nr_lengths: entries in @ordinals
 * @heap_start: origin of the heap region
 * @data_start: origin of the data region
 * @data_end: the end of the bss
 */
struct cbmm_regions {
	struct mm_struct *mm;
	bool anchored;
	struct cbmm_pieces pieces;
	struct rb_root ordinals;
	unsigned int nr_lengths;
	unsigned long heap_start;
	unsigned long data_start;
	unsigned long data_end;
};

void cbmm_regions_init(struct cbmm_regions *regions, struct mm_struct *mm);
void cbmm_regions_anchor(struct cbmm_regions *regions, bool new_image);
int cbmm_regions_fork(struct cbmm_regions *regions, struct cbmm_regions *parent, bool names);
void cbmm_regions_destroy(struct cbmm_regions *regions);

void cbmm_regions_name(struct cbmm_regions *regions, unsigned long start, unsigned long len,
		       bool stack);
void cbmm_regions_unname(struct cbmm_regions *regions, unsigned long from, unsigned long to);
void cbmm_regions_prune(struct cbmm_regions *regions, unsigned long from, unsigned long to);
void cbmm_regions_remap(struct cbmm_regions *regions, unsigned long from, unsigned long old_len,
			unsigned long to, unsigned long new_len);
void cbmm_regions_shrunk(struct cbmm_regions *regions, unsigned long end);

bool cbmm_wholly_named(struct cbmm_regions *regions, unsigned long from, unsigned long to);

/* Under RCU. False if @address has no name; lowers @until to the end of that piece or gap. */
static __always_inline bool cbmm_name_at(struct cbmm_regions *regions, unsigned long address,
					 unsigned long *until, struct cbmm_mapping *name)
{
	struct cbmm_piece_view piece __uninitialized;

	if (!cbmm_pieces_read(&regions->pieces, address, &piece))
		return false;
	if (address < piece.start) {
		*until = min(*until, piece.start);
		return false;
	}
	*until = min(*until, piece.end);
	*name = piece.name;
	return true;
}

static inline unsigned long cbmm_heap_end(struct cbmm_regions *regions)
{
	return PAGE_ALIGN(READ_ONCE(regions->mm->brk));
}

#endif /* _MM_ESTIMATOR_PROFILE_REGIONS_H */
