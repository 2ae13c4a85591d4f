/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the time of a page fault went. Each hook is a static branch unless the
 * cbmm:fault event or the fault histograms are on.
 */
#ifndef _LINUX_MM_FAULT_TRACE_H
#define _LINUX_MM_FAULT_TRACE_H

#include <linux/cleanup.h>
#include <linux/jump_label.h>
#include <linux/mm.h>
#include <linux/sched.h>

/* Bit numbers in the event's "causes", and so ABI. */
enum fault_cause {
	FAULT_CAUSE_HUGE,
	FAULT_CAUSE_MULTI_SIZE,
	FAULT_CAUSE_POOL,
	FAULT_CAUSE_ZERO_PAGE,
	FAULT_CAUSE_COW,
	FAULT_CAUSE_FALLBACK,
	FAULT_CAUSE_COMPACTION,
	FAULT_CAUSE_RECLAIM,
	FAULT_CAUSE_HUGE_FAILED,
	NR_FAULT_CAUSES
};

/* Phases nest, and time goes to the last one in this list that is open. */
enum fault_phase {
	FAULT_PHASE_ALLOC,
	FAULT_PHASE_CLEAR,
	NR_FAULT_PHASES
};

#ifdef CONFIG_FAULT_TRACE

DECLARE_STATIC_KEY_FALSE(fault_trace_enabled);

static inline bool fault_trace_on(void)
{
	return static_branch_unlikely(&fault_trace_enabled);
}

/* Should this fault be handed to fault_trace_handle()? */
static inline bool fault_trace_wanted(void)
{
	return fault_trace_on() && !current->fault_trace;
}

#else

static inline bool fault_trace_on(void) { return false; }
static inline bool fault_trace_wanted(void) { return false; }

#endif

struct seq_file;

extern unsigned int fault_trace_threshold_us;
extern unsigned int fault_histograms;

void fault_histograms_changed(void);
int fault_histograms_show(struct seq_file *m, void *unused);
vm_fault_t fault_trace_handle(struct vm_area_struct *vma, unsigned long address,
			      unsigned int flags, struct pt_regs *regs);
int fault_trace_get(void);
void fault_trace_put(void);
void __fault_trace_cause(enum fault_cause cause);
void __fault_trace_phase(enum fault_phase phase, int depth);

static inline void fault_trace_cause(enum fault_cause cause)
{
	if (fault_trace_on())
		__fault_trace_cause(cause);
}

static __always_inline void fault_trace_phase(enum fault_phase phase, int depth)
{
	if (fault_trace_on())
		__fault_trace_phase(phase, depth);
}

/* Around the preparation of a page that was allocated with @gfp. */
static __always_inline void fault_trace_prep(gfp_t gfp, int depth)
{
	if (fault_trace_on() && want_init_on_alloc(gfp))
		__fault_trace_phase(FAULT_PHASE_CLEAR, depth);
}

DEFINE_LOCK_GUARD_0(fault_trace_alloc, fault_trace_phase(FAULT_PHASE_ALLOC, 1),
		    fault_trace_phase(FAULT_PHASE_ALLOC, -1))
DEFINE_LOCK_GUARD_0(fault_trace_clear, fault_trace_phase(FAULT_PHASE_CLEAR, 1),
		    fault_trace_phase(FAULT_PHASE_CLEAR, -1))

#endif /* _LINUX_MM_FAULT_TRACE_H */
