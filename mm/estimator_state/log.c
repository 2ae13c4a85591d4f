// SPDX-License-Identifier: GPL-2.0
/*
 * The record of decisions: totals, the trace event, and a ring of recent ones for
 * each CPU. A writer shares its lock only with a reader, for one entry at a time.
 */
#include <linux/percpu.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "binding.h"
#include "log.h"
#include "row_log.h"

#define CREATE_TRACE_POINTS
#include <trace/events/cbmm.h>

/* The rings together hold about this many decisions. */
#define TOTAL_ENTRIES		16384U
#define MIN_RING_ENTRIES	256U
#define MAX_RING_ENTRIES	4096U

const char * const cbmm_verdict_names[NR_CBMM_VERDICTS] = {
	[CBMM_GRANT]			= "grant",
	[CBMM_DECLINE]			= "decline",
	[CBMM_GRANT_FAILED]		= "failed",
};

static const char * const checked_names[NR_CBMM_CHECKED] = {
	[CBMM_CHECKED_ZERO]		= "zero",
	[CBMM_CHECKED_COLLAPSE]		= "collapse",
	[CBMM_CHECKED_COMPACT]		= "compact",
};

static const enum vm_event_item vm_events[NR_CBMM_POINTS][NR_CBMM_VERDICTS] = {
	[CBMM_POINT_FAULT]	= { CBMM_FAULT_GRANT, CBMM_FAULT_DECLINE, CBMM_FAILED },
	[CBMM_POINT_KHUGEPAGED]	= { CBMM_COLLAPSE_GRANT, CBMM_COLLAPSE_DECLINE, CBMM_FAILED },
	[CBMM_POINT_PROMOTE]	= { CBMM_COLLAPSE_GRANT, CBMM_COLLAPSE_DECLINE, CBMM_FAILED },
	[CBMM_POINT_COMPACT]	= { CBMM_COMPACT_GRANT, CBMM_COMPACT_DECLINE, CBMM_FAILED },
	[CBMM_POINT_EAGER]	= { CBMM_EAGER_GRANT, CBMM_EAGER_DECLINE, CBMM_FAILED },
	[CBMM_POINT_PREZERO]	= { CBMM_PREZERO_GRANT, CBMM_PREZERO_DECLINE, CBMM_FAILED },
	[CBMM_POINT_PLACE]	= { CBMM_PLACE_GRANT, CBMM_PLACE_DECLINE, CBMM_FAILED },
	[CBMM_POINT_PIN]	= { CBMM_COLLAPSE_GRANT, CBMM_COLLAPSE_DECLINE, CBMM_FAILED },
	[CBMM_POINT_STEP]	= { CBMM_STEP_GRANT, CBMM_STEP_DECLINE, CBMM_FAILED },
	[CBMM_POINT_RESERVE]	= { CBMM_RESERVE_GRANT, CBMM_RESERVE_DECLINE, CBMM_FAILED },
	[CBMM_POINT_TAKE_BACK]	= { CBMM_TAKE_BACK_GRANT, CBMM_TAKE_BACK_DECLINE, CBMM_FAILED },
	[CBMM_POINT_SUPPLY]	= { CBMM_SUPPLY_GRANT, CBMM_SUPPLY_DECLINE, CBMM_FAILED },
	[CBMM_POINT_DEMOTE]	= { CBMM_DEMOTE_GRANT, CBMM_DEMOTE_DECLINE, CBMM_FAILED },
};

struct ring {
	spinlock_t lock;
	unsigned long written;
	struct cbmm_decision *entries;
};

struct totals {
	unsigned long decisions[NR_CBMM_POINTS][NR_CBMM_VERDICTS][NR_CBMM_REASONS];
	struct {
		unsigned long samples;
		unsigned long close;
		unsigned long error_percent;
	} checked[NR_CBMM_CHECKED];
};

static DEFINE_PER_CPU(struct ring, rings) = { .lock = __SPIN_LOCK_UNLOCKED(rings.lock) };
static DEFINE_PER_CPU(struct totals, totals);
/* 0 until every ring exists */
static unsigned int ring_size;

#define total(field)							\
({									\
	unsigned long __sum = 0;					\
	int __cpu;							\
									\
	for_each_possible_cpu(__cpu)					\
		/* Only for display. */					\
		__sum += data_race(per_cpu(totals, __cpu).field);	\
	__sum;								\
})

/* Not before the first profile, so that a machine without one pays no memory. */
int cbmm_log_init(void)
{
	unsigned int size = clamp(TOTAL_ENTRIES / num_possible_cpus(), MIN_RING_ENTRIES,
				  MAX_RING_ENTRIES);
	int cpu;

	for_each_possible_cpu(cpu) {
		struct ring *ring = per_cpu_ptr(&rings, cpu);

		if (!ring->entries)
			ring->entries = kvmalloc_node(array_size(size, sizeof(*ring->entries)),
						      GFP_KERNEL, cpu_to_node(cpu));
		if (!ring->entries)
			return -ENOMEM;
	}
	/* Pairs with the acquire in cbmm_log_snapshot(). */
	smp_store_release(&ring_size, size);
	return 0;
}

