// SPDX-License-Identifier: GPL-2.0
/*
 * Populating memory as it becomes writable, in the system call that made it so.
 *
 * It goes a chunk at a time under the mmap read lock, so that a writer waits for
 * one chunk at most and a fatal signal ends it. Each chunk is decided with the
 * headroom of that moment. The allocations may block: if racing tasks overshoot a
 * limit together, reclaim takes these very pages back before it kills anybody.
 */
#include <linux/range.h>
#include <linux/sched/signal.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_benefits/benefits.h"
#include "../estimator_models/eager.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/log.h"
#include "../estimator_state/speculation.h"
#include "../internal.h"
#include "eager.h"

/*
 * The first page from @address that has never been touched, or @end. The others
 * are left alone: mprotect() must not undo copy-on-write or bring in swap.
 */
static unsigned long next_absent(struct mm_struct *mm, unsigned long address, unsigned long end)
{
	pmd_t *pmd = mm_find_pmd(mm, address);
	pte_t *first, *pte;

	if (!pmd || pmd_none(pmdp_get_lockless(pmd)))
		return address;
	first = pte_offset_map(pmd, address);
	if (!first)
		return end;
	for (pte = first; address < end && !pte_none(ptep_get_lockless(pte)); pte++)
		address += PAGE_SIZE;
	pte_unmap(first);
	return address;
}

/* The chunk lies within one block. Large pages may reach as far as @span_end. */
static void populate(struct cbmm_decision *d, struct mm_estimator *est, struct vm_area_struct *vma,
		     unsigned long span_end)
{
	const struct cbmm_inputs *in = &d->estimate.in;
	const struct range range = { .start = in->address, .end = span_end - 1 };
	unsigned long address = in->address, end = address + in->size;
	struct cbmm_stopwatch watch;
	unsigned int faults = 0;

	cbmm_speculate(est, true);
	cbmm_stopwatch_start(&watch);
	current->eager_range = &range;
	for (; address < end && (address = next_absent(est->mm, address, end)) < end;
	     address += PAGE_SIZE, faults++) {
		/* Without FAULT_FLAG_ALLOW_RETRY the lock is kept, and so the VMA. */
		if (fatal_signal_pending(current) ||
		    handle_mm_fault(vma, address, FAULT_FLAG_WRITE, NULL) & VM_FAULT_ERROR) {
			d->verdict = CBMM_GRANT_FAILED;
			break;
		}
	}
	current->eager_range = NULL;
	d->took = cbmm_stopwatch_read(&watch);
	/* Again, in case give-back passed by in the meantime. */
	cbmm_speculate(est, true);

	if (faults == in->pages)
		cbmm_learn(in->node, CBMM_COST_POPULATE, d->took / faults);
	cbmm_count(est, CBMM_GAIN_PAGES_AHEAD, faults);
	count_vm_events(CBMM_EAGER_PAGES, (address - in->address) >> PAGE_SHIFT);
}

/* Under mmap_lock. Deals with the next part of the range, and returns where to go on. */
static unsigned long eager_step(struct mm_estimator *est, unsigned long start, unsigned long end,
				u64 *budget)
{
	struct vm_area_struct *vma = find_vma_intersection(est->mm, start, end);
	unsigned long span_end, chunk_end;
	struct cbmm_decision d;

	if (!vma)
		return end;
	start = max(start, vma->vm_start);
	span_end = min(end, vma->vm_end);
	if (!vma_is_anonymous(vma) || !(vma->vm_flags & VM_WRITE) ||
	    !cbmm_decide_eager(&d, est, vma, start, &span_end, *budget))
		return span_end;

	chunk_end = start + d.estimate.in.size;
	/* A chunk that is there already may be part of a large page that this call made. */
	if (next_absent(est->mm, start, chunk_end) < chunk_end) {
		if (cbmm_acts(&d))
			populate(&d, est, vma, min_t(u64, span_end, start + *budget));
		cbmm_record(est, &d);
	}

	if (d.verdict == CBMM_GRANT) {
		*budget -= d.estimate.in.size;
		return chunk_end;
	}
	return cbmm_ends_eager_call(d.reason) ? end : span_end;
}

static noinline void populate_range(struct mm_estimator *est, unsigned long start,
				    unsigned long end)
{
	u64 budget = (u64)cbmm_setting(eager_max_mb) * SZ_1M;
	struct cbmm_benefit benefit = {};
	unsigned long until = end;

	/* Most mappings have no row, and should not pay for the lock. */
	if (!cbmm_benefit_of_populating(est, start, &until, &benefit) && until == end)
		return;
	while (start < end && !fatal_signal_pending(current) && !mmap_read_lock_killable(est->mm)) {
		start = eager_step(est, start, end, &budget);
		mmap_read_unlock(est->mm);
		cond_resched();
	}
	/* A page in this CPU's batch could not be given back from another. */
	lru_add_drain();
}

void cbmm_populate(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	if (!cbmm_off() && cbmm_setting(eager) && cbmm_benefit_populates(est))
		populate_range(est, start, end);
}
