// SPDX-License-Identifier: GPL-2.0
/* Which page cache is cold, and how likely a node is to miss it. */
#include <linux/memcontrol.h>
#include <linux/mm_inline.h>
#include <linux/psi.h>
#include <linux/sched/loadavg.h>

#include "../estimator_core.h"
#include "../estimator_models/compaction.h"
#include "cache.h"

#define SAMPLE_NS	(250 * NSEC_PER_MSEC)

static struct refaults {
	unsigned long count;
	u64 counted_at;
	u32 chance;
} refaults[MAX_NUMNODES];

/* MGLRU leaves a page that is read again in its generation, and only marks it. */
static bool is_cold(struct folio *folio)
{
#ifdef CONFIG_LRU_GEN
	int gen = folio_lru_gen(folio);

	if (gen >= 0)
		return !cbmm_read_again(folio) &&
		       gen != lru_gen_from_seq(READ_ONCE(folio_lruvec(folio)->lrugen.max_seq));
#endif
	return !folio_test_active(folio);
}

/* Could losing a block take its cgroup, or one above, below memory.min or memory.low? */
static bool is_protected(struct folio *folio)
{
	for (struct mem_cgroup *memcg = folio_memcg(folio); memcg;
	     memcg = parent_mem_cgroup(memcg)) {
		unsigned long kept = max(READ_ONCE(memcg->memory.min), READ_ONCE(memcg->memory.low));

		if (kept && page_counter_read(&memcg->memory) < kept + HPAGE_PMD_NR)
			return true;
	}
	return false;
}

/* The caller has a reference to the folio, which is on an LRU list. */
bool cbmm_droppable(struct folio *folio)
{
	if (folio_test_anon(folio) || folio_test_swapbacked(folio) || folio_mapped(folio) ||
	    folio_test_dirty(folio) || folio_test_writeback(folio))
		return false;
	guard(rcu)();
	return is_cold(folio) && !is_protected(folio);
}

/* The share of the last ten seconds in which some task stalled on memory */
static u32 pressure(void)
{
#ifdef CONFIG_PSI
	return READ_ONCE(psi_system.avg[PSI_MEM_SOME][0]) * (CBMM_CERTAIN / 100) / FIXED_1;
#else
	return 0;
#endif
}

/* By one caller at a time for each node. The first sample covers all the time since boot. */
void cbmm_sample_refaults(int node)
{
	struct refaults *last = &refaults[node];
	unsigned long count = node_page_state(NODE_DATA(node), WORKINGSET_REFAULT_FILE);
	u64 now = ktime_get_ns();

	if (last->chance && now - last->counted_at < SAMPLE_NS)
		return;
	last->chance = cbmm_refault_chance(count - last->count, now - last->counted_at,
					   node_page_state(NODE_DATA(node), NR_INACTIVE_FILE) +
					   node_page_state(NODE_DATA(node), NR_ACTIVE_FILE),
					   pressure());
	last->count = count;
	last->counted_at = now;
}

/* Out of CBMM_CERTAIN, as of the last sample */
u32 cbmm_cache_chance(int node)
{
	return refaults[node].chance;
}
