// SPDX-License-Identifier: GPL-2.0
/* Large pages in a fault: choose the size, and get the page in the way that was priced. */
#include <linux/memcontrol.h>
#include <linux/mm_fault_trace.h>
#include <linux/psi.h>
#include <linux/range.h>
#include <linux/swap.h>

#include "../estimator_profile/profile.h"
#include "actions.h"

#define SMALL_ORDERS	(THP_ORDERS_ALL_ANON & ~BIT(PMD_ORDER))

static unsigned long allowed_orders(struct vm_area_struct *vma, unsigned long as_if,
				    unsigned long orders)
{
	return thp_vma_allowable_orders(vma, vma->vm_flags | as_if, TVA_IN_PF | TVA_ENFORCE_SYSFS,
					orders);
}

/* The sizes that could have a benefit. */
static unsigned long priced_orders(struct mm_estimator *est)
{
	const struct cbmm_binding *binding;

	if (cbmm_bpf_loaded())
		return THP_ORDERS_ALL_ANON;
	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	return binding ? binding->profile->orders : 0;
}

/* Asked in every base fault, so a profile that prices no such size must be quick to say so. */
unsigned long __mm_estimator_small_orders(struct mm_estimator *est, struct vm_area_struct *vma)
{
	if (!test_bit(CBMM_PRICES_SMALL, &est->flags) && !cbmm_bpf_loaded() && cbmm_governs(est))
		return 0;
	return allowed_orders(vma, cbmm_decides(est) ? VM_HUGEPAGE : 0, SMALL_ORDERS);
}

/* Neither eager paging nor a pin may populate more than it was asked to. */
static unsigned long fit_eager_range(unsigned long address, unsigned long orders)
{
	const struct range *range = current->eager_range;

	while (range && orders) {
		unsigned long size = PAGE_SIZE << highest_order(orders);
		unsigned long start = ALIGN_DOWN(address, size);

		if (start >= range->start && start + size - 1 <= range->end)
			break;
		orders &= ~BIT(highest_order(orders));
	}
	return orders;
}

static void decide(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf,
		   int order)
{
	unsigned long address = ALIGN_DOWN(vmf->address, PAGE_SIZE << order);

	cbmm_decide_fault(d, est, vmf->vma, address, order,
			  cbmm_fault_node(vmf->vma, address, order));
}

/* The size that pays best; if none pays, the refusal of the largest that has a row. */
static void choose(struct cbmm_decision *best, struct mm_estimator *est, struct vm_fault *vmf,
		   unsigned long orders)
{
	int order = highest_order(orders);
	struct cbmm_decision d __uninitialized;
	bool better;

	decide(best, est, vmf, order);
	for (order = next_order(&orders, order); orders; order = next_order(&orders, order)) {
		decide(&d, est, vmf, order);
		if (best->verdict == CBMM_GRANT)
			better = d.verdict == CBMM_GRANT &&
				 cbmm_pays_better(&d.estimate, &best->estimate);
		else
			better = d.verdict == CBMM_GRANT || best->reason == CBMM_REASON_NO_ROW;
		if (better)
			*best = d;
	}
}

/* The smaller sizes that are worth asking about, as if their page table were empty. */
static unsigned long small_orders(struct mm_estimator *est, struct vm_fault *vmf)
{
	unsigned long orders = priced_orders(est) & SMALL_ORDERS;

	if (!orders)
		return 0;
	return thp_vma_suitable_orders(vmf->vma, vmf->address,
				       allowed_orders(vmf->vma, VM_HUGEPAGE, orders));
}

/* This is the only chance of a PMD, so the smaller sizes must be heard now. */
static void decide_pmd(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf)
{
	unsigned long orders = small_orders(est, vmf);
	struct cbmm_decision small __uninitialized;

	decide(d, est, vmf, PMD_ORDER);
	if (d->verdict != CBMM_GRANT || !orders)
		return;
	choose(&small, est, vmf, orders);
	if (small.verdict == CBMM_GRANT && cbmm_pays_better(&small.estimate, &d->estimate)) {
		d->verdict = CBMM_DECLINE;
		d->reason = CBMM_REASON_OTHER_SIZE;
	}
}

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

