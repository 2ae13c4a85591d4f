// SPDX-License-Identifier: GPL-2.0
/*
 * Writing to a large folio that a fork once shared, and that PTEs map.
 *
 * Core mm reuses a base page whose other owners have gone, but copies out of a large
 * folio, and keeps the old page too. A process that grows by steps has most of its
 * memory in those, so it would swell after every snapshot. Count the folio's PTEs in
 * the locked table: if they are all of its references, its pages are ours alone.
 */
#include "reuse.h"

static bool maps(pte_t *pte, unsigned long pfn)
{
	pte_t entry = ptep_get(pte);

	return pte_present(entry) && pte_pfn(entry) == pfn;
}

/* Under the PTE lock of a write fault on @folio. If it can, marks all of its pages exclusive. */
void cbmm_reuse(struct vm_fault *vmf, struct folio *folio)
{
	/* Pages are numbered from the one that faulted. */
	long index = pte_index(vmf->address), page = folio_page_idx(folio, vmf->page);
	long first = -min(index, page), mapped = 0, i;
	long end = min(PTRS_PER_PTE - index, folio_nr_pages(folio) - page);
	unsigned long pfn = page_to_pfn(vmf->page);

	if (!folio_test_large(folio) || !folio_test_anon(folio) || PageAnonExclusive(vmf->page) ||
	    folio_ref_count(folio) > end - first || folio_likely_mapped_shared(folio))
		return;
	for (i = first; i < end; i++)
		mapped += maps(vmf->pte + i, pfn + i);
	if (mapped != folio_ref_count(folio))
		return;
	for (i = first; i < end; i++)
		if (maps(vmf->pte + i, pfn + i))
			SetPageAnonExclusive(folio_page(folio, page + i));
}
