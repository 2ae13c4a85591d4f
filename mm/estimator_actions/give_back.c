// SPDX-License-Identifier: GPL-2.0
/*
 * Giving back, under pressure, what a profile added and the process never used.
 *
 * A page that holds only zeroes can be replaced by the shared zero page, without
 * swap and whoever wrote them. So nothing is marked at allocation: we look through
 * the memory of the processes that have been given pages on speculation. That
 * covers large pages of every size and eager base pages alike, and holds across
 * migration, mremap and fork.
 *
 * Reclaim calls this directly, since a shrinker runs only after the LRU lists
 * have been raided, and is not told how desperate reclaim has become.
 */
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/swap.h>

#include "../internal.h"
#include "actions.h"

/* From here on reclaim is struggling; at the last priorities, an OOM kill is next. */
#define HIGH_PRIORITY		(DEF_PRIORITY - 3)
#define LAST_PRIORITY		1
/* Until the last, keep the large pages that are nine tenths used, and bound the search. */
#define TOLERATED_SHARE		10
#define HIGH_PRESSURE_STEPS	1024

static void set_flag(struct mm_estimator *est, int flag)
{
	if (!test_bit(flag, &est->flags))
		set_bit(flag, &est->flags);
}

/* The process is being given pages that it has not touched. */
void cbmm_speculate(struct mm_estimator *est, bool base_pages)
{
	if (base_pages)
		set_flag(est, CBMM_POPULATED);
	set_flag(est, CBMM_SPECULATED);
	set_flag(est, CBMM_UNCHECKED + CBMM_PRESSURE_HIGH);
	set_flag(est, CBMM_UNCHECKED + CBMM_PRESSURE_LAST);
}

static bool is_zero(struct page *page)
{
	return !PageHWPoison(page) && pages_identical(page, ZERO_PAGE(0));
}

/*
 * Lock the page tables of the next VMA from *@address against being freed, the way
 * that rmap does, and return it; or return NULL with *@address moved on, to 0 at
 * the end. mmap_lock is no use: the task that needs memory may hold it for
 * writing, as fork() does while it allocates page tables.
 */
