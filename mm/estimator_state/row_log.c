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
	entry->key = key;
	spin_lock_init(&entry->lock);
	entry->latest = *first;

	other = xa_cmpxchg(log, key, NULL, entry, GFP_LOG);
	if (!other)
		return entry;
	kfree(entry);
	return xa_is_err(other) ? NULL : other;
}

/* The entry for @d, or NULL without memory. The caller keeps @log from being destroyed. */
struct cbmm_row_log *cbmm_row_log_for(struct xarray *log, struct mm_struct *mm,
				      const struct cbmm_decision *d)
{
	unsigned long key = cbmm_row_log_key(d);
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