static struct folio *allocate(struct cbmm_decision *d, struct mm_struct *mm, int order)
{
	int node = d->estimate.in.node;
	struct cbmm_stopwatch watch;
	unsigned long psi_flags;
	struct folio *folio;

	guard(fault_trace_alloc)();
	switch (d->estimate.in.supply) {
	case CBMM_SUPPLY_POOL:
		return cbmm_pool_take(node);
	case CBMM_SUPPLY_COMPACT:
		fault_trace_cause(FAULT_CAUSE_COMPACTION);
		psi_memstall_enter(&psi_flags);
		folio = cbmm_compact(mm, d);
		psi_memstall_leave(&psi_flags);
		return folio;
	default:
		cbmm_stopwatch_start(&watch);
		folio = __folio_alloc_node(CBMM_GFP, order, node);
		if (folio)
			learn_allocation(d, order, cbmm_stopwatch_read(&watch));
		return folio;
	}
}

static void zero(struct folio *folio, const struct cbmm_decision *d, unsigned long address)
{
	struct cbmm_stopwatch watch;

	if (d->estimate.in.zeroed_by_alloc)
		return;
	cbmm_stopwatch_start(&watch);
	if (!cbmm_allocator_zeroes())
		folio_zero_user(folio, address);
	learn_zeroing(d, folio_order(folio), cbmm_stopwatch_read(&watch));
}

static struct folio *carry_out(struct cbmm_decision *d, struct mm_estimator *est,
			       struct vm_fault *vmf)
{
	int order = ilog2(d->estimate.in.pages);
	struct cbmm_stopwatch watch;
	struct folio *folio;

	cbmm_stopwatch_start(&watch);
	folio = allocate(d, est->mm, order);
	/* A blocking mask would reclaim from the cgroup, even with __GFP_NORETRY. */
	if (folio && mem_cgroup_charge(folio, est->mm, GFP_TRANSHUGE_LIGHT)) {
		count_mthp_stat(order, MTHP_STAT_ANON_FAULT_FALLBACK_CHARGE);
		folio_put(folio);
		folio = NULL;
	}
	if (!folio) {
		if (order == PMD_ORDER)
			count_vm_event(THP_FAULT_FALLBACK);
		count_mthp_stat(order, MTHP_STAT_ANON_FAULT_FALLBACK);
		fault_trace_cause(FAULT_CAUSE_HUGE_FAILED);
		d->verdict = CBMM_GRANT_FAILED;
		return NULL;
	}

	cbmm_speculate(est, false);
	folio_throttle_swaprate(folio, GFP_TRANSHUGE_LIGHT);
	if (d->estimate.in.supply == CBMM_SUPPLY_POOL) {
		count_vm_event(CBMM_POOL_HIT);
		fault_trace_cause(FAULT_CAUSE_POOL);
	} else {
		zero(folio, d, vmf->address);
	}
	d->took = cbmm_stopwatch_read(&watch);
	/* Again, in case give-back passed by in the meantime. */
	cbmm_speculate(est, false);
	mm_estimator_placed(vmf->vma, d->estimate.in.address, order);
	return folio;
}

static struct folio *act(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf)
{
	struct folio *folio = cbmm_acts(d) ? carry_out(d, est, vmf) : NULL;

	cbmm_record(est, d);
	return folio;
}

static bool pmd_size_enabled(void)
{
	unsigned long orders = READ_ONCE(huge_anon_orders_always) |
			       READ_ONCE(huge_anon_orders_madvise);

	if (hugepage_global_enabled())
		orders |= READ_ONCE(huge_anon_orders_inherit);
	return orders & BIT(PMD_ORDER);
}

/* Not from a fault: making the huge zero page is a stall. It gets a free block, or none. */
void cbmm_hold_zero_page(struct mm_estimator *est)
{
	const unsigned long size = PMD_SIZE;
	unsigned int flags;

	if (size > SZ_2M || !cbmm_governs(est) || !pmd_size_enabled() ||
	    !transparent_hugepage_use_zero_page())
		return;
	/* No reclaim, and without I/O no compaction. GFP_TRANSHUGE keeps it from the reserves. */
	flags = memalloc_flags_save(PF_MEMALLOC | PF_MEMALLOC_NOIO);
	mm_get_huge_zero_folio(est->mm);
	memalloc_flags_restore(flags);
}

