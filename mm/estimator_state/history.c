// SPDX-License-Identifier: GPL-2.0
/*
 * What became of each collapse, so that one that does not last is not made again
 * and again.
 *
 * Nothing reports that a collapse was undone: it is when the block comes up for
 * another. From then on the hooks note what would have undone it again, and the
 * model decides how long the block must go without that.
 *
 * A block's history is one word in an xarray. Only a collapse adds one, so the
 * hooks never allocate.
 */
#include <linux/bitfield.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "../estimator_models/collapse.h"
#include "history.h"

/* When the block was collapsed or, once that is UNDONE, last disturbed */
#define JIFFIES		GENMASK(39, 0)
#define PATIENCE_MS	GENMASK(59, 40)
#define UNDONE		BIT(60)

static void *as_of_now(u64 patience_ns, unsigned long undone)
{
	return xa_mk_value((jiffies & JIFFIES) | undone |
			   FIELD_PREP(PATIENCE_MS, patience_ns / NSEC_PER_MSEC));
}

static u64 patience_of(void *entry)
{
	return FIELD_GET(PATIENCE_MS, xa_to_value(entry)) * NSEC_PER_MSEC;
}

static u64 age_of(void *entry)
{
	return jiffies64_to_nsecs((jiffies - xa_to_value(entry)) & JIFFIES);
}

void cbmm_history_collapsed(struct xarray *history, unsigned long address, struct mm_struct *payer)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(payer), *old = set_active_memcg(memcg);
	unsigned long block = address >> PMD_SHIFT;

	/* The charge is forced: a cgroup at its limit is where collapses get undone. */
	xa_store(history, block, as_of_now(patience_of(xa_load(history, block)), 0),
		 GFP_NOWAIT | __GFP_HIGH);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
}

/* Does not sleep. */
void cbmm_history_disturbed(struct xarray *history, unsigned long start, unsigned long end)
{
	unsigned long block;
	void *entry, *now;

	xa_for_each_range(history, block, entry, start >> PMD_SHIFT, (end - 1) >> PMD_SHIFT) {
		now = as_of_now(patience_of(entry), UNDONE);
		if ((xa_to_value(entry) & UNDONE) && entry != now)
			xa_cmpxchg(history, block, entry, now, 0);
	}
}

/* Fills in the history of a block that is not huge. */
void cbmm_history_recall(struct xarray *history, unsigned long address, struct cbmm_inputs *in)
{
	unsigned long block = address >> PMD_SHIFT;
	void *entry = xa_load(history, block);

	if (!entry)
		return;
	if (xa_to_value(entry) & UNDONE) {
		in->patience_ns = patience_of(entry);
		in->quiet_ns = age_of(entry);
		return;
	}
	in->patience_ns = cbmm_next_patience(patience_of(entry), age_of(entry));
	xa_cmpxchg(history, block, entry,
		   in->patience_ns ? as_of_now(in->patience_ns, UNDONE) : NULL, 0);
}

/* The range has been unmapped. A block that only lost a part keeps its history. */
void __cbmm_history_forget(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	unsigned long first = ALIGN(start, PMD_SIZE) >> PMD_SHIFT, after = end >> PMD_SHIFT, block;
	void *entry;

	cbmm_history_disturbed(&est->history, start, end);
	if (first < after)
		xa_for_each_range(&est->history, block, entry, first, after - 1)
			xa_erase(&est->history, block);
}
