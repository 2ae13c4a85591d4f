/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_MACHINE_H
#define _MM_ESTIMATOR_STATE_MACHINE_H

#include <linux/mm.h>

/* From one node's free lists or not at all: that is what the estimates assume. */
#define CBMM_GFP	(GFP_TRANSHUGE_LIGHT | __GFP_THISNODE)

static inline bool cbmm_allocator_zeroes(void)
{
	return want_init_on_alloc(CBMM_GFP) || want_init_on_free();
}

/* And is that time spent in the allocation, rather than when the page was freed? */
static inline bool cbmm_zeroed_by_alloc(void)
{
	return want_init_on_alloc(CBMM_GFP) && !want_init_on_free();
}

/* Is the current task taking a long-term pin? */
static inline bool cbmm_pinning(void)
{
	return current->flags & PF_MEMALLOC_PIN;
}

/* memory_failure() can only mark a page that the kernel holds. Leak it: nobody must get it. */
static inline bool cbmm_poisoned(struct folio *folio)
{
	for (int i = 0; IS_ENABLED(CONFIG_MEMORY_FAILURE) && i < HPAGE_PMD_NR; i++)
		if (PageHWPoison(folio_page(folio, i)))
			return true;
	return false;
}

static inline bool cbmm_block_overlaps(struct page *first, unsigned long start_pfn,
				       unsigned long end_pfn)
{
	return page_to_pfn(first) < end_pfn && page_to_pfn(first) + HPAGE_PMD_NR > start_pfn;
}

int cbmm_fault_node(struct vm_area_struct *vma, unsigned long address, int order);
bool cbmm_node_has_free(int node, int order, enum zone_watermarks mark);
unsigned long cbmm_zone_room(struct zone *zone);
void cbmm_zone_refused(struct zone *zone);
bool cbmm_node_is_full(int node);
unsigned long cbmm_node_spare(int node);
u64 cbmm_headroom(struct mm_struct *mm, int node, bool may_reclaim);

#endif /* _MM_ESTIMATOR_STATE_MACHINE_H */
