/* SPDX-License-Identifier: GPL-2.0 */
/* What a mapping allows, whatever it is worth. */
#ifndef _MM_ESTIMATOR_STATE_VMA_H
#define _MM_ESTIMATOR_STATE_VMA_H

#include <linux/mm.h>
#include <linux/userfaultfd_k.h>

#include "../estimator_core.h"

#define CBMM_SMALL_ORDERS	(THP_ORDERS_ALL_ANON & ~BIT(PMD_ORDER))

/*
 * Pages that nobody asked for are of no use where they cannot be written, would
 * hide faults from userfaultfd, and could not be given back once locked or tagged.
 */
static inline bool cbmm_may_speculate(struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_WRITE | VM_LOCKONFAULT | VM_DROPPABLE | VM_MTE)) == VM_WRITE &&
	       !userfaultfd_armed(vma);
}

/* Core mm does not keep a huge page locked while it is mapped in part, or remapped. */
static inline bool cbmm_may_guess(struct vm_area_struct *vma)
{
	return cbmm_may_speculate(vma) && !(vma->vm_flags & VM_LOCKED);
}

/* With each piece, arm64 would sync the instruction cache for all of the huge page. */
static inline bool cbmm_may_grow(struct vm_area_struct *vma)
{
	return cbmm_may_guess(vma) && !(vma->vm_flags & VM_EXEC);
}

/* Of @orders, those that sysfs and the vetoes would allow a fault if @vma had @as_if too. */
static inline unsigned long cbmm_allowed_orders(struct vm_area_struct *vma, unsigned long as_if,
						unsigned long orders)
{
	return cbmm_fault_orders(vma, vma->vm_flags | as_if, orders);
}

/* Asked as a fault would ask, so that a VMA that is still untouched counts. */
static inline bool cbmm_promotable(struct vm_area_struct *vma)
{
	return vma_is_anonymous(vma) && cbmm_allowed_orders(vma, VM_HUGEPAGE, BIT(PMD_ORDER));
}

#endif /* _MM_ESTIMATOR_STATE_VMA_H */
