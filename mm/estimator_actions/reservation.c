// SPDX-License-Identifier: GPL-2.0
/*
 * A reservation is a huge page that is partly mapped, by PTEs, each page at its own
 * place in the block. Core mm knows that state: reclaim, migration and the shrinker
 * split such a page and free the rest. So we keep no reference, and find it again
 * through one of its PTEs.
 *
 * Its unmapped pages hold anything: what the last owner left, what this process
 * freed, or what is still in use elsewhere. Two rules keep them out of sight:
 *
 * - A page is written, all of it, just before it is mapped.
 * - Only while every reference to the folio is a PTE of the table that we have
 *   locked. That rules out another mapping, a pin, I/O, the swap cache, and a page
 *   that was unmapped but may still be in a TLB. The folio's lock keeps it so.
 */
#include <linux/oom.h>
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/swap.h>

#include "../estimator_core.h"
#include "reservation.h"

/*
 * Are @nr entries of the table, from @i on, the folio's, each at its own place? Every
 * step asks this, so an entry that is as a step left it takes one comparison.
 */
static bool table_maps(const struct cbmm_claim *claim, int i, int nr)
{
	pte_t first = cbmm_written_pte(&claim->folio->page, claim->vma);
	pteval_t stride = pte_val(pte_next_pfn(first)) - pte_val(first);
	pteval_t usual = pte_val(first) + i * stride;
	unsigned long pfn = folio_pfn(claim->folio);
	pte_t *table = claim->table;
	int goal = i + nr, batch;

	for (; i < goal; i += batch, usual += batch * stride) {
		pte_t pte = ptep_get(table + i);

		batch = pte_batch_hint(table + i, pte);
		if (likely(pte_val(pte) == usual) ||
		    (!pte_none(pte) && pte_present(pte) && pte_pfn(pte) == pfn + i))
			continue;
		goal += batch;
		if (goal > PTRS_PER_PTE)
			return false;
	}
	return true;
}

/* A run downwards has filled only the end of the table, so look there first. */
static bool only_table_holds(const struct cbmm_claim *claim)
{
	int refs = folio_ref_count(claim->folio);

	if (refs != folio_mapcount(claim->folio) || refs > PTRS_PER_PTE)
		return false;
	return (pte_none(ptep_get(claim->table)) && table_maps(claim, PTRS_PER_PTE - refs, refs)) ||
	       table_maps(claim, 0, refs);
}

static int lock_table(struct cbmm_claim *claim, struct vm_area_struct *vma, pmd_t *pmd,
		      unsigned long address)
{
	*claim = (struct cbmm_claim) { .vma = vma, .block = address & PMD_MASK };
	claim->table = pte_offset_map_lock(vma->vm_mm, pmd, claim->block, &claim->ptl);
	if (!claim->table)
		return -ENOENT;
	if (!check_stable_address_space(vma->vm_mm))
		return 0;
	pte_unmap_unlock(claim->table, claim->ptl);
	return -EBUSY;
}

/* Being mapped in the VMA, at its index, it can be found there by rmap. */
static struct folio *reservation_at(const struct cbmm_claim *claim, unsigned long anchor)
{
	unsigned long index = pte_index(anchor);
	pte_t pte = ptep_get(claim->table + index);
	struct folio *folio;

	if (!range_in_vma(claim->vma, anchor, anchor + PAGE_SIZE) || !pte_present(pte))
		return NULL;
	folio = vm_normal_folio(claim->vma, anchor, pte);
	if (!folio || !folio_test_anon(folio) || folio_order(folio) != PMD_ORDER ||
	    folio_is_zone_device(folio) || pte_pfn(pte) != folio_pfn(folio) + index)
		return NULL;
	return folio->index + index == cbmm_anon_index(claim->vma, anchor) ? folio : NULL;
}

