// SPDX-License-Identifier: GPL-2.0
/* Shared memory: its faults, and what happens to its objects. */
#include "../estimator_actions/give_back.h"
#include "../estimator_actions/shared_fault.h"
#include "../estimator_actions/shared_unused.h"
#include "../estimator_state/history.h"
#include "../estimator_state/shared.h"
#include "../estimator_state/zeroes.h"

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

void mm_estimator_shmem_full(struct super_block *sb)
{
	if (!cbmm_off())
		cbmm_give_back_shared_room(sb);
}

bool mm_estimator_shmem_unused(struct folio *folio)
{
	struct inode *inode = folio->mapping->host;
	struct mm_estimator_object *object = cbmm_object_of(inode);
	unsigned long block = folio->index >> PMD_ORDER;

	if (cbmm_off() || !object || !xa_load(&object->guesses, block))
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

void mm_estimator_shmem_evict(struct inode *inode)
{
	if (cbmm_object_of(inode))
		cbmm_object_detach(cbmm_object_of(inode));
}
