// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the pages that a process holds and does not use, and dropping them.
 *
 * A page that holds only zeroes can be replaced by the shared zero page, without
 * swap and whoever wrote them. So nothing is marked at allocation: we look. That
 * covers large pages of every size and eager base pages alike, and holds across
 * migration, mremap and fork.
 */
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/sched/signal.h>
#include <linux/swap.h>

#include "../estimator_core.h"
#include "../estimator_state/zeroes.h"
#include "unused.h"

/* A page table may have 8,192 entries, and its lock is held while pages are read. */
#define MAX_STEP	(512 * PAGE_SIZE)

/*
 * Lock the page tables of the next VMA from *@address against being freed, the way
 * that rmap does, and return it; or return NULL with *@address moved on.
 * mmap_lock is no use: the task that needs memory may hold it for writing, as
 * fork() does while it allocates page tables.
 *
 * As rmap does, this relies on free_pgtables() unlinking a VMA first, which clears
 * its anon_vma, and on mremap() taking the rmap locks to move whole tables.
 */
static struct vm_area_struct *lock_next_anon_vma(struct mm_struct *mm, unsigned long *address)
{
	unsigned long next = *address;
	struct vm_area_struct *vma;
	struct anon_vma_chain *avc;
	struct anon_vma *anon_vma;
	pgoff_t pgoff;

	scoped_guard(rcu) {
		vma = mt_find(&mm->mm_mt, &next, ULONG_MAX);
		anon_vma = vma && vma_is_anonymous(vma) ? READ_ONCE(vma->anon_vma) : NULL;
		if (!anon_vma || !atomic_inc_not_zero(&anon_vma->refcount)) {
			*address = vma ? next : ULONG_MAX;
			return NULL;
		}
		/* As in folio_get_anon_vma(): it may have been freed and reused. */
		if (READ_ONCE(vma->anon_vma) != anon_vma)
			vma = NULL;
		else
			pgoff = cbmm_racy_anon_pgoff(vma);
	}

	if (vma) {
		/* @vma may be gone by now, or be another. It will do if it is in this tree. */
		anon_vma_lock_read(anon_vma);
		anon_vma_interval_tree_foreach(avc, &anon_vma->rb_root, pgoff, pgoff)
			if (avc->vma == vma && vma->vm_mm == mm && vma->anon_vma == anon_vma &&
			    vma_is_anonymous(vma))
				return vma;
		anon_vma_unlock_read(anon_vma);
	}
	put_anon_vma(anon_vma);
	*address = next;
	return NULL;
}

static void unlock_vma(struct vm_area_struct *vma)
{
	struct anon_vma *anon_vma = vma->anon_vma;

	anon_vma_unlock_read(anon_vma);
	put_anon_vma(anon_vma);
}

static struct folio *get_huge_folio(struct vm_area_struct *vma, pmd_t *pmd, unsigned long address)
{
	spinlock_t *ptl = pmd_lock(vma->vm_mm, pmd);
	pmd_t entry = pmdp_get(pmd);
	struct folio *folio = NULL;

	if (pmd_present(entry) && pmd_trans_huge(entry))
		folio = vm_normal_folio_pmd(vma, address, entry);
	if (folio)
		folio_get(folio);
	spin_unlock(ptl);
	return folio;
}

/* The next folio of interest within one block. */
static struct folio *get_next_folio(struct cbmm_walk *walk, struct vm_area_struct *vma)
{
	unsigned long at = walk->address, limit = min(walk->end, vma->vm_end);
	unsigned long end = pmd_addr_end(at, limit);
	pmd_t *pmd = mm_find_pmd(walk->mm, at);
	struct folio *found = NULL;
	pte_t *first, *pte;
	spinlock_t *ptl;

	walk->address = pmd ? end : pud_addr_end(at, limit);
	if (!pmd)
		return NULL;
	first = pte_offset_map_lock(walk->mm, pmd, at, &ptl);
	if (!first) {
		walk->folio_address = at & PMD_MASK;
		return get_huge_folio(vma, pmd, walk->folio_address);
	}

	end = min(end, at + MAX_STEP);
	walk->address = end;
	for (pte = first; at < end && !found; pte++, at += PAGE_SIZE) {
		pte_t entry = ptep_get(pte);
		struct page *page = pte_present(entry) ? vm_normal_page(vma, at, entry) : NULL;
		struct folio *folio = page ? page_folio(page) : NULL;

		if (!folio || folio == walk->gapped ||
		    !(folio_test_large(folio) || (walk->base_pages && cbmm_page_is_zero(page))))
			continue;
		folio_get(folio);
		found = folio;
		walk->folio_address = at - (folio_page_idx(folio, page) << PAGE_SHIFT);
		if (folio_order(folio) == PMD_ORDER && cbmm_unmapped_pages(folio)) {
			walk->gapped = folio;
			walk->address = at + PAGE_SIZE;
		} else {
			walk->address = min(pmd_addr_end(at, limit),
					    walk->folio_address + folio_size(folio));
		}
	}
	pte_unmap_unlock(first, ptl);
	return found;
}

