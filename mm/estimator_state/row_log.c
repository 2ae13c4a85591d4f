// SPDX-License-Identifier: GPL-2.0
/* For each row and decision point of one process: counts, and the latest decision. */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "row_log.h"

/* A decision may be recorded under a spinlock, and must never cause reclaim. */
#define GFP_LOG		(__GFP_ACCOUNT | __GFP_NOWARN | __GFP_NOMEMALLOC)

static struct cbmm_row_log *add_entry(struct xarray *log, unsigned long key,
				      const struct cbmm_decision *first)
{
	struct cbmm_row_log *entry, *other;

	entry = kzalloc(sizeof(*entry), GFP_LOG);
	if (!entry)
		return NULL;
	spin_lock_init(&entry->lock);
	entry->latest = *first;

	other = xa_cmpxchg(log, key, NULL, entry, GFP_LOG);
	if (!other)
		return entry;
	kfree(entry);
	return xa_is_err(other) ? NULL : other;
}

static struct cbmm_row_log *find_or_add(struct mm_struct *mm, struct xarray *log,
					const struct cbmm_decision *d)
{
	unsigned long key = d->row * NR_CBMM_POINTS + d->estimate.in.point;
	struct cbmm_row_log *entry = xa_load(log, key);
	struct mem_cgroup *memcg, *old;

	if (entry)
		return entry;
	/* The process pays, also when a kernel thread has decided for it. */
	memcg = get_mem_cgroup_from_mm(mm);
	old = set_active_memcg(memcg);
	entry = add_entry(log, key, d);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	return entry;
}

/* The caller keeps @log from being destroyed. */
void cbmm_row_log_add(struct xarray *log, struct mm_struct *mm, const struct cbmm_decision *d)
{
	struct cbmm_row_log *entry = find_or_add(mm, log, d);

	if (!entry)
		return;

	atomic_long_inc(&entry->verdicts[d->verdict]);
	atomic_long_inc(&entry->reasons[d->reason]);
	/* Nobody waits: if another thread is here, its decision is as recent. */
	if (spin_trylock(&entry->lock)) {
		entry->latest = *d;
		spin_unlock(&entry->lock);
	}
}

void cbmm_row_log_destroy(struct xarray *log)
{
	struct cbmm_row_log *entry;
	unsigned long key;

	xa_for_each(log, key, entry) {
		kfree(entry);
		cond_resched();
	}
	xa_destroy(log);
}
