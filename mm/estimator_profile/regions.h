/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_REGIONS_H
#define _MM_ESTIMATOR_PROFILE_REGIONS_H

#include <linux/maple_tree.h>
#include <linux/mm.h>

/* The name of a private anonymous mapping, which all of its pieces share. */
struct cbmm_mapping {
	unsigned long origin;
	unsigned long length;		/* as first requested, in pages */
	unsigned long remapped;		/* after the latest mremap, in pages */
	u64 ordinal;			/* PROFILE_OPEN if it was not counted */
	bool stack;
	unsigned int nr_pieces;
	struct cbmm_mapping *copy;	/* only during a fork or an mremap */
	struct rcu_head rcu;
};

/**
 * struct cbmm_regions - where the regions of one address space are
 * @mm: the address space, whose mmap write lock covers every change
 * @anchored: the heap and the data have been located, and mappings get names
 * @mappings: address to struct cbmm_mapping; read under RCU
 * @ordinals: length in pages to the number of such mappings so far
 * @nr_mappings: entries in @mappings
 * @nr_lengths: entries in @ordinals
 * @heap_start: origin of the heap region
 * @data_start: origin of the data region
 * @data_end: the end of the bss
 */
struct cbmm_regions {
	struct mm_struct *mm;
	bool anchored;
	struct maple_tree mappings;
	struct maple_tree ordinals;
	unsigned int nr_mappings;
	unsigned int nr_lengths;
	unsigned long heap_start;
	unsigned long data_start;
	unsigned long data_end;
};

void cbmm_regions_init(struct cbmm_regions *regions, struct mm_struct *mm);
int cbmm_regions_anchor(struct cbmm_regions *regions, bool new_image);
int cbmm_regions_fork(struct cbmm_regions *regions, struct cbmm_regions *parent, bool names);
void cbmm_regions_destroy(struct cbmm_regions *regions);

void cbmm_regions_name(struct cbmm_regions *regions, unsigned long start, unsigned long len,
		       bool stack);
void cbmm_regions_unname(struct cbmm_regions *regions, unsigned long from, unsigned long to);
void cbmm_regions_prune(struct cbmm_regions *regions, unsigned long from, unsigned long to);
void cbmm_regions_remap(struct cbmm_regions *regions, unsigned long from, unsigned long old_len,
			unsigned long to, unsigned long new_len);
void cbmm_regions_shrunk(struct cbmm_regions *regions, unsigned long end);

bool cbmm_name_at(struct cbmm_regions *regions, unsigned long address, unsigned long *until,
		  struct cbmm_mapping *name);
bool cbmm_wholly_named(struct cbmm_regions *regions, unsigned long from, unsigned long to);
const struct cbmm_mapping *cbmm_mapping_at(struct cbmm_regions *regions, unsigned long address,
					   unsigned long *until);

static inline unsigned long cbmm_heap_end(struct cbmm_regions *regions)
{
	return PAGE_ALIGN(READ_ONCE(regions->mm->brk));
}

#endif /* _MM_ESTIMATOR_PROFILE_REGIONS_H */
