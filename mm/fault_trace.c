// SPDX-License-Identifier: GPL-2.0
/*
 * Timing page faults, of any process, and noting why they were slow.
 *
 * The record lives on the stack of fault_trace_handle() and the task points to
 * it. The hooks follow that pointer, so the key may flip in the middle of a fault.
 */
#include <linux/mm_fault_trace.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/seq_file.h>

#define CREATE_TRACE_POINTS
#include <trace/events/fault_trace.h>

/* Bucket N holds the times below 2^N ns; the last, all from 34 s up. */
#define NR_BUCKETS	37
#define ALL_CAUSES	NR_FAULT_CAUSES

struct fault_trace {
	u32 causes;
	int depth[NR_FAULT_PHASES];
	u64 phase_ns[NR_FAULT_PHASES];
	u64 phase_began;
};

struct histogram {
	u64 total_ns;
	unsigned long buckets[NR_BUCKETS];
};

unsigned int fault_trace_threshold_us __read_mostly = 50;
module_param_named(threshold_us, fault_trace_threshold_us, uint, 0644);

DEFINE_STATIC_KEY_FALSE(fault_trace_enabled);
unsigned int fault_histograms __read_mostly;
static DEFINE_PER_CPU(struct histogram, histograms[NR_FAULT_CAUSES + 1]);

int fault_trace_get(void)
{
	static_branch_inc(&fault_trace_enabled);
	return 0;
}

void fault_trace_put(void)
{
	static_branch_dec(&fault_trace_enabled);
}

/* Serialised by the caller. */
void fault_histograms_changed(void)
{
	if (READ_ONCE(fault_histograms))
		fault_trace_get();
	else
		fault_trace_put();
}

/* An interrupt's allocations are not the fault's. */
static struct fault_trace *current_trace(void)
{
	return in_task() ? current->fault_trace : NULL;
}

void __fault_trace_cause(enum fault_cause cause)
{
	struct fault_trace *trace = current_trace();

	if (trace)
		trace->causes |= BIT(cause);
}

void __fault_trace_phase(enum fault_phase phase, int depth)
{
	struct fault_trace *trace = current_trace();
	int open;
	u64 now;

	if (!trace)
		return;
	now = ktime_get_mono_fast_ns();
	for (open = NR_FAULT_PHASES - 1; open >= 0; open--) {
		if (trace->depth[open] > 0) {
			trace->phase_ns[open] += now - trace->phase_began;
			break;
		}
	}
	trace->phase_began = now;
	trace->depth[phase] += depth;
}

static void count_fault(unsigned long causes, u64 ns)
{
	int bucket = min(fls64(ns), NR_BUCKETS - 1), cause;

	causes |= BIT(ALL_CAUSES);
	for_each_set_bit(cause, &causes, ALL_CAUSES + 1) {
		this_cpu_inc(histograms[cause].buckets[bucket]);
		this_cpu_add(histograms[cause].total_ns, ns);
	}
}

/* Calls handle_mm_fault() back, which then finds the task already tracing. */
vm_fault_t fault_trace_handle(struct vm_area_struct *vma, unsigned long address,
			      unsigned int flags, struct pt_regs *regs)
{
	/* Not local_clock(): the task may sleep, and wake on another CPU. */
	u64 began = ktime_get_mono_fast_ns(), ns;
	struct fault_trace trace = {};
	vm_fault_t ret;

	current->fault_trace = &trace;
	ret = handle_mm_fault(vma, address, flags, regs);
	current->fault_trace = NULL;
	ns = max_t(s64, ktime_get_mono_fast_ns() - began, 0);

	if (READ_ONCE(fault_histograms))
		count_fault(trace.causes, ns);
	if (ns >= (u64)READ_ONCE(fault_trace_threshold_us) * NSEC_PER_USEC)
		trace_fault(address, ns, trace.phase_ns[FAULT_PHASE_ALLOC],
			    trace.phase_ns[FAULT_PHASE_CLEAR], trace.causes);
	return ret;
}

static void show_histogram(struct seq_file *m, const char *name, int cause)
{
	struct histogram sum = {};
	unsigned long count = 0;
	int cpu, i;

	for_each_possible_cpu(cpu) {
		const struct histogram *part = per_cpu_ptr(&histograms[cause], cpu);

		/* Faults go on meanwhile, so the sums may differ by a few. */
		sum.total_ns += data_race(part->total_ns);
		for (i = 0; i < NR_BUCKETS; i++)
			sum.buckets[i] += data_race(part->buckets[i]);	/* likewise */
	}
	for (i = 0; i < NR_BUCKETS; i++)
		count += sum.buckets[i];

	seq_printf(m, "cause=%s count=%lu total=%llu", name, count, sum.total_ns);
	for (i = 0; i < NR_BUCKETS; i++)
		if (sum.buckets[i])
			seq_printf(m, " lt_%llu=%lu", BIT_ULL(i), sum.buckets[i]);
	seq_putc(m, '\n');
}

int fault_histograms_show(struct seq_file *m, void *unused)
{
	static const struct trace_print_flags names[] = { FAULT_CAUSE_NAMES };
	int cause;

	static_assert(ARRAY_SIZE(names) == NR_FAULT_CAUSES);
	show_histogram(m, "all", ALL_CAUSES);
	for (cause = 0; cause < NR_FAULT_CAUSES; cause++)
		show_histogram(m, names[cause].name, cause);
	return 0;
}
