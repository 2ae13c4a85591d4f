// SPDX-License-Identifier: GPL-2.0
/* Counting what is mapped in one block. */
#include <linux/hash.h>
#include <linux/memcontrol.h>
#include <linux/swap.h>

#include "../estimator_core.h"
#include "../estimator_models/usage.h"
#include "census.h"
#include "shared.h"

/* Boyer and Moore's vote: it finds the node with a majority, if there is one. */
static void vote(struct cbmm_census *census, int *lead, int node, int pages)
{
	*lead += node == census->majority_node ? pages : -pages;
	if (*lead < 0) {
		census->majority_node = node;
		*lead = -*lead;
	}
}

static bool lies_in_place(struct folio *folio, pte_t pte, unsigned int index)
{
	return folio_order(folio) == PMD_ORDER && folio_test_swapbacked(folio) &&
	       !folio_test_swapcache(folio) && pte_pfn(pte) == folio_pfn(folio) + index;
}

/* A folio that is off the LRU has another reference too, but only for a moment. */
static bool pinned(struct folio *folio)
{
	return folio_test_lru(folio) && folio_ref_count(folio) > folio_expected_ref_count(folio);
}

/* Under RCU, with a reference. The first folio's cgroup is the block's @owner. */
static void count_shared_folio(struct cbmm_census *census, struct folio *folio,
			       struct mem_cgroup **owner)
{
	unsigned int nr = folio_nr_pages(folio);

	if (!*owner)
		*owner = folio_memcg(folio);
	if (folio_test_lru(folio) && folio_ref_count(folio) > folio_expected_ref_count(folio) + 1)
		census->pinned += nr;
	else if (folio_memcg(folio) != *owner)
		census->shared += nr;
}

/*
 * The pages are the object's, whether this process maps them or not. Under mmap_lock.
 * False if it has no page table for the block: it maps a huge page there, or nothing.
 */
static bool take_shared_census(struct vm_area_struct *vma, unsigned long address,
			       struct cbmm_census *census)
{
	pgoff_t first = linear_page_index(vma, address);
	pgoff_t sample = first + hash_long(first, PMD_ORDER);
	XA_STATE(xas, &vma->vm_file->f_mapping->i_pages, first);
	struct mem_cgroup *owner = NULL;
	unsigned int present = 0;
	struct folio *folio;

	if (!cbmm_has_page_table(vma->vm_mm, address) || !cbmm_object_has_block(vma, address))
		return false;
	*census = (struct cbmm_census) {};
	guard(rcu)();
	xas_for_each(&xas, folio, first + HPAGE_PMD_NR - 1) {
		if (xas_retry(&xas, folio))
			continue;
		if (xa_is_value(folio)) {
			census->swapped += 1 << xas_get_order(&xas);
			continue;
		}
		/* One that is frozen is being split or moved, which holds it as a pin would. */
		if (!folio_try_get(folio)) {
			census->shared++;
			present++;
			continue;
		}
		if (folio == xas_reload(&xas)) {
			if (!present || xas.xa_index <= sample)
				census->sampled_node = folio_nid(folio);
			present += folio_nr_pages(folio);
			if (folio_order(folio) == PMD_ORDER)
				census->in_place = HPAGE_PMD_NR;
			else
				count_shared_folio(census, folio, &owner);
		}
		folio_put(folio);
	}
	census->majority_node = census->sampled_node;
	census->untouched = HPAGE_PMD_NR - min(present + census->swapped, HPAGE_PMD_NR);
	census->freed = cbmm_was_punched(file_inode(vma->vm_file)) ? census->untouched : 0;
	census->shared += census->pinned;
	census->foreign = owner && owner != mem_cgroup_from_task(rcu_dereference(vma->vm_mm->owner));
	return present;
}

/* Under mmap_lock. False if the block is already huge, or has nothing to collapse. */
bool cbmm_take_census(struct vm_area_struct *vma, unsigned long address,
		      struct cbmm_census *census)
{
	pmd_t *pmd = mm_find_pmd(vma->vm_mm, address);
	unsigned int sample = hash_long(address >> PMD_SHIFT, PMD_ORDER);
	unsigned int i, nr, present = 0;
	struct folio *huge = NULL;
	spinlock_t *ptl;
	pte_t *table;
	int lead = 0;

	if (cbmm_is_shared(vma))
		return take_shared_census(vma, address, census);
	table = pmd ? pte_offset_map_lock(vma->vm_mm, pmd, address, &ptl) : NULL;
	if (!table)
		return false;

	*census = (struct cbmm_census) {};
	for (i = 0; i < PTRS_PER_PTE; i += nr, address += nr * PAGE_SIZE) {
		pte_t pte = ptep_get(table + i);
		struct folio *folio = pte_present(pte) ? vm_normal_folio(vma, address, pte) : NULL;

		nr = 1;
		if (folio) {
			if (folio_test_large(folio) && folio_test_swapbacked(folio))
				nr = cbmm_pte_batch(folio, address, table + i, pte, PTRS_PER_PTE - i);
			if (!present++ || i <= sample)
				census->sampled_node = folio_nid(folio);
			census->freed += folio_lazily_freed(folio, pte);
			if (folio_likely_mapped_shared(folio))
				census->shared += nr;
			else if (pinned(folio))
				census->pinned += nr;
			vote(census, &lead, folio_nid(folio), nr);
			if (lies_in_place(folio, pte, i) && (!huge || huge == folio)) {
				huge = folio;
				census->in_place += nr;
			}
		} else if (pte_none(pte) || pte_present(pte)) {
			census->untouched++;
		} else if (!cbmm_pte_in_swap(pte)) {
			/* Held by migration or by a device, much as by a pin */
			census->shared++;
		} else {
			census->swapped++;
		}
	}
	if (huge && folio_mapcount(huge) != census->in_place)
		census->in_place = 0;
	pte_unmap_unlock(table, ptl);

	census->untouched += census->freed;
	census->shared += census->pinned;
	return present;
}

/*
 * A census of a few pages, under mmap_lock, which takes the block for full. False unless
 * most of them are there, and none lies in a huge page.
 */
bool cbmm_glance(struct vm_area_struct *vma, unsigned long address, struct cbmm_census *census)
{
	pmd_t *pmd = mm_find_pmd(vma->vm_mm, address);
	unsigned int present = 0;
	bool in_place = false;
	spinlock_t *ptl;
	pte_t *table;

	table = pmd ? pte_offset_map_lock(vma->vm_mm, pmd, address, &ptl) : NULL;
	if (!table)
		return false;
	*census = (struct cbmm_census) {};
	for (unsigned int sample = 0; sample < CBMM_SAMPLES; sample++) {
		unsigned int i = cbmm_sample_index(sample, 0, PTRS_PER_PTE);
		pte_t pte = ptep_get(table + i);
		struct folio *folio = pte_present(pte) ?
				      vm_normal_folio(vma, address + i * PAGE_SIZE, pte) : NULL;

		if (!folio)
			continue;
		present++;
		in_place |= folio_order(folio) == PMD_ORDER;
		census->majority_node = folio_nid(folio);
		census->sampled_node = folio_nid(folio);
	}
	pte_unmap_unlock(table, ptl);
	return !in_place && present >= CBMM_SAMPLES - CBMM_SAMPLES / 4;
}
