// SPDX-License-Identifier: GPL-2.0
/*
 * Long-term pins. A pinned page can be neither collapsed nor given back, so this
 * is the last chance for both: a block that the pin covers wholly should be huge,
 * and a large page that it covers in part must hold nothing that is unused.
 */
#include <linux/sched/signal.h>

#include "actions.h"

static bool wasteful_if_written(struct folio *folio, long first, long end)
{
	return cbmm_unmapped_pages(folio) || cbmm_unused_pages(folio, 0, first) ||
	       cbmm_unused_pages(folio, end, folio_nr_pages(folio));
}

static void split_wasteful(struct mm_estimator *est, unsigned long start, unsigned long end,
			   bool write)
{
	cbmm_split_range(est->mm, start, end, wasteful_if_written);
}

static void collapse_covered(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	unsigned int flags = memalloc_pin_save();
	struct cbmm_decision d;
	unsigned long address;

	for (address = ALIGN(start, PMD_SIZE); address + PMD_SIZE <= end; address += PMD_SIZE) {
		bool mapped, decided;

		if (fatal_signal_pending(current) || mmap_read_lock_killable(est->mm))
			break;
		mapped = vma_lookup(est->mm, address);
		decided = cbmm_decide_block(&d, est, address, CBMM_POINT_PIN);
		mmap_read_unlock(est->mm);
		/* The pin will end here too. */
		if (!mapped)
			break;
		if (decided) {
			if (cbmm_acts(&d))
				cbmm_collapse(est, &d);
			cbmm_record(est, &d);
		}
		cond_resched();
	}
	memalloc_pin_restore(flags);
}

void __mm_estimator_pin_fast(struct mm_estimator *est, unsigned long start, unsigned long end,
			     bool write)
{
	if (cbmm_governs(est))
		split_wasteful(est, start, end, write);
	if (cbmm_decides(est))
		collapse_covered(est, start, end);
}

/* The caller may hold mmap_lock, which rules a collapse out. */
void __mm_estimator_pin_begin(struct mm_estimator *est, struct range *range, unsigned long start,
			      unsigned long end, bool write)
{
	if (!cbmm_governs(est))
		return;
	split_wasteful(est, start, end, write);
	range->start = start;
	range->end = end - 1;
	current->eager_range = range;
}
