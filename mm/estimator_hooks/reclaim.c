// SPDX-License-Identifier: GPL-2.0
/* Reclaim, the paths to an OOM kill, and large pages that lose a part. */
#include <linux/cpuset.h>

#include "../estimator_actions/compact.h"
#include "../estimator_actions/give_back.h"
#include "../estimator_actions/pool.h"
#include "../estimator_actions/prezero.h"
#include "../estimator_actions/trim.h"
#include "../estimator_state/process.h"

unsigned long mm_estimator_reclaim(int nid, struct mem_cgroup *memcg, int priority,
				   unsigned long nr_to_reclaim, bool may_unmap)
{
	unsigned long freed = 0;

	if (!memcg && (!cbmm_pool_is_stock(nid) || cbmm_reclaim_struggles(priority, DEF_PRIORITY)))
		freed = cbmm_prezero_yield(nid);
	/* kswapd runs all the time on the nodes that need a stock. */
	if (!memcg && cbmm_reclaim_struggles(priority, DEF_PRIORITY))
		freed += cbmm_compact_yield(nid);
	if (!freed && may_unmap && !cbmm_off() && cbmm_reclaim_struggles(priority, DEF_PRIORITY))
		freed = cbmm_give_back_gently(memcg, nid, nr_to_reclaim);
	return freed;
}

static bool yield_pools(const nodemask_t *nodes)
{
	unsigned long freed = 0;
	int node;

	for_each_node_mask(node, *nodes) {
		freed += cbmm_prezero_yield(node);
		freed += cbmm_compact_yield(node);
	}
	return freed;
}

bool mm_estimator_last_resort(struct mem_cgroup *memcg, const nodemask_t *nodes)
{
	nodemask_t short_of_memory = node_states[N_MEMORY];

	if (cbmm_off())
		return false;
	if (!memcg)
		nodes_and(short_of_memory, short_of_memory, cpuset_current_mems_allowed);
	if (nodes)
		nodes_and(short_of_memory, short_of_memory, *nodes);
	if (!memcg && yield_pools(&short_of_memory))
		return true;
	return cbmm_give_back_at_last(memcg, &short_of_memory);
}

void mm_estimator_before_swap(struct folio *folio, struct list_head *list)
{
	if (!cbmm_off())
		cbmm_give_back_before_swap(folio, list);
}

void mm_estimator_partly_unmapped(struct vm_area_struct *vma, struct folio *folio)
{
	if (folio_test_anon(folio))
		cbmm_trim_later(cbmm_of(vma->vm_mm), folio);
}
