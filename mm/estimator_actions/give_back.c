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
#include <linux/sched/signal.h>
#include <linux/swap.h>

#include "../internal.h"
#include "actions.h"

/* From here on reclaim is struggling; at the last priorities, an OOM kill is next. */
#define HIGH_PRIORITY		(DEF_PRIORITY / 2)
#define LAST_PRIORITY		1
#define HIGH_PRESSURE_STEPS	1024
/* A cursor of 0 means that no search is under way. */
#define FIRST_ADDRESS		1UL

/*
 * Under high pressure the search is short, and spares other nodes, protected
 * cgroups and the bloat that profiles allow. At the last it spares nothing.
 */
struct request {
	enum cbmm_pressure pressure;
	struct mem_cgroup *memcg;	/* being reclaimed, or NULL */
	int node;			/* being reclaimed, or NUMA_NO_NODE for any */
	unsigned long wanted;
	unsigned long freed;
	unsigned long steps;
};

static int unchecked_flag(const struct request *request)
{
	return request->pressure == CBMM_PRESSURE_LAST ? CBMM_UNCHECKED_LAST : CBMM_UNCHECKED_HIGH;
}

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
	set_flag(est, CBMM_UNCHECKED_HIGH);
	set_flag(est, CBMM_UNCHECKED_LAST);
	if (test_bit(CBMM_RETRIED, &est->flags))
		clear_bit(CBMM_RETRIED, &est->flags);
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
 *
 * As rmap does, this relies on free_pgtables() unlinking a VMA first, which clears
 * its anon_vma, and on mremap() taking the rmap locks to move whole tables.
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
			pgoff = data_race(vma->vm_pgoff);	/* checked below */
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

/* Returns false if the folio, which is mapped at @address, was too busy. */
static bool give_back_folio(struct request *request, struct mm_estimator *est,
			    struct folio *folio, unsigned long address)
{
	bool counts = request->node == NUMA_NO_NODE || request->node == folio_nid(folio);
	long i, zeroes = 0, tolerated = 0, nr = folio_nr_pages(folio);
	bool done;

	if (!folio_test_anon(folio) || folio_test_ksm(folio) || folio_is_zone_device(folio) ||
	    folio_maybe_dma_pinned(folio))
		return true;
	if (request->pressure == CBMM_PRESSURE_HIGH) {
		if (!counts)
			return true;
		tolerated = (nr - 1) * cbmm_bloat_limit(est, address, address + PAGE_SIZE) /
			    PROFILE_WHOLE;
	}
	for (i = 0; i < nr; i++)
		zeroes += is_zero(folio_page(folio, i));
	if (zeroes <= tolerated)
		return true;

	if (!folio_trylock(folio))
		return false;
	done = folio_test_large(folio) ? !split_folio(folio) : remap_to_zero_page(folio);
	folio_unlock(folio);
	if (done) {
		count_vm_events(CBMM_GIVEN_BACK, zeroes);
		request->freed += counts ? zeroes : 0;
	}
	return done;
}

/* Counts a step against the request, unless it is over. */
static bool take_step(struct request *request)
{
	if (request->freed >= request->wanted || !request->steps || fatal_signal_pending(current))
		return false;
	request->steps--;
	return true;
}

/* Finish the search that is under way, then make at most one more. */
static void give_back_process(struct request *request, struct mm_estimator *est)
{
	unsigned long *cursor = &est->give_back_cursor[request->pressure], address;
	bool last = request->pressure == CBMM_PRESSURE_LAST, restarted = false;

	/* At the last, wait our turn: giving up would be the last word before an OOM kill. */
	if (last ? mutex_lock_killable(&est->give_back_lock) : !mutex_trylock(&est->give_back_lock))
		return;

	for (address = *cursor; take_step(request); cond_resched()) {
		struct folio *folio;

		if (!address) {
			if (restarted || !test_bit(unchecked_flag(request), &est->flags))
				break;
			restarted = true;
			address = FIRST_ADDRESS;
			/* In this order, so that other reclaimers always see work left. */
			WRITE_ONCE(*cursor, address);
			test_and_clear_bit(unchecked_flag(request), &est->flags);
		}
		folio = find_folio(est, &address);
		if (!folio)
			continue;
		/* Once only: a page that is always busy must not keep reclaim going round. */
		if (!give_back_folio(request, est, folio, address - PAGE_SIZE) && last &&
		    !test_and_set_bit(CBMM_RETRIED, &est->flags))
			set_bit(CBMM_UNCHECKED_LAST, &est->flags);
		folio_put(folio);
	}
	WRITE_ONCE(*cursor, address);
	mutex_unlock(&est->give_back_lock);
}

static bool may_search(const struct request *request, struct mm_estimator *est)
{
	struct mem_cgroup *memcg;

	if (!test_bit(unchecked_flag(request), &est->flags) &&
	    !READ_ONCE(est->give_back_cursor[request->pressure]))
		return false;
	if (request->memcg && !mm_match_cgroup(est->mm, request->memcg))
		return false;
	if (request->pressure == CBMM_PRESSURE_LAST || mem_cgroup_disabled())
		return true;

	guard(rcu)();
	memcg = mem_cgroup_from_task(rcu_dereference(est->mm->owner));
	return memcg && !mem_cgroup_below_min(request->memcg, memcg) &&
	       !mem_cgroup_below_low(request->memcg, memcg);
}

static void give_back(struct request *request)
{
	struct mm_estimator *est;

	spin_lock(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link) {
		if (!take_step(request))
			break;
		if (!may_search(request, est) || !mmget_not_zero(est->mm))
			continue;
		spin_unlock(&cbmm_processes_lock);
		give_back_process(request, est);
		spin_lock(&cbmm_processes_lock);
		/* If this is the last user, est still cannot leave the list before we unlock. */
		mmput_async(est->mm);
	}
	spin_unlock(&cbmm_processes_lock);
}

unsigned long __mm_estimator_reclaim(int nid, struct mem_cgroup *memcg, int priority,
				     unsigned long nr_to_reclaim, bool may_unmap)
{
	/* kswapd kills nobody, and fails routinely on a full node beside an empty one. */
	bool last = priority <= LAST_PRIORITY && !current_is_kswapd();
	struct request request = {
		.pressure = last ? CBMM_PRESSURE_LAST : CBMM_PRESSURE_HIGH,
		.memcg = memcg,
		.node = memcg ? NUMA_NO_NODE : nid,
		.wanted = nr_to_reclaim,
		.freed = memcg ? 0 : (unsigned long)cbmm_pool_reclaim(nid) * HPAGE_PMD_NR,
		.steps = last ? ULONG_MAX : HIGH_PRESSURE_STEPS,
	};

	if (!request.freed && may_unmap && priority <= HIGH_PRIORITY)
		give_back(&request);
	return request.freed;
}
