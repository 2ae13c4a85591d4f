// SPDX-License-Identifier: GPL-2.0
/* Shared memory: its faults, and what happens to its objects. */
#include "../estimator_actions/give_back.h"
#include "../estimator_actions/shared_fault.h"
#include "../estimator_actions/shared_unused.h"
#include "../estimator_state/history.h"
#include "../estimator_state/shared.h"
#include "../estimator_state/zeroes.h"
#include "shmem.h"

bool __mm_estimator_decides_shmem(struct vm_area_struct *vma)
{
	return cbmm_has_shared_rows(vma) && cbmm_decides(cbmm_of(vma->vm_mm));
}

unsigned long __mm_estimator_shmem_flags(struct vm_area_struct *vma)
{
	return cbmm_has_shared_rows(vma) && cbmm_governs(cbmm_of(vma->vm_mm)) ? VM_HUGEPAGE : 0;
}

struct folio *__mm_estimator_shmem_fault(struct vm_fault *vmf, unsigned long *orders)
{
	struct mm_estimator *est = cbmm_of(vmf->vma->vm_mm);

	if (!__mm_estimator_decides_shmem(vmf->vma))
		return NULL;
	if (cbmm_governs(est))
		*orders = 0;
	return cbmm_shared_fault(est, vmf);
}

/* Strict overcommit refuses with ENOSPC too, on a mount that has no size. */
void mm_estimator_shmem_full(struct inode *inode, int err)
{
	if (!cbmm_off() && (err == -EDQUOT || cbmm_mount_room(inode) != CBMM_NO_LIMIT))
		cbmm_give_back_shared_room(inode, err == -EDQUOT);
}

/* Zeroes that were written have their room in the mount, and must keep it. */
void mm_estimator_shmem_written(struct folio *folio, loff_t offset, size_t len)
{
	struct inode *inode = folio->mapping->host;
	unsigned long block = offset >> PMD_SHIFT;

	if (!cbmm_block_is_guess(inode, block))
		return;
	for (pgoff_t index = PFN_DOWN(offset); index < PFN_UP(offset + len); index++)
		if (cbmm_page_is_zero(folio_file_page(folio, index)))
			return cbmm_object_settle(cbmm_object_of(inode), block, block + 1);
}

/* Under mmap_lock. True if the range has shared memory that is governed. */
bool cbmm_shmem_asked_for(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	VMA_ITERATOR(vmi, mm, start);
	struct vm_area_struct *vma;
	bool found = false;

	for_each_vma_range(vmi, vma, end) {
		unsigned long first = cbmm_object_offset(vma, max(start, vma->vm_start));
		unsigned long after = cbmm_object_offset(vma, min(end, vma->vm_end));
		struct mm_estimator_object *object;

		if (!__mm_estimator_shmem_flags(vma))
			continue;
		found = true;
		object = cbmm_object_of(file_inode(vma->vm_file));
		/* Whoever may only read has no say in what the object keeps. */
		if (object && (vma->vm_flags & VM_WRITE))
			cbmm_object_settle(object, DIV_ROUND_UP(first, PMD_SIZE), after >> PMD_SHIFT);
	}
	return found;
}

bool mm_estimator_shmem_unused(struct folio *folio)
{
	struct inode *inode = folio->mapping->host;
	unsigned long block = folio->index >> PMD_ORDER;

	if (cbmm_off() || !cbmm_block_is_guess(inode, block))
		return false;
	for (long i = 0; folio_test_uptodate(folio) && i < folio_nr_pages(folio); i++)
		if (cbmm_page_is_zero(folio_page(folio, i)))
			return cbmm_may_drop_from(inode, block);
	return false;
}

void mm_estimator_shmem_punch(struct inode *inode, loff_t offset, loff_t len)
{
	struct mm_estimator_object *object = cbmm_object_of(inode);

	WRITE_ONCE(SHMEM_I(inode)->punched, true);
	if (object)
		cbmm_history_disturbed(&object->history, offset, offset + len);
}

void mm_estimator_shmem_truncated(struct inode *inode, loff_t start, loff_t last)
{
	struct mm_estimator_object *object = cbmm_object_of(inode);

	if (object)
		cbmm_object_settle(object, DIV_ROUND_UP((u64)start, PMD_SIZE),
				   last == -1 ? ULONG_MAX : ((u64)last + 1) >> PMD_SHIFT);
}

void mm_estimator_shmem_evict(struct inode *inode)
{
	if (cbmm_object_of(inode))
		cbmm_object_detach(cbmm_object_of(inode));
}
