// SPDX-License-Identifier: GPL-2.0
/*
 * Long-term pins. A pinned page can be neither collapsed nor given back, so this
 * is the last chance for both: a block that the pin covers wholly should be huge,
 * and a large page that it covers in part must hold nothing that is unused.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "../estimator.h"
#include "../estimator_state/log.h"
#include "collapse.h"
#include "pin.h"
#include "unused.h"

/* The pin uses the pages from @first up to @end, unless they have been unmapped. */
static bool wasteful(struct folio *folio, long first, long end)
{
	long nr = folio_nr_pages(folio), unused = cbmm_unmapped_pages(folio);

	if (!unused)
		unused = cbmm_unused_pages(folio, 0, first) + cbmm_unused_pages(folio, end, nr);
	return cbmm_worth_giving_back(CBMM_PRESSURE_LAST, nr, unused, 0);
}

/* The caller may hold mmap_lock. */
void cbmm_pin_split(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	cbmm_split_range(est->mm, start, end, wasteful);
}

/* Here it must not. */
void cbmm_pin_collapse(struct mm_estimator *est, unsigned long start, unsigned long end)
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