/*
 * Go on by at most one block. Returns, with a reference, any anonymous folio found.
 * Locked memory is passed over.
 */
struct folio *cbmm_walk_step(struct cbmm_walk *walk)
{
	struct vm_area_struct *vma = lock_next_anon_vma(walk->mm, &walk->address);
	struct folio *folio = NULL;

	if (!vma)
		return NULL;
	walk->address = max(walk->address, vma->vm_start);
	if (walk->address < min(walk->end, vma->vm_end) && !(vma->vm_flags & VM_LOCKED))
		folio = get_next_folio(walk, vma);
	else
		walk->address = max(walk->address, vma->vm_end);
	unlock_vma(vma);

	if (folio && (!folio_test_anon(folio) || folio_test_ksm(folio) ||
		      folio_is_zone_device(folio))) {
		folio_put(folio);
		return NULL;
	}
	return folio;
}

/* The pages of a large folio that nobody maps. */
long cbmm_unmapped_pages(struct folio *folio)
{
	if (folio_entire_mapcount(folio))
		return 0;
	return folio_nr_pages(folio) - folio_nr_pages_mapped(folio);
}

static long count_unused(struct folio *folio, long first, long end, bool unmapped_too)
{
	bool partly_mapped = folio_test_large(folio) && cbmm_unmapped_pages(folio);
	long i, unused = 0;

	for (i = first; i < end; i++) {
		struct page *page = folio_page(folio, i);

		if (partly_mapped && atomic_read(&page->_mapcount) < 0)
			unused += unmapped_too;
		else
			unused += cbmm_page_is_zero(page);
	}
	return unused;
}

/* Of the pages from @first up to @end, those that nobody maps or that hold only zeroes. */
long cbmm_unused_pages(struct folio *folio, long first, long end)
{
	return count_unused(folio, first, end, true);
}

/* And only those that are mapped. */
long cbmm_zero_pages(struct folio *folio, long first, long end)
{
	return count_unused(folio, first, end, false);
}

/* What split_folio() does to each of its pages, for a folio that is already one page. */
bool cbmm_remap_to_zero_page(struct folio *folio)
{
	struct anon_vma *anon_vma = folio_get_anon_vma(folio);
	bool only_ours;

	if (!anon_vma)
		return false;
	try_to_migrate(folio, TTU_SYNC);
	only_ours = !folio_mapped(folio) && folio_ref_count(folio) == 1;
	/* This looks at the contents again, now that nobody can write. */
	remove_migration_ptes(folio, folio, only_ours ? RMP_USE_SHARED_ZEROPAGE : 0);
	put_anon_vma(anon_vma);
	return !folio_mapped(folio);
}

/* Free the unused pages of a folio. Returns false if it was too busy. */
bool cbmm_drop_unused(struct folio *folio)
{
	bool done;

	if (!folio_trylock(folio))
		return false;
	done = folio_test_large(folio) ? !split_folio(folio) : cbmm_remap_to_zero_page(folio);
	folio_unlock(folio);
	return done;
}

/*
 * Split the large folios in a range: all, or those that are @wanted, given which of
 * their pages the range covers. The caller may hold mmap_lock.
 */
void cbmm_split_range(struct mm_struct *mm, unsigned long start, unsigned long end,
		      bool (*wanted)(struct folio *folio, long first, long end))
{
	struct cbmm_walk walk = { .mm = mm, .address = start, .end = end };

	for (; walk.address < end && !fatal_signal_pending(current); cond_resched()) {
		struct folio *folio = cbmm_walk_step(&walk);
		long first, after;

		if (!folio)
			continue;
		first = max_t(long, start - walk.folio_address, 0) >> PAGE_SHIFT;
		after = min(end - walk.folio_address, folio_size(folio)) >> PAGE_SHIFT;
		if (!folio_maybe_dma_pinned(folio) && (!wanted || wanted(folio, first, after)) &&
		    !folio_lock_killable(folio)) {
			if (folio_test_large(folio))
				split_folio(folio);
			folio_unlock(folio);
		}
		folio_put(folio);
	}
}
