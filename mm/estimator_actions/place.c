// SPDX-License-Identifier: GPL-2.0
/* node rows: a preference at the moment of allocation, which leaves no policy behind. */
#include <linux/mempolicy.h>

#include "../estimator_profile/profile.h"
#include "actions.h"

static const struct cbmm_row *node_row(struct mm_estimator *est,
				       const struct cbmm_binding *binding, unsigned long address)
{
	unsigned long until = address + PAGE_SIZE;

	if (cbmm_off() || !cbmm_setting(node))
		return NULL;
	return cbmm_lookup(est, binding, CBMM_TABLE_NODE, address, &until);
}

static bool has_policy(struct task_struct *task, struct vm_area_struct *vma)
{
	return vma_policy(vma) || READ_ONCE(task->mempolicy);
}

/* The row's nodes that @task may use take turns, page by page; its own policies win. */
static int choose_node(const struct cbmm_row *row, struct task_struct *task,
		       struct vm_area_struct *vma, unsigned long address, int order)
{
	/* A copy, since the cpuset may change between counting and choosing. */
	nodemask_t nodes = node_states[N_MEMORY];

	if (has_policy(task, vma))
		return NUMA_NO_NODE;
#ifdef CONFIG_CPUSETS
	nodes_and(nodes, nodes, task->mems_allowed);
#endif
	bitmap_clear(nodes_addr(nodes), 0, row->first_node);
	bitmap_clear(nodes_addr(nodes), row->last_node + 1, MAX_NUMNODES - row->last_node - 1);
	if (nodes_empty(nodes))
		return NUMA_NO_NODE;
	return find_nth_bit(nodes_addr(nodes), MAX_NUMNODES,
			    (address >> (PAGE_SHIFT + order)) % nodes_weight(nodes));
}

/* Where the profile wants the block, if there is room; or else where its pages are. */
int cbmm_collapse_node(struct mm_estimator *est, struct vm_area_struct *vma,
		       unsigned long address, const struct cbmm_census *census)
{
	const struct cbmm_row *row;
	struct task_struct *owner;
	int node;

	guard(rcu)();
	owner = rcu_dereference(est->mm->owner);
	/* A policy may interleave, and a sample keeps the proportions that it chose. */
	if (!owner || has_policy(owner, vma))
		return census->sampled_node;
	row = node_row(est, cbmm_binding_in_force(est), address);
	node = row ? choose_node(row, owner, vma, address, PMD_ORDER) : NUMA_NO_NODE;
	return node != NUMA_NO_NODE && cbmm_node_spare(node) ? node : census->majority_node;
}

static bool places(struct mm_estimator *est, struct vm_area_struct *vma)
{
	return test_bit(CBMM_PLACES, &est->flags) && vma_is_anonymous(vma);
}

/* Also asked by those who allocate nothing, such as NUMA balancing and our own estimates. */
int __mm_estimator_node(struct mm_estimator *est, struct vm_area_struct *vma,
			unsigned long address, int order)
{
	const struct cbmm_row *row;

	if (!places(est, vma) || cbmm_setting(mode) != CBMM_MODE_ON)
		return NUMA_NO_NODE;
	guard(rcu)();
	row = node_row(est, cbmm_binding_in_force(est), address & PAGE_MASK);
	return row ? choose_node(row, current, vma, address, order) : NUMA_NO_NODE;
}

static noinline void record(struct mm_estimator *est, struct vm_area_struct *vma,
			    unsigned long address, int order)
{
	const struct cbmm_binding *binding;
	const struct cbmm_row *row;
	struct cbmm_decision d __uninitialized;
	unsigned long key;

	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	row = node_row(est, binding, address);
	/* A record for every base page would push all others out of the log. */
	key = (address & PMD_MASK) ^ (unsigned long)row;
	if (!row || READ_ONCE(est->last_placed) == key)
		return;
	WRITE_ONCE(est->last_placed, key);
	cbmm_decide_place(&d, est, binding, row, address, order,
			  choose_node(row, current, vma, address, order));
	cbmm_record(est, &d);
}

void __mm_estimator_placed(struct mm_estimator *est, struct vm_area_struct *vma,
			   unsigned long address, int order)
{
	if (places(est, vma))
		record(est, vma, address & PAGE_MASK, order);
}
