// SPDX-License-Identifier: GPL-2.0
/* Large pages in a fault: get the page in the way that was priced. */
#include <linux/memcontrol.h>
#include <linux/mm_fault_trace.h>
#include <linux/psi.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_benefits/benefits.h"
#include "../estimator_core.h"
#include "../estimator_models/sizes.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/speculation.h"
#include "compact.h"
#include "fault.h"
#include "place.h"
#include "pool.h"
#include "prezero.h"
#include "promote_queue.h"
#include "supply.h"
#include "take_back.h"

static void learn_zeroing(const struct cbmm_decision *d, int order, u64 took)
{
	cbmm_learn(d->estimate.in.node, CBMM_COST_ZERO + order, took);
	cbmm_check_estimate(CBMM_CHECKED_ZERO, d->estimate.share.zero, took);
}

/* Where the allocator zeroes, only the sum can be timed, and nearly all of it is zeroing. */
static void learn_allocation(const struct cbmm_decision *d, int order, u64 took)
{
	const struct cbmm_inputs *in = &d->estimate.in;

	if (!in->zeroed_by_alloc)
		cbmm_learn(in->node, CBMM_COST_ALLOC + order, took);
	else if (took)
		learn_zeroing(d, order, max_t(s64, took - in->alloc_ns, 1));
}

static struct folio *compact_in_fault(struct cbmm_decision *d, struct mm_struct *mm)
{
	unsigned long psi_flags;
	struct folio *folio;

	fault_trace_cause(FAULT_CAUSE_COMPACTION);
	psi_memstall_enter(&psi_flags);
	folio = cbmm_compact_now(mm, d);
	psi_memstall_leave(&psi_flags);
	return folio;
}

static struct folio *allocate(struct cbmm_decision *d, struct mm_struct *mm, int order)
{
	const struct cbmm_inputs *in = &d->estimate.in;
	struct cbmm_stopwatch watch;
	struct folio *folio;

	guard(fault_trace_alloc)();
	if (in->supply == CBMM_SUPPLY_POOL)
		return cbmm_pool_take(in->node, mm);
	if (in->supply == CBMM_SUPPLY_COMPACT)
		return compact_in_fault(d, mm);

	cbmm_stopwatch_start(&watch);
	folio = __folio_alloc_node(CBMM_GFP, order, in->node);
	if (folio)
		learn_allocation(d, order, cbmm_stopwatch_read(&watch));
	return folio;
}

void cbmm_fault_zero(struct folio *folio, const struct cbmm_decision *d, unsigned long address)
{
	struct cbmm_stopwatch watch;

	if (d->estimate.in.supply == CBMM_SUPPLY_POOL) {
		count_vm_event(CBMM_POOL_HIT);
		fault_trace_cause(FAULT_CAUSE_POOL);
		return;
	}
	if (d->estimate.in.zeroed_by_alloc)
		return;
	cbmm_stopwatch_start(&watch);
	if (!cbmm_allocator_zeroes())
		folio_zero_user(folio, address);
	learn_zeroing(d, folio_order(folio), cbmm_stopwatch_read(&watch));
}

static void count_fallback(const struct cbmm_inputs *in, int order, bool by_charge)
{
	if (in->object_size) {
		count_vm_event(THP_FILE_FALLBACK);
		count_mthp_stat(order, MTHP_STAT_SHMEM_FALLBACK);
		return;
	}
	if (by_charge)
		count_mthp_stat(order, MTHP_STAT_ANON_FAULT_FALLBACK_CHARGE);
	if (order == PMD_ORDER)
		count_vm_event(THP_FAULT_FALLBACK);
	count_mthp_stat(order, MTHP_STAT_ANON_FAULT_FALLBACK);
}

/* The page for a grant, charged but not yet zeroed; or NULL, and the grant has failed. */
struct folio *cbmm_fault_page(struct cbmm_decision *d, struct mm_estimator *est)
{
	int order = ilog2(d->estimate.in.pages);
	struct folio *folio = allocate(d, est->mm, order);

	/* A blocking mask would reclaim from the cgroup, even with __GFP_NORETRY. */
	if (folio && !cbmm_charge_folio(folio, est->mm, GFP_TRANSHUGE_LIGHT))
		return folio;
	count_fallback(&d->estimate.in, order, folio);
	if (folio)
		folio_put(folio);
	fault_trace_cause(FAULT_CAUSE_HUGE_FAILED);
	d->verdict = CBMM_GRANT_FAILED;
	return NULL;
}

