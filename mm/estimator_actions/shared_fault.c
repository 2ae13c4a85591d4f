// SPDX-License-Identifier: GPL-2.0
/* A fault in a hole of shared memory. The page is had as a private one is, and is the object's. */
#include <linux/mm_fault_trace.h>

#include "../estimator.h"
#include "../estimator_models/sizes.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/log.h"
#include "../estimator_state/object.h"
#include "../estimator_state/shared.h"
#include "fault.h"
#include "shared_fault.h"
#include "shared_review.h"

static bool block_is_empty(struct inode *inode, unsigned long block)
{
	unsigned long index = block << PMD_ORDER;

	return !xa_find(&inode->i_mapping->i_pages, &index, index + HPAGE_PMD_NR - 1, XA_PRESENT);
}

/* A fault that populates a range gets no page that reaches beyond it. */
static bool spills_over(const struct vm_fault *vmf)
{
	const struct range *range = current->eager_range;

	return range && !cbmm_orders_within(BIT(PMD_ORDER), PFN_DOWN(vmf->address),
					    PFN_DOWN(range->start), PFN_DOWN(range->end));
}

static struct folio *add_huge_page(struct cbmm_decision *d, struct mm_estimator *est,
				   struct vm_fault *vmf, struct inode *inode)
{
	struct cbmm_stopwatch watch;
	struct folio *folio;

	cbmm_stopwatch_start(&watch);
	folio = cbmm_fault_page(d, est);
	if (!folio)
		return NULL;
	cbmm_fault_zero(folio, d, vmf->address);
	flush_dcache_folio(folio);
	__folio_mark_uptodate(folio);
	__folio_set_locked(folio);
	__folio_set_swapbacked(folio);
	/* Another fault may have come first, or the user's quota may be short. */
	folio = shmem_add_new_folio(folio, inode, round_down(vmf->pgoff, HPAGE_PMD_NR), GFP_KERNEL);
	if (IS_ERR(folio)) {
		d->verdict = CBMM_GRANT_FAILED;
		return NULL;
	}

	d->took = cbmm_stopwatch_read(&watch);
	count_vm_event(THP_FILE_ALLOC);
	count_mthp_stat(PMD_ORDER, MTHP_STAT_SHMEM_ALLOC);
	fault_trace_cause(FAULT_CAUSE_HUGE);
	cbmm_count(est, CBMM_GAIN_PAGES_AHEAD, HPAGE_PMD_NR - 1);
	if (d->estimate.in.supply == CBMM_SUPPLY_POOL)
		cbmm_count(est, CBMM_GAIN_STALLS_AVOIDED, 1);
	return folio;
}

/* A huge page that is in the object now, locked and with a reference; or NULL. */
struct folio *cbmm_shared_fault(struct mm_estimator *est, struct vm_fault *vmf)
{
	struct inode *inode = file_inode(vmf->vma->vm_file);
	unsigned long block = vmf->pgoff >> PMD_ORDER;
	struct cbmm_decision d __uninitialized;
	struct mm_estimator_object *object;
	struct folio *folio;
	u32 bloat;

	if (!cbmm_object_has_block(vmf->vma, vmf->address & PMD_MASK) ||
	    !cbmm_shared_promotable(vmf->vma))
		return NULL;
	object = cbmm_object_attach(inode, est->mm);
	if (!object)
		return NULL;
	cbmm_object_grew(object, block);
	if (!block_is_empty(inode, block) || spills_over(vmf))
		return NULL;

	bloat = cbmm_decide_shared_fault(&d, est, vmf, object);
	folio = cbmm_acts(&d) ? add_huge_page(&d, est, vmf, inode) : NULL;
	cbmm_record(est, &d);
	cbmm_report_demand(&d, est, folio);
	if (folio && !d.estimate.in.populating)
		cbmm_object_guessed(object, block, bloat, est->mm);
	if (folio && d.estimate.in.grows)
		cbmm_shared_review_later(object, block);
	return folio;
}