static struct vm_area_struct *lock_next_vma(struct mm_struct *mm, unsigned long *address)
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
			*address = vma ? next : 0;
			return NULL;
		}
		/* As in folio_get_anon_vma(): it may have been freed and reused. */
		if (READ_ONCE(vma->anon_vma) != anon_vma)
			vma = NULL;
		else
			pgoff = data_race(vma->vm_pgoff);
	}

	if (vma) {
		/* @vma may be gone by now. It is not if it is still in this tree. */
		anon_vma_lock_read(anon_vma);
		anon_vma_interval_tree_foreach(avc, &anon_vma->rb_root, pgoff, pgoff)
			if (avc->vma == vma && vma->vm_mm == mm && vma->anon_vma == anon_vma)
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

/* The next large folio, or base page of zeroes, in the block at *@address; moves past it. */
static struct folio *get_next_folio(struct mm_estimator *est, struct vm_area_struct *vma,
				    unsigned long *address)
{
	bool base_pages = test_bit(CBMM_POPULATED, &est->flags);
	unsigned long at = *address, end = pmd_addr_end(at, vma->vm_end);
	pmd_t *pmd = mm_find_pmd(est->mm, at);
	struct folio *found = NULL;
	pte_t *first, *pte;
	spinlock_t *ptl;

	*address = pmd ? end : pud_addr_end(at, vma->vm_end);
	if (!pmd)
		return NULL;
	first = pte_offset_map_lock(est->mm, pmd, at, &ptl);
	if (!first)
		return get_huge_folio(vma, pmd, at & PMD_MASK);

	for (pte = first; at < end && !found; pte++, at += PAGE_SIZE) {
		pte_t entry = ptep_get(pte);
		struct page *page = pte_present(entry) ? vm_normal_page(vma, at, entry) : NULL;
		struct folio *folio = page ? page_folio(page) : NULL;

		if (folio && (folio_test_large(folio) || (base_pages && is_zero(page)))) {
			folio_get(folio);
			found = folio;
			*address = min(end, at + folio_size(folio) -
					    (folio_page_idx(folio, page) << PAGE_SHIFT));
		}
	}
	pte_unmap_unlock(first, ptl);
	return found;
}

static struct folio *find_folio(struct mm_estimator *est, unsigned long *address)
{
	struct vm_area_struct *vma = lock_next_vma(est->mm, address);
	struct folio *folio = NULL;

	if (!vma)
		return NULL;
	*address = max(*address, vma->vm_start);
	if (*address < vma->vm_end && !(vma->vm_flags & VM_LOCKED))
		folio = get_next_folio(est, vma, address);
	else
		*address = max(*address, vma->vm_end);
	unlock_vma(vma);
	return folio;
}

/* What split_folio() does to each of its pages, for a folio that is already one page. */
static bool remap_to_zero_page(struct folio *folio)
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

/* Returns the base pages freed, or -EAGAIN if it is worth trying again. */
static long give_back_folio(struct folio *folio, enum cbmm_pressure pressure)
{
	long i, zeroes = 0, nr = folio_nr_pages(folio);
	bool done;

	if (!folio_test_anon(folio) || folio_test_ksm(folio) || folio_is_zone_device(folio) ||
	    folio_maybe_dma_pinned(folio))
		return 0;
	for (i = 0; i < nr; i++)
		zeroes += is_zero(folio_page(folio, i));
	if (zeroes <= (pressure == CBMM_PRESSURE_LAST ? 0 : nr / TOLERATED_SHARE))
		return 0;

	if (!folio_trylock(folio))
		return -EAGAIN;
	done = folio_test_large(folio) ? !split_folio(folio) : remap_to_zero_page(folio);
	folio_unlock(folio);
	return done ? zeroes : -EAGAIN;
}

static bool has_unchecked(struct mm_estimator *est, enum cbmm_pressure pressure)
{
	return test_bit(CBMM_UNCHECKED + pressure, &est->flags) ||
	       READ_ONCE(est->give_back_cursor[pressure]);
}

/* Finish the search that is under way, then make at most one more. */
static unsigned long give_back_process(struct mm_estimator *est, enum cbmm_pressure pressure,
				       unsigned long wanted, unsigned long *steps)
{
	unsigned long address, freed = 0;
	bool restarted = false;

	/* Wait our turn: giving up here could be the last word before an OOM kill. */
	guard(mutex)(&est->give_back_lock);
	for (address = est->give_back_cursor[pressure]; freed < wanted && *steps; --*steps) {
		struct folio *folio;
		long pages;

		if (!address) {
			if (restarted || !test_bit(CBMM_UNCHECKED + pressure, &est->flags))
				break;
			restarted = true;
			address = PAGE_SIZE;
			WRITE_ONCE(est->give_back_cursor[pressure], address);
			clear_bit(CBMM_UNCHECKED + pressure, &est->flags);
		}
		folio = find_folio(est, &address);
		if (folio) {
			pages = give_back_folio(folio, pressure);
			folio_put(folio);
			if (pages >= 0)
				freed += pages;
			else
				set_flag(est, CBMM_UNCHECKED + pressure);
		}
		cond_resched();
	}
	WRITE_ONCE(est->give_back_cursor[pressure], address);
	return freed;
}

static unsigned long give_back(struct mem_cgroup *memcg, enum cbmm_pressure pressure,
			       unsigned long wanted)
{
	unsigned long steps = pressure == CBMM_PRESSURE_LAST ? ULONG_MAX : HIGH_PRESSURE_STEPS;
	struct mm_estimator *est;
	unsigned long freed = 0;

	spin_lock(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link) {
		if (!has_unchecked(est, pressure) || (memcg && !mm_match_cgroup(est->mm, memcg)) ||
		    !mmget_not_zero(est->mm))
			continue;
		spin_unlock(&cbmm_processes_lock);
		freed += give_back_process(est, pressure, wanted - freed, &steps);
		spin_lock(&cbmm_processes_lock);
		/* If this is the last user, est still cannot leave the list before we unlock. */
		mmput_async(est->mm);
		if (freed >= wanted || !steps)
			break;
	}
	spin_unlock(&cbmm_processes_lock);

	count_vm_events(CBMM_GIVEN_BACK, freed);
	return freed;
}

unsigned long __mm_estimator_reclaim(int nid, struct mem_cgroup *memcg, int priority,
				     unsigned long nr_to_reclaim, bool may_unmap)
{
	unsigned long freed = memcg ? 0 : (unsigned long)cbmm_pool_reclaim(nid) * HPAGE_PMD_NR;

	if (freed || !may_unmap || priority > HIGH_PRIORITY)
		return freed;
	return give_back(memcg, priority > LAST_PRIORITY ? CBMM_PRESSURE_HIGH : CBMM_PRESSURE_LAST,
			 nr_to_reclaim);
}