static struct folio *carry_out(struct cbmm_decision *d, struct mm_estimator *est,
			       struct vm_fault *vmf)
{
	struct cbmm_stopwatch watch;
	struct folio *folio;

	cbmm_stopwatch_start(&watch);
	folio = cbmm_fault_page(d, est);
	if (!folio)
		return NULL;

	cbmm_speculate(est, false);
	folio_throttle_swaprate(folio, GFP_TRANSHUGE_LIGHT);
	cbmm_fault_zero(folio, d, vmf->address);
	d->took = cbmm_stopwatch_read(&watch);
	/* Again, in case give-back passed by in the meantime. */
	cbmm_speculate(est, false);
	cbmm_count(est, CBMM_GAIN_PAGES_AHEAD, d->estimate.in.pages - 1);
	if (d->estimate.in.supply == CBMM_SUPPLY_POOL)
		cbmm_count(est, CBMM_GAIN_STALLS_AVOIDED, 1);
	cbmm_placed(est, vmf->vma, d->estimate.in.address, folio_order(folio));
	if (!folio_test_pmd_mappable(folio))
		cbmm_promote_kick(est, d->estimate.in.address, d->estimate.in.size);
	return folio;
}

static struct folio *act(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf)
{
	struct folio *folio = cbmm_acts(d) ? carry_out(d, est, vmf) : NULL;

	cbmm_record(est, d);
	return folio;
}

void cbmm_report_demand(const struct cbmm_decision *d, struct mm_estimator *est, bool served)
{
	const struct cbmm_inputs *in = &d->estimate.in;

	if (served && in->supply == CBMM_SUPPLY_POOL) {
		cbmm_prezero_wanted(est, in, true);
	} else if (!d->shadow && cbmm_missed_pool(&d->estimate, d->reason)) {
		count_vm_event(CBMM_POOL_MISS);
		cbmm_prezero_wanted(est, in, false);
	} else {
		return;
	}
	if (cbmm_pool_enabled())
		cbmm_supply_want(est->mm, in, d->estimate.benefit);
}

static void review_whole_page(const struct cbmm_decision *d, struct mm_estimator *est,
			      struct vm_fault *vmf)
{
	cbmm_review_later(est, vmf->address, (struct cbmm_guess) {
		.grounds = d->estimate.in.proven ? CBMM_BY_RUN : CBMM_BY_ROW,
		.touched = pte_index(vmf->address),
		.written = !!(vmf->flags & FAULT_FLAG_WRITE),
	});
}

/* Returns a charged and zeroed huge page; or NULL, and whether the huge zero page will do. */
struct folio *cbmm_pmd_fault(struct mm_estimator *est, struct vm_fault *vmf, bool *zero_page)
{
	struct cbmm_decision d __uninitialized;
	struct folio *folio;

	cbmm_decide_pmd(&d, est, vmf);
	folio = act(&d, est, vmf);
	/* Another fault took the last page of the pool. */
	if (d.verdict == CBMM_GRANT_FAILED && d.estimate.in.supply == CBMM_SUPPLY_POOL) {
		cbmm_decide_pmd(&d, est, vmf);
		folio = act(&d, est, vmf);
	}
	cbmm_report_demand(&d, est, folio);
	if (folio && d.estimate.in.grows)
		review_whole_page(&d, est, vmf);

	if (!folio && !(vmf->flags & FAULT_FLAG_WRITE) && cbmm_holds_huge_zero(est->mm))
		*zero_page = cbmm_zero_page_will_do(&d.estimate, cbmm_small_orders(est, vmf));
	return folio;
}

struct folio *cbmm_small_fault(struct mm_estimator *est, struct vm_fault *vmf,
			       unsigned long orders)
{
	struct folio *folio = NULL;
	struct cbmm_decision d __uninitialized;

	orders &= cbmm_priced_orders(est);
	for (; orders; orders &= ~BIT(ilog2(d.estimate.in.pages))) {
		cbmm_decide_size(&d, est, vmf, orders);
		folio = act(&d, est, vmf);
		if (d.verdict != CBMM_GRANT_FAILED)
			break;
	}
	/* A read was promised a large page, and will now get a base page that it did not need. */
	if (!folio && !(vmf->flags & FAULT_FLAG_WRITE))
		cbmm_speculate(est, true);
	return folio;
}