/*
 * A block that waits for promotion, and is read before it is written, would take
 * two faults for each base page. The huge zero page saves one, but leaves no room
 * for a smaller size.
 */
static bool zero_page_will_do(const struct cbmm_decision *d, struct mm_estimator *est,
			      struct vm_fault *vmf)
{
	return !(vmf->flags & FAULT_FLAG_WRITE) && cbmm_repays_page(&d->estimate) &&
	       !small_orders(est, vmf) && test_bit(MMF_HUGE_ZERO_PAGE, &est->mm->flags);
}

static struct folio *pmd_fault(struct mm_estimator *est, struct vm_fault *vmf, bool *zero_page)
{
	struct cbmm_decision d __uninitialized;
	struct folio *folio;

	decide_pmd(&d, est, vmf);
	folio = act(&d, est, vmf);
	/* Another fault took the last page of the pool. */
	if (d.verdict == CBMM_GRANT_FAILED && d.estimate.in.supply == CBMM_SUPPLY_POOL) {
		decide_pmd(&d, est, vmf);
		folio = act(&d, est, vmf);
	}

	if (folio && d.estimate.in.supply == CBMM_SUPPLY_POOL) {
		cbmm_prezero_wanted(est, d.estimate.in.node, true);
	} else if (!d.shadow && d.reason != CBMM_REASON_OTHER_SIZE && !cbmm_pinning() &&
		   cbmm_worth_prezeroing(&d.estimate)) {
		count_vm_event(CBMM_POOL_MISS);
		cbmm_prezero_wanted(est, d.estimate.in.node, false);
	}
	*zero_page = !folio && zero_page_will_do(&d, est, vmf);
	return folio;
}

static struct folio *small_fault(struct mm_estimator *est, struct vm_fault *vmf,
				 unsigned long orders)
{
	struct folio *folio = NULL;
	struct cbmm_decision d __uninitialized;

	for (orders &= priced_orders(est); orders; orders &= ~BIT(ilog2(d.estimate.in.pages))) {
		choose(&d, est, vmf, orders);
		folio = act(&d, est, vmf);
		if (d.verdict != CBMM_GRANT_FAILED)
			break;
	}
	/* A read was promised a large page, and will now get a base page that it did not need. */
	if (!folio && !(vmf->flags & FAULT_FLAG_WRITE))
		cbmm_speculate(est, true);
	return folio;
}

struct folio *__mm_estimator_fault(struct mm_estimator *est, struct vm_fault *vmf,
				   unsigned long *orders)
{
	unsigned long wanted = fit_eager_range(vmf->address, *orders);
	struct folio *folio = NULL;
	bool zero_page = false;

	if (wanted && cbmm_decides(est))
		folio = wanted == BIT(PMD_ORDER) ? pmd_fault(est, vmf, &zero_page) :
						   small_fault(est, vmf, wanted);

	/* The caller got here by our flags: leave it only what it would have had without. */
	if (!cbmm_governs(est))
		*orders = allowed_orders(vmf->vma, 0, wanted);
	else if (!zero_page)
		*orders = 0;
	return folio;
}

/* Of @orders, those for which no page around the fault is mapped yet. */
static unsigned long vacant_orders(struct vm_fault *vmf, unsigned long orders)
{
	pte_t *table = orders ? pte_offset_map(vmf->pmd, vmf->address & PMD_MASK) : NULL;
	unsigned long index = pte_index(vmf->address), nr, i;

	if (!table)
		return 0;
	nr = BIT(highest_order(orders));
	for (i = ALIGN_DOWN(index, nr); i < ALIGN(index + 1, nr) && orders; i++)
		if (!pte_none(ptep_get_lockless(table + i)))
			orders &= BIT(fls_long(i ^ index)) - 1;
	pte_unmap(table);
	return orders;
}

bool __mm_estimator_read_allocates(struct mm_estimator *est, struct vm_fault *vmf)
{
	struct cbmm_decision d __uninitialized;
	unsigned long orders;

	if (!cbmm_governs(est))
		return false;
	orders = vacant_orders(vmf, small_orders(est, vmf));
	if (!orders)
		return false;
	choose(&d, est, vmf, orders);
	return d.verdict == CBMM_GRANT;
}
