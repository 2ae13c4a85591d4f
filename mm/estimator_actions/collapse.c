// SPDX-License-Identifier: GPL-2.0
/* Collapsing one block, for the promotion thread or for khugepaged. */
#include <linux/hash.h>
#include <linux/khugepaged.h>
#include <linux/memcontrol.h>
#include <linux/sched/cputime.h>
#include <linux/swap.h>
#include <linux/swapops.h>

#include "../internal.h"
#include "actions.h"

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

/* Under mmap_lock. False if there is nothing to decide at @address. */
bool cbmm_decide_block(struct cbmm_decision *d, struct mm_estimator *est, unsigned long address,
		       enum cbmm_point point)
{
	struct vm_area_struct *vma = vma_lookup(est->mm, address);
	struct cbmm_census census;

	if (!cbmm_setting(promote) || !vma || !cbmm_promotable(vma) ||
	    !thp_vma_suitable_order(vma, address, PMD_ORDER) ||
	    !cbmm_take_census(vma, address, &census))
		return false;
	cbmm_decide_collapse(d, est, vma, address, &census, point);
	return true;
}

static struct folio *allocate(struct mm_struct *mm, struct cbmm_decision *d)
{
	struct folio *folio;

	if (d->estimate.in.supply == CBMM_SUPPLY_COMPACT)
		folio = cbmm_compact(mm, d);
	else
		folio = __folio_alloc_node(CBMM_GFP, PMD_ORDER, d->estimate.in.node);
	count_vm_event(folio ? THP_COLLAPSE_ALLOC : THP_COLLAPSE_ALLOC_FAILED);
	return folio;
}

static void learn(const struct cbmm_decision *d, u64 copy_ns)
{
	const struct cbmm_inputs *in = &d->estimate.in;
	u64 zero_ns = cbmm_zero_cost(in, in->untouched);

	/* In a block that is mostly zeroed, the fixed costs would pass for copying. */
	if (in->untouched < in->pages / 2 && copy_ns > zero_ns)
		cbmm_learn(in->node, CBMM_COST_COPY,
			   (copy_ns - zero_ns) / (in->pages - in->untouched));
	cbmm_check_estimate(CBMM_CHECKED_COLLAPSE, zero_ns + d->estimate.share.copy, copy_ns);
}

/* Carry out a grant. The caller holds a user of the mm, and no lock. */
bool cbmm_collapse(struct mm_estimator *est, struct cbmm_decision *d)
{
	const struct cbmm_inputs *in = &d->estimate.in;
	u64 began = task_sched_runtime(current), allocated, ended;
	struct folio *folio = allocate(est->mm, d);

	/* A page that still waits in this CPU's batch could not be isolated. */
	lru_add_drain();
	allocated = task_sched_runtime(current);
	if (!folio || !khugepaged_collapse_into(est->mm, in->address, folio, in->max_untouched)) {
		d->verdict = CBMM_GRANT_FAILED;
		return false;
	}

	ended = task_sched_runtime(current);
	d->took = ended - began;
	learn(d, ended - allocated);
	count_vm_event(CBMM_PROMOTED);
	cbmm_history_collapsed(est, in->address);
	if (in->untouched)
		cbmm_speculate(est, false);
	return true;
}

bool __mm_estimator_collapse(struct mm_estimator *est, struct vm_area_struct *vma,
			     unsigned long address, bool *mmap_locked)
{
	struct mm_struct *mm = est->mm;
	struct cbmm_census census;
	struct cbmm_decision d;

	/* khugepaged holds only mmap_lock against exit, and a collapse drops it. */
	if (cbmm_decides(est) && cbmm_take_census(vma, address, &census) &&
	    mmget_not_zero(mm)) {
		cbmm_decide_collapse(&d, est, vma, address, &census, CBMM_POINT_KHUGEPAGED);
		if (cbmm_acts(&d)) {
			mmap_read_unlock(mm);
			*mmap_locked = false;
			cbmm_collapse(est, &d);
		} else if (d.reason == CBMM_REASON_NO_FREE_PAGE) {
			cbmm_promote_kick(est);
		}
		cbmm_record(est, &d);
		mmput_async(mm);
		if (!d.shadow)
			return true;
	}
	/* Leave khugepaged only the blocks that it would have come to without our flags. */
	return cbmm_governs(est) ||
	       !thp_vma_allowable_order(vma, vma->vm_flags, TVA_ENFORCE_SYSFS, PMD_ORDER);
}
