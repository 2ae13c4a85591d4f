/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_SHARED_H
#define _MM_ESTIMATOR_STATE_SHARED_H

#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "process.h"

/**
 * struct cbmm_terms - what a profile's shared rows say of a range
 * @worth_ns: the mean of its huge rows
 * @stall_ns: the strictest stall row
 * @bloat: likewise, out of CBMM_CERTAIN
 * @stated: the value of the density row at its start
 * @row: the huge row that adds most, from 1
 * @binding_id: whose row that is
 * @learned: it says "auto"
 * @grows: there is such a density row
 */
struct cbmm_terms {
	u64 worth_ns;
	u64 stall_ns;
	u32 bloat;
	u32 stated;
	u32 row;
	u32 binding_id;
	bool learned;
	bool grows;
};

struct cbmm_terms cbmm_shared_terms(struct mm_estimator *est, struct vm_area_struct *vma,
				    unsigned long start, unsigned long end);
bool cbmm_shared_promotable(struct vm_area_struct *vma);
bool cbmm_object_has_block(struct vm_area_struct *vma, unsigned long address);
bool cbmm_has_page_table(struct mm_struct *mm, unsigned long address);
bool cbmm_may_fill_holes(struct vm_area_struct *vma);
u64 cbmm_mount_room(struct inode *inode);

/* A shared mapping of anonymous, SysV, memfd or tmpfs memory */
static inline bool cbmm_is_shared(struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_MAYSHARE | VM_SPECIAL)) == VM_MAYSHARE &&
	       shmem_file(vma->vm_file);
}

/* Of a process that has had a profile: are there rows for such memory? */
static inline bool cbmm_has_shared_rows(struct vm_area_struct *vma)
{
	return test_bit(CBMM_SHARES, &cbmm_of(vma->vm_mm)->flags) && cbmm_is_shared(vma);
}

/* Nothing tells a hole that was punched from one that was never filled. */
static inline bool cbmm_was_punched(struct inode *inode)
{
	return READ_ONCE(SHMEM_I(inode)->punched);
}

static inline unsigned long cbmm_object_offset(struct vm_area_struct *vma, unsigned long address)
{
	return linear_page_index(vma, address) << PAGE_SHIFT;
}

#endif /* _MM_ESTIMATOR_STATE_SHARED_H */
