/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_RESERVATION_H
#define _MM_ESTIMATOR_ACTIONS_RESERVATION_H

#include <linux/mm.h>
#include <linux/mm_fault_trace.h>

#include "../estimator_core.h"

/**
 * struct cbmm_claim - a reservation whose unmapped pages are ours to fill
 * @vma: where they may be mapped; the caller holds its lock, or mmap_lock
 * @block: the address of the huge page, which may begin or end outside @vma
 * @table: the block's page table, which is locked
 * @ptl: its lock
 * @folio: the huge page, which is locked
 * @fresh: it has not been mapped before
 */
struct cbmm_claim {
	struct vm_area_struct *vma;
	unsigned long block;
	pte_t *table;
	spinlock_t *ptl;
	struct folio *folio;
	bool fresh;
};

int cbmm_claim(struct cbmm_claim *claim, struct vm_area_struct *vma, pmd_t *pmd,
	       unsigned long anchor);
int cbmm_claim_fresh(struct cbmm_claim *claim, struct vm_area_struct *vma, pmd_t *pmd,
		     unsigned long address, struct folio *folio);
void cbmm_claim_map(struct cbmm_claim *claim, unsigned int first, unsigned int nr, pte_t entry);
unsigned int cbmm_claim_fill(struct cbmm_claim *claim, unsigned int first, unsigned int end);
void cbmm_claim_end(struct cbmm_claim *claim);

static inline void cbmm_clear_pages(struct page *page, unsigned int nr)
{
	guard(fault_trace_clear)();
	cbmm_zero_run(page, nr);
}

/* As a write fault would map a page of its own. */
static inline pte_t cbmm_written_pte(struct page *page, struct vm_area_struct *vma)
{
	return pte_mkwrite(pte_mkdirty(pte_sw_mkyoung(mk_pte(page, vma->vm_page_prot))), vma);
}

#endif /* _MM_ESTIMATOR_ACTIONS_RESERVATION_H */
