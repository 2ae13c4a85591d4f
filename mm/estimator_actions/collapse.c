// SPDX-License-Identifier: GPL-2.0
/* Collapsing one block: for khugepaged, for the promotion thread, or before a pin. */
#include <linux/delay.h>
#include <linux/khugepaged.h>
#include <linux/memcontrol.h>
#include <linux/sched/cputime.h>
#include <linux/swap.h>

#include "../estimator_core.h"
#include "../estimator_models/promotion.h"
#include "../estimator_models/submodels.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/history.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/speculation.h"
#include "collapse.h"
#include "stock.h"

/* The huge page for a grant, not charged. @gfp is added where it comes from the free lists. */
struct folio *cbmm_collapse_target(struct mm_struct *mm, struct cbmm_decision *d, gfp_t gfp)
{
	struct folio *folio = NULL;

	if (d->estimate.in.supply == CBMM_SUPPLY_COMPACT)
		folio = cbmm_stock_buy(d->estimate.in.node, mm);
	if (d->estimate.in.supply == CBMM_SUPPLY_FREE)
		folio = __folio_alloc_node(CBMM_GFP | gfp, PMD_ORDER, d->estimate.in.node);
	count_vm_event(folio ? THP_COLLAPSE_ALLOC : THP_COLLAPSE_ALLOC_FAILED);
	return folio;
}

void cbmm_learn_copying(const struct cbmm_decision *d, u64 copy_ns)
{
	const struct cbmm_inputs *in = &d->estimate.in;
	u64 zero_ns = cbmm_zero_cost(in, in->untouched);

	/* In a block that is mostly zeroed, the fixed costs would pass for copying. */
	if (in->untouched < in->pages / 2 && copy_ns > zero_ns)
		cbmm_learn(in->node, CBMM_COST_COPY,
			   (copy_ns - zero_ns) / (in->pages - in->untouched));
	cbmm_check_estimate(CBMM_CHECKED_COLLAPSE, zero_ns + d->estimate.share.copy, copy_ns);
}

/* The charge was forced, under the locks. The headroom counted on the cgroup's cold cache. */
void cbmm_repay_overdraft(struct mm_struct *mm)
{
	struct mem_cgroup *own = get_mem_cgroup_from_mm(mm), *memcg;

	for (memcg = own; memcg; memcg = parent_mem_cgroup(memcg)) {
		long over = page_counter_read(&memcg->memory) - READ_ONCE(memcg->memory.max);

		if (over > 0)
			try_to_free_mem_cgroup_pages(memcg, over, GFP_KERNEL, 0, NULL);
	}
	mem_cgroup_put(own);
}

/* The block has become huge, whatever its kind. */
void cbmm_count_promotion(struct mm_estimator *est, const struct cbmm_inputs *in)
{
	count_vm_event(CBMM_PROMOTED);
	cbmm_count(est, CBMM_GAIN_STALLS_AVOIDED, 1);
	if (in->in_place + in->untouched == in->pages)
		count_vm_event(CBMM_PROMOTED_IN_PLACE);
}

/* A block of private memory has. */
void cbmm_promoted(struct mm_estimator *est, const struct cbmm_decision *d)
{
	const struct cbmm_inputs *in = &d->estimate.in;

	cbmm_count_promotion(est, in);
	cbmm_history_collapsed(&est->history, in->address, est->mm);
	cbmm_block_filled(est, in->address);
	/* Even if the block was full: the process may have freed some of it since. */
	cbmm_speculate(est, false);
	cbmm_repay_overdraft(est->mm);
}

static bool copy(struct mm_struct *mm, struct cbmm_decision *d)
{
	const struct cbmm_inputs *in = &d->estimate.in;
	struct folio *folio = cbmm_collapse_target(mm, d, 0);
	u64 began;

	/* A page that still waits in this CPU's batch could not be isolated. */
	lru_add_drain();
	began = task_sched_runtime(current);
	if (!folio || !khugepaged_collapse_into(mm, in->address, folio, in->max_untouched))
		return false;
	cbmm_learn_copying(d, task_sched_runtime(current) - began);
	return true;
}

static bool remap(struct mm_struct *mm, unsigned long address)
{
	int err, tries = CBMM_LOCK_TRIES;

	while ((err = khugepaged_remap_block(mm, address)) == -EAGAIN && --tries)
		usleep_range(100, 200);
	return !err;
}

static bool make_huge(struct mm_struct *mm, struct cbmm_decision *d)
{
	if (d->estimate.in.in_place)
		return remap(mm, d->estimate.in.address);
	return copy(mm, d);
}

/* Carry out a grant, all at once. The caller holds a user of the mm, and no lock. */
void cbmm_collapse(struct mm_estimator *est, struct cbmm_decision *d)
{
	u64 began = task_sched_runtime(current);

	if (!make_huge(est->mm, d)) {
		d->verdict = CBMM_GRANT_FAILED;
		return;
	}
	d->took = task_sched_runtime(current) - began;
	cbmm_promoted(est, d);
}
