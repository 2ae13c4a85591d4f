// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the pages of a shared block that nobody has used, and dropping them. A page of
 * zeroes reads as the hole that it was before. The caller keeps the inode from eviction.
 */
#include <linux/pagemap.h>
#include <linux/swap.h>
#include <linux/userfaultfd_k.h>

#include "../estimator_state/zeroes.h"
#include "shared_unused.h"

/* The next from *@index on within its block, with a reference; or NULL. */
static struct folio *next_folio(struct inode *inode, pgoff_t *index, unsigned long block)
{
	pgoff_t last = ((block + 1) << PMD_ORDER) - 1;

	while (*index <= last && xa_find(&inode->i_mapping->i_pages, index, last, XA_PRESENT)) {
		struct folio *folio = filemap_get_folio(inode->i_mapping, *index);

		if (!IS_ERR(folio))
			return folio;
		++*index;
	}
	return NULL;
}

struct folio *cbmm_first_cached(struct inode *inode, unsigned long block)
{
	pgoff_t index = block << PMD_ORDER;

	return next_folio(inode, &index, block);
}

/* Not what fallocate() has promised, or where a hole would be news to a userfaultfd. */
bool cbmm_may_drop_from(struct inode *inode, unsigned long block)
{
	struct address_space *mapping = inode->i_mapping;
	pgoff_t first = block << PMD_ORDER;
	struct vm_area_struct *vma;
	bool watched = false;

	if (first < READ_ONCE(SHMEM_I(inode)->fallocend) || mapping_unevictable(mapping))
		return false;
	i_mmap_lock_read(mapping);
	vma_interval_tree_foreach(vma, &mapping->i_mmap, first, first + HPAGE_PMD_NR - 1)
		watched |= userfaultfd_armed(vma) || (vma->vm_flags & VM_LOCKED);
	i_mmap_unlock_read(mapping);
	return !watched;
}

/* Of every @stride-th page of the block, those that are there and hold only zeroes. */
unsigned int cbmm_shared_zeroes(struct inode *inode, unsigned long block, unsigned int stride)
{
	pgoff_t index = block << PMD_ORDER;
	unsigned int zeroes = 0;
	struct folio *folio;

	while ((folio = next_folio(inode, &index, block))) {
		do {
			zeroes += folio_test_uptodate(folio) &&
				  cbmm_page_is_zero(folio_file_page(folio, index));
			index += stride;
		} while (folio_contains(folio, index));
		folio_put(folio);
	}
	return zeroes;
}

/* While its count is frozen, a page is neither mapped nor pinned, and nobody can find it. */
static bool remove_if_zero(struct address_space *mapping, struct folio *folio)
{
	bool removed = false;

	xa_lock_irq(&mapping->i_pages);
	if (folio_ref_freeze(folio, 2)) {
		removed = cbmm_page_is_zero(&folio->page);
		if (removed)
			__filemap_remove_folio(folio, NULL);
		folio_ref_unfreeze(folio, removed ? 1 : 2);
	}
	xa_unlock_irq(&mapping->i_pages);
	return removed;
}

/* False if the folio was too busy. A split leaves us its first page, and unmaps them all. */
static bool drop_if_zero(struct inode *inode, struct folio *folio, unsigned int *dropped)
{
	bool done = true;

	if (!folio_test_large(folio) && !cbmm_page_is_zero(&folio->page))
		return true;
	if (!folio_trylock(folio))
		return false;
	if (folio->mapping == inode->i_mapping && folio_test_uptodate(folio)) {
		done = !folio_test_large(folio) || !split_folio(folio);
		*dropped += done && remove_if_zero(inode->i_mapping, folio);
	}
	folio_unlock(folio);
	return done;
}

/* Adds the pages that it frees to @dropped. Returns false if some are left for another time. */
bool cbmm_drop_shared_zeroes(struct inode *inode, unsigned long block, unsigned int *dropped)
{
	pgoff_t index = block << PMD_ORDER;
	struct folio *folio;
	bool done = true;

	/* A page that still waits in this CPU's batch could not be split. */
	lru_add_drain();
	while ((folio = next_folio(inode, &index, block))) {
		done &= drop_if_zero(inode, folio, dropped);
		index = max(index + 1, folio_next_index(folio));
		folio_put(folio);
		cond_resched();
	}
	/* The mount, and any quota, have the room again. */
	shmem_uncharge(inode, *dropped);
	return done;
}