/* Decisions come in runs for one row, so the last entry is tried first. */
static struct cbmm_row_log *entry_in(struct cbmm_binding *binding, struct mm_struct *mm,
				     const struct cbmm_decision *d)
{
	struct cbmm_row_log *entry = READ_ONCE(binding->last_logged);

	if (entry && entry->key == cbmm_row_log_key(d))
		return entry;
	entry = cbmm_row_log_for(&binding->log, mm, d);
	/* The entry may be new: its key comes first, for the READ_ONCE() above. */
	smp_store_release(&binding->last_logged, entry);
	return entry;
}

static void record_by_row(struct mm_estimator *est, const struct cbmm_decision *d)
{
	struct cbmm_binding *binding;
	struct cbmm_row_log *entry;

	guard(rcu)();
	binding = rcu_dereference(est->binding);
	/* A row's number means nothing under the next profile. */
	if (d->binding_id && (!binding || binding->id != d->binding_id))
		return;
	entry = binding ? entry_in(binding, est->mm, d) :
			  cbmm_row_log_for(&est->unprofiled_log, est->mm, d);
	if (entry)
		cbmm_row_log_add(entry, d);
}

/* Once for each decision, after its action. @est is NULL for the pool. Does not sleep. */
void cbmm_record(struct mm_estimator *est, struct cbmm_decision *d)
{
	enum cbmm_point point = d->estimate.in.point;
	struct ring *ring = raw_cpu_ptr(&rings);

	d->time = ktime_get_mono_fast_ns();
	this_cpu_inc(totals.decisions[point][d->verdict][d->reason]);
	count_vm_event(vm_events[point][d->verdict]);
	trace_decision(d);
	if (est)
		record_by_row(est, d);

	guard(spinlock)(&ring->lock);
	ring->entries[ring->written++ % ring_size] = *d;
}

void cbmm_check_estimate(enum cbmm_checked what, u64 estimated, u64 took)
{
	u64 error = abs_diff(estimated, took);

	if (!took)
		return;
	this_cpu_inc(totals.checked[what].samples);
	if (4 * error <= took)
		this_cpu_inc(totals.checked[what].close);
	this_cpu_add(totals.checked[what].error_percent, 100 * error / took);
}

static int compare_times(const void *left, const void *right)
{
	const struct cbmm_decision *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

/* All that the rings hold, oldest first. The caller frees it with kvfree(). */
struct cbmm_decision *cbmm_log_snapshot(size_t *count)
{
	struct cbmm_decision *all;
	int cpu;

	*count = 0;
	/* Pairs with the release in cbmm_log_init(). */
	if (!smp_load_acquire(&ring_size))
		return ZERO_SIZE_PTR;
	all = kvmalloc_array(num_possible_cpus() * ring_size, sizeof(*all), GFP_KERNEL);
	if (!all)
		return NULL;

	for_each_possible_cpu(cpu) {
		struct ring *ring = per_cpu_ptr(&rings, cpu);
		/* Records that arrive from now on may be left out. */
		unsigned long i, used = min_t(unsigned long, data_race(ring->written), ring_size);

		for (i = 0; i < used; i++) {
			guard(spinlock)(&ring->lock);
			all[(*count)++] = ring->entries[i];
		}
		cond_resched();
	}
	sort(all, *count, sizeof(*all), compare_times, NULL);
	return all;
}

static void show_point(struct seq_file *m, enum cbmm_point point)
{
	int verdict, reason;

	for (verdict = 0; verdict < NR_CBMM_VERDICTS; verdict++) {
		for (reason = 0; reason < NR_CBMM_REASONS; reason++) {
			unsigned long count = total(decisions[point][verdict][reason]);

			if (count)
				seq_printf(m, "point=%s verdict=%s reason=%s count=%lu\n",
					   cbmm_point_names[point], cbmm_verdict_names[verdict],
					   cbmm_reason_names[reason], count);
		}
	}
}

int cbmm_stats_show(struct seq_file *m, void *unused)
{
	unsigned long records = 0, lost = 0;
	int cpu, i;

	for_each_possible_cpu(cpu) {
		/* Only for display. */
		unsigned long written = data_race(per_cpu(rings, cpu).written);

		records += written;
		lost += written - min_t(unsigned long, written, ring_size);
	}
	seq_printf(m, "records=%lu lost=%lu\n", records, lost);

	for (i = 0; i < NR_CBMM_POINTS; i++)
		show_point(m, i);
	for (i = 0; i < NR_CBMM_CHECKED; i++) {
		unsigned long samples = total(checked[i].samples);

		seq_printf(m, "estimate=%s samples=%lu within_25_percent=%lu mean_error_percent=%lu\n",
			   checked_names[i], samples, total(checked[i].close),
			   samples ? total(checked[i].error_percent) / samples : 0);
	}
	return 0;
}