/* Claim the reservation that is mapped at @anchor: -ENOENT if there is none, or -EBUSY. */
int cbmm_claim(struct cbmm_claim *claim, struct vm_area_struct *vma, pmd_t *pmd,
	       unsigned long anchor)
{
	int err = lock_table(claim, vma, pmd, anchor);
	struct folio *folio;

	if (err)
		return err;
	folio = reservation_at(claim, anchor);
	claim->folio = folio;
	if (folio && !folio_likely_mapped_shared(folio) && folio_trylock(folio)) {
		if (folio_test_swapbacked(folio) && !folio_test_has_hwpoisoned(folio) &&
		    only_table_holds(claim))
			return 0;
		folio_unlock(folio);
	}
	pte_unmap_unlock(claim->table, claim->ptl);
	return folio ? -EBUSY : -ENOENT;
}

/* Make a charged huge page the reservation for the block of @address. It consumes @folio. */
int cbmm_claim_fresh(struct cbmm_claim *claim, struct vm_area_struct *vma, pmd_t *pmd,
		     unsigned long address, struct folio *folio)
{
	pgoff_t index = cbmm_anon_index(vma, address);
	/* mremap() can leave a VMA with an offset too low for the block to begin before it. */
	int err = index < pte_index(address) ? -ENOENT : lock_table(claim, vma, pmd, address);

	if (err) {
		folio_put(folio);
		return err;
	}
	__folio_set_locked(folio);
	__folio_mark_uptodate(folio);
	folio_set_new_anon_rmap(folio, vma, index - pte_index(address));
	claim->folio = folio;
	claim->fresh = true;
	return 0;
}

/* Map pages that have just been written, at places that are empty. @entry is the first's. */
void cbmm_claim_map(struct cbmm_claim *claim, unsigned int first, unsigned int nr, pte_t entry)
{
	unsigned long address = claim->block + first * PAGE_SIZE;
	struct vm_area_struct *vma = claim->vma;

	folio_ref_add(claim->folio, nr);
	folio_add_anon_rmap_ptes(claim->folio, folio_page(claim->folio, first), nr, vma, address,
				 RMAP_EXCLUSIVE);
	/* The mapping may have been executable since the last piece, and may be again. */
	flush_dcache_folio(claim->folio);
	/* As in __folio_mark_uptodate(): the contents are seen before the PTEs. */
	smp_wmb();
	set_ptes(vma->vm_mm, address, claim->table + first, entry, nr);
	update_mmu_cache_range(NULL, vma, address, claim->table + first, nr);
}

/* Map zeroes at each empty place from @first up to @end, within the VMA. Returns how many. */
unsigned int cbmm_claim_fill(struct cbmm_claim *claim, unsigned int first, unsigned int end)
{
	struct vm_area_struct *vma = claim->vma;
	unsigned int i, filled = 0;
	pte_t *table = claim->table;

	if (vma->vm_start > claim->block)
		first = max_t(unsigned int, first, pte_index(vma->vm_start));
	end = min_t(unsigned long, end, (vma->vm_end - claim->block) >> PAGE_SHIFT);

	for (; first < end; first = i + 1) {
		struct page *page = folio_page(claim->folio, first);

		for (i = first; i < end && pte_none(ptep_get(table + i)); i++)
			continue;
		if (i == first)
			continue;
		cbmm_clear_pages(page, i - first);
		cbmm_claim_map(claim, first, i - first, cbmm_written_pte(page, vma));
		filled += i - first;
	}
	add_mm_counter(vma->vm_mm, MM_ANONPAGES, filled);
	return filled;
}

void cbmm_claim_end(struct cbmm_claim *claim)
{
	struct folio *folio = claim->folio;

	if (claim->fresh && folio_mapped(folio)) {
		/* Before reclaim can see it: only so is it split rather than swapped out whole. */
		deferred_split_folio(folio, true);
		folio_add_lru_vma(folio, claim->vma);
	}
	folio_unlock(folio);
	pte_unmap_unlock(claim->table, claim->ptl);
	if (claim->fresh)
		folio_put(folio);
}
