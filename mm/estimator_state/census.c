// SPDX-License-Identifier: GPL-2.0
/* Counting what is mapped in one block. */
#include <linux/hash.h>
#include <linux/swap.h>
#include <linux/swapops.h>

#include "../internal.h"
#include "census.h"

/* Boyer and Moore's vote: it finds the node with a majority, if there is one. */
static void vote(struct cbmm_census *census, unsigned int *lead, int node)
{
	if (!*lead)
		census->majority_node = node;
	*lead += node == census->majority_node ? 1 : -1;
}

/* A folio that is off the LRU has another reference too, but only for a moment. */
static bool pinned(struct folio *folio)
{
	return folio_test_lru(folio) && folio_ref_count(folio) > folio_expected_ref_count(folio);
}

/* Under mmap_lock. False if the block is already huge, or has nothing to collapse. */
bool cbmm_take_census(struct vm_area_struct *vma, unsigned long address,
		      struct cbmm_census *census)
{
	pmd_t *pmd = mm_find_pmd(vma->vm_mm, address);
	unsigned int sample = hash_long(address >> PMD_SHIFT, PMD_ORDER);
	unsigned int i, lead = 0, present = 0;
	spinlock_t *ptl;
	pte_t *table;

	table = pmd ? pte_offset_map_lock(vma->vm_mm, pmd, address, &ptl) : NULL;
	if (!table)
		return false;

	*census = (struct cbmm_census) {};
	for (i = 0; i < PTRS_PER_PTE; i++, address += PAGE_SIZE) {
		pte_t pte = ptep_get(table + i);
		struct folio *folio = pte_present(pte) ? vm_normal_folio(vma, address, pte) : NULL;

		if (folio) {
			if (!present++ || i <= sample)
				census->sampled_node = folio_nid(folio);
			census->freed += folio_lazily_freed(folio, pte);
			census->shared += folio_likely_mapped_shared(folio) || pinned(folio);
			vote(census, &lead, folio_nid(folio));
		} else if (!is_swap_pte(pte)) {
			census->untouched++;
		} else if (non_swap_entry(pte_to_swp_entry(pte))) {
			/* Held by migration or by a device, much as by a pin */
			census->shared++;
		} else {
			census->swapped++;
		}
	}
	pte_unmap_unlock(table, ptl);

	census->untouched += census->freed;
	return present;
}
