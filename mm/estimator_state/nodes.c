// SPDX-License-Identifier: GPL-2.0
/* Which node a page should come from, by node rows, policies and the cpuset. */
#include <linux/mempolicy.h>

#include "machine.h"
#include "nodes.h"
#include "shared.h"

const struct cbmm_row *cbmm_node_row(struct mm_estimator *est, const struct cbmm_binding *binding,
				     unsigned long address)
{
	unsigned long until = address + PAGE_SIZE;

	if (cbmm_off() || !cbmm_setting(node))
		return NULL;
	return cbmm_lookup(cbmm_profile_of(binding), &est->regions, CBMM_TABLE_NODE, address,
			   &until);
}

static bool has_policy(struct task_struct *task, struct vm_area_struct *vma)
{
	return vma_policy(vma) || READ_ONCE(task->mempolicy);
}

/* The row's nodes that @task may use take turns, page by page; its own policies win. */
int cbmm_row_node(const struct cbmm_row *row, struct task_struct *task,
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

/* Where a row wants the block if there is room, or else @otherwise. Under RCU. */
static int preferred_node(struct mm_estimator *est, struct task_struct *owner,
			  struct vm_area_struct *vma, unsigned long address, int otherwise)
{
	const struct cbmm_row *row = cbmm_node_row(est, cbmm_binding_in_force(est), address);
	int node = row ? cbmm_row_node(row, owner, vma, address, PMD_ORDER) : NUMA_NO_NODE;

	return node != NUMA_NO_NODE && cbmm_node_spare(node) ? node : otherwise;
}

int cbmm_collapse_node(struct mm_estimator *est, struct vm_area_struct *vma,
		       unsigned long address, const struct cbmm_census *census)
{
	int node = census->majority_node;
	struct task_struct *owner;

	/* No node row covers shared memory, and its policy is the object's. */
	if (cbmm_is_shared(vma))
		return census->sampled_node;
	guard(rcu)();
	owner = rcu_dereference(est->mm->owner);
	/* A policy may interleave, and a sample keeps the proportions that it chose. */
	if (!owner || has_policy(owner, vma))
		return census->sampled_node;
	node = preferred_node(est, owner, vma, address, node);
	return node;
}
