// SPDX-License-Identifier: GPL-2.0
/*
 * Collapsing into the smaller sizes, in a block that no huge page would repay. Only runs
 * that are full of the process's own base pages are copied, so that no memory is added.
 */
#include <linux/khugepaged.h>
#include <linux/page_idle.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>

#include "../estimator.h"
#include "../estimator_benefits/benefits.h"
#include "../estimator_core.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/census.h"
#include "../estimator_state/history.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/owner.h"
#include "../estimator_state/speculation.h"
#include "../estimator_state/vma.h"
#include "charge.h"
#include "collapse.h"
#include "small_collapse.h"

struct runs {
	struct mm_estimator *est;
	unsigned long block;
	int node;
	bool *mmap_locked;
	bool copied;
	DECLARE_BITMAP(movable, MAX_PTRS_PER_PTE);
	DECLARE_BITMAP(used, MAX_PTRS_PER_PTE);
};

/* False if the block has nothing to collapse, or may yet be collapsed whole. Chooses the node. */
static bool stays_small(struct runs *runs, struct vm_area_struct *vma)
{
	struct cbmm_census census;
	struct cbmm_decision d;

	if (!cbmm_take_census(vma, runs->block, &census))
		return false;
	cbmm_decide_collapse(&d, runs->est, vma, runs->block, &census, CBMM_POINT_KHUGEPAGED);
	runs->node = d.estimate.in.node;
	return !cbmm_promotable(vma) ||
	       (d.verdict == CBMM_DECLINE && !cbmm_may_pass(&d.estimate, d.reason, false));
}

static void find_movable(struct runs *runs, struct vm_area_struct *vma)
{
	pmd_t *pmd = mm_find_pmd(vma->vm_mm, runs->block);
	spinlock_t *ptl;
	pte_t *table;

	table = pmd ? pte_offset_map_lock(vma->vm_mm, pmd, runs->block, &ptl) : NULL;
	if (!table)
		return;
	for (unsigned int i = 0; i < PTRS_PER_PTE; i++) {
		pte_t pte = ptep_get(table + i);
		struct folio *folio = pte_present(pte) ?
				      vm_normal_folio(vma, runs->block + i * PAGE_SIZE, pte) : NULL;

		if (!folio || folio_test_large(folio) || !folio_test_lru(folio) ||
		    folio_ref_count(folio) != 1 || folio_test_ksm(folio) ||
		    folio_lazily_freed(folio, pte))
			continue;
		__set_bit(i, runs->movable);
		if (pte_young(pte) || folio_test_young(folio) || folio_test_referenced(folio))
			__set_bit(i, runs->used);
	}
	pte_unmap_unlock(table, ptl);
}

static void copy_run(struct runs *runs, struct cbmm_decision *d, int order)
{
	struct mm_struct *mm = runs->est->mm;
	u64 began = task_sched_runtime(current);
	struct folio *folio;

	if (*runs->mmap_locked)
		mmap_read_unlock(mm);
	*runs->mmap_locked = false;

	folio = __folio_alloc_node(CBMM_GFP | __GFP_SKIP_ZERO, order, runs->node);
	count_mthp_stat(order, folio ? MTHP_STAT_COLLAPSE_ALLOC : MTHP_STAT_COLLAPSE_ALLOC_FAILED);
	if (folio && khugepaged_collapse_into(mm, d->estimate.in.address, folio, 0))
		runs->copied = true;
	else
		d->verdict = CBMM_GRANT_FAILED;
	d->took = task_sched_runtime(current) - began;
	cbmm_charge(mm, d->took);
}

/* False if the cgroup can pay for no more; or after a failure, which would probably recur. */
static bool collapse_runs(struct runs *runs, int order)
{
	unsigned int nr = 1 << order;
	struct cbmm_decision d;
	bool refused = false;

	for (unsigned int i = 0; i < PTRS_PER_PTE; i += nr) {
		/* khugepaged copies nothing that is wholly idle. */
		if (find_next_zero_bit(runs->movable, i + nr, i) < i + nr ||
		    find_next_bit(runs->used, i + nr, i) == i + nr)
			continue;
		if (cbmm_overdrawn(runs->est->mm))
			return false;
		cbmm_decide_small_collapse(&d, runs->est, runs->block + i * PAGE_SIZE, order,
					   runs->node);
		if (cbmm_acts(&d))
			copy_run(runs, &d, order);
		/* One refusal speaks for the block. */
		if (d.verdict != CBMM_DECLINE || !refused)
			cbmm_record(runs->est, &d);
		refused |= d.verdict == CBMM_DECLINE;
		if (d.verdict == CBMM_GRANT_FAILED)
			return false;
		if (d.verdict == CBMM_GRANT)
			bitmap_clear(runs->movable, i, nr);
		cond_resched();
	}
	return true;
}

/* Core mm enlists a process only at a fault that could have been huge. Under mmap_lock. */
void cbmm_invite_khugepaged(struct mm_estimator *est, struct vm_area_struct *vma)
{
	if (vma_is_anonymous(vma) && (cbmm_priced_orders(est) & CBMM_SMALL_ORDERS))
		khugepaged_enter_vma(vma, vma->vm_flags);
}

/* For khugepaged, the largest size first. Returns whether it has dropped mmap_lock to act. */
bool cbmm_collapse_small(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long block,
			 bool *mmap_locked)
{
	unsigned long orders = cbmm_decides(est) ? cbmm_priced_orders(est) & CBMM_SMALL_ORDERS : 0;
	struct runs runs = { .est = est, .block = block, .mmap_locked = mmap_locked };

	orders = cbmm_allowed_orders(vma, VM_HUGEPAGE, orders);
	if (!orders || !cbmm_may_speculate(vma) || !stays_small(&runs, vma) ||
	    !mmget_not_zero(est->mm))
		return false;

	find_movable(&runs, vma);
	while (orders && collapse_runs(&runs, highest_order(orders)))
		orders &= ~BIT(highest_order(orders));
	if (runs.copied) {
		cbmm_history_collapsed(&est->history, block, est->mm);
		cbmm_speculate(est, false);
		cbmm_repay_overdraft(est->mm);
	}
	mmput_async(est->mm);
	return !*mmap_locked;
}
