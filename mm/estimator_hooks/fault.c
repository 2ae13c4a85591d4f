// SPDX-License-Identifier: GPL-2.0
/* Page faults in anonymous memory. */
#include "../estimator.h"
#include "../estimator_actions/fault.h"
#include "../estimator_actions/promote_queue.h"
#include "../estimator_actions/reuse.h"
#include "../estimator_actions/step.h"
#include "../estimator_benefits/benefits.h"
#include "../estimator_benefits/bpf.h"
#include "../estimator_models/sizes.h"
#include "../estimator_state/vma.h"

unsigned long __mm_estimator_thp_flags(struct mm_struct *mm)
{
	return cbmm_governs(cbmm_of(mm)) ? VM_HUGEPAGE : 0;
}

unsigned long __mm_estimator_fault_flags(struct mm_struct *mm)
{
	return cbmm_decides(cbmm_of(mm)) ? VM_HUGEPAGE : 0;
}

/* Asked in every base fault, so a profile that prices no such size must be quick to say so. */
unsigned long mm_estimator_small_orders(struct vm_area_struct *vma)
{
	struct mm_estimator *est = cbmm_of(vma->vm_mm);

	if (!(cbmm_priced_orders(est) & CBMM_SMALL_ORDERS) && cbmm_governs(est))
		return 0;
	return cbmm_allowed_orders(vma, cbmm_decides(est) ? VM_HUGEPAGE : 0, CBMM_SMALL_ORDERS);
}

unsigned long mm_estimator_swap_in(struct vm_area_struct *vma, unsigned long orders)
{
	return cbmm_orders_left(cbmm_governs(cbmm_of(vma->vm_mm)), false, orders);
}

struct folio *__mm_estimator_fault(struct vm_fault *vmf, unsigned long *orders)
{
	struct mm_estimator *est = cbmm_of(vmf->vma->vm_mm);
	const struct range *range = current->eager_range;
	unsigned long wanted = *orders;
	bool governed, zero_page = false;
	struct folio *folio = NULL;

	if (range)
		wanted = cbmm_orders_within(wanted, PFN_DOWN(vmf->address), PFN_DOWN(range->start),
					    PFN_DOWN(range->end));
	if (wanted && cbmm_decides(est))
		folio = wanted == BIT(PMD_ORDER) ? cbmm_pmd_fault(est, vmf, &zero_page) :
						   cbmm_small_fault(est, vmf, wanted);

	/* The caller got here by our flags, so stock's orders are those that it has without. */
	governed = cbmm_governs(est);
	*orders = cbmm_orders_left(governed, zero_page,
				   governed ? 0 : cbmm_allowed_orders(vmf->vma, 0, wanted));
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

bool __mm_estimator_read_allocates(struct vm_fault *vmf)
{
	struct mm_estimator *est = cbmm_of(vmf->vma->vm_mm);
	struct cbmm_decision d __uninitialized;
	unsigned long orders;

	if (!cbmm_governs(est))
		return false;
	orders = vacant_orders(vmf, cbmm_small_orders(est, vmf));
	if (!orders)
		return false;
	cbmm_decide_size(&d, est, vmf, orders);
	return d.verdict == CBMM_GRANT;
}

bool mm_estimator_step(struct vm_fault *vmf)
{
	struct mm_estimator *est = cbmm_of(vmf->vma->vm_mm);

	return cbmm_grows(est) && cbmm_governs(est) && vmf->vma->anon_vma &&
	       !current->eager_range && cbmm_step(est, vmf);
}

void mm_estimator_reuse(struct vm_fault *vmf, struct folio *folio)
{
	struct mm_estimator *est = cbmm_of(vmf->vma->vm_mm);

	if (cbmm_grows(est) && cbmm_governs(est))
		cbmm_reuse(vmf, folio);
}

void mm_estimator_pages_changed(struct mm_struct *mm, unsigned long start, unsigned long len)
{
	cbmm_promote_kick(cbmm_of(mm), start, len);
}

#ifdef CONFIG_CBMM_BPF
void mm_estimator_adopt(struct mm_struct *mm)
{
	cbmm_bpf_adopt(mm);
}
#endif
