// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the pages of a shared block that nobody has used, and dropping them. A page of
 * zeroes reads as the hole that it was before. The caller keeps the inode from eviction.
 */
#include <linux/pagemap.h>
#include <linux/swap.h>
#include <linux/userfaultfd_k.h>

#include "../estimator_state/shared.h"
#include "../estimator_state/zeroes.h"
#include "../internal.h"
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

/* By fallocate(), in part */
bool cbmm_block_is_promised(struct inode *inode, unsigned long block)
{
	return block << PMD_ORDER < READ_ONCE(SHMEM_I(inode)->fallocend);
}

/* Under the page's lock: fallocate() and write() say that it stays before they unlock it. */
static bool still_guessed(struct inode *inode, unsigned long block)
{
	return !cbmm_block_is_promised(inode, block) && cbmm_block_is_guess(inode, block);
}

/* Not what fallocate() has promised or is locked, nor where a hole would be news to userfaultfd. */
bool cbmm_may_drop_from(struct inode *inode, unsigned long block)
{
	return !cbmm_block_is_promised(inode, block) && !mapping_unevictable(inode->i_mapping) &&
	       !(cbmm_mappers_flags(inode, block) & (__VM_UFFD_FLAGS | VM_LOCKED));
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

/* False if it is held. While its count is frozen, nobody can find it or write to it. */
static bool remove_if_zero(struct folio *folio, unsigned int *dropped)
{
	struct address_space *mapping = folio->mapping;
	bool frozen, zero;

	if (!cbmm_page_is_zero(&folio->page))
		return true;
	if (folio_mapped(folio))
		unmap_mapping_folio(folio);
	xa_lock_irq(&mapping->i_pages);
	frozen = folio_ref_freeze(folio, 2);
	if (frozen) {
		zero = cbmm_page_is_zero(&folio->page);
		if (zero)
			__filemap_remove_folio(folio, NULL);
		folio_ref_unfreeze(folio, zero ? 1 : 2);
		*dropped += zero;
	}
	xa_unlock_irq(&mapping->i_pages);
	return frozen;
}

/* False if the folio was too busy. A split leaves us its first page. */
static bool drop_if_zero(struct inode *inode, struct folio *folio, unsigned int *dropped)
{
	bool done = true;

	if (!folio_test_uptodate(folio) ||
	    (!folio_test_large(folio) && !cbmm_page_is_zero(&folio->page)))
		return true;
	if (!folio_trylock(folio))
		return false;
	if (folio->mapping == inode->i_mapping && still_guessed(inode, folio->index >> PMD_ORDER))
		done = (!folio_test_large(folio) || !split_folio(folio)) &&
		       remove_if_zero(folio, dropped);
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
