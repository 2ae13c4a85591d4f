/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_UNUSED_H
#define _MM_ESTIMATOR_ACTIONS_UNUSED_H

#include <linux/mm.h>

/**
 * struct cbmm_walk - a way through the anonymous memory of a process
 * @mm: the address space, of which the caller holds a user
 * @address: where to go on; the walk is over once this reaches @end
 * @end: where to stop
 * @base_pages: find base pages of zeroes too, and not only large folios
 * @folio_address: where the folio that was found would begin, if wholly mapped
 * @gapped: the latest huge page found with gaps, where other folios may be; only compared
 */
struct cbmm_walk {
	struct mm_struct *mm;
	unsigned long address;
	unsigned long end;
	bool base_pages;
	unsigned long folio_address;
	const struct folio *gapped;
};

struct folio *cbmm_walk_step(struct cbmm_walk *walk);
long cbmm_unmapped_pages(struct folio *folio);
long cbmm_unused_pages(struct folio *folio, long first, long end);
long cbmm_zero_pages(struct folio *folio, long first, long end);
bool cbmm_remap_to_zero_page(struct folio *folio);
bool cbmm_drop_unused(struct folio *folio);
void cbmm_split_range(struct mm_struct *mm, unsigned long start, unsigned long end,
		      bool (*wanted)(struct folio *folio, long first, long end));

#endif /* _MM_ESTIMATOR_ACTIONS_UNUSED_H */
