// SPDX-License-Identifier: GPL-2.0
/* node rows: a preference at the moment of allocation, which leaves no policy behind. */
#include "../estimator.h"
#include "../estimator_state/log.h"
#include "../estimator_state/nodes.h"
#include "place.h"

/* Also asked by those who allocate nothing, such as NUMA balancing and our own estimates. */
int cbmm_place(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
	       int order)
{
	const struct cbmm_row *row;

	if (!test_bit(CBMM_PLACES, &est->flags) || cbmm_setting(mode) != CBMM_MODE_ON)
		return NUMA_NO_NODE;
	guard(rcu)();
	row = cbmm_node_row(est, cbmm_binding_in_force(est), address & PAGE_MASK);
	return row ? cbmm_row_node(row, current, vma, address, order) : NUMA_NO_NODE;
}

void __cbmm_placed(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
		   int order)
{
	const struct cbmm_binding *binding;
	const struct cbmm_row *row;
	struct cbmm_decision d __uninitialized;
	unsigned long key;

	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	row = cbmm_node_row(est, binding, address);
	/* A record for every base page would push all others out of the log. */
	key = (address & PMD_MASK) ^ (unsigned long)row;
	if (!row || READ_ONCE(est->last_placed) == key)
		return;
	WRITE_ONCE(est->last_placed, key);
	cbmm_decide_place(&d, est, binding, row, address, order,
			  cbmm_row_node(row, current, vma, address, order));
	cbmm_record(est, &d);
}
