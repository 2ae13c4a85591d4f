// SPDX-License-Identifier: GPL-2.0
/*
 * Making a large page give up what its process has given up.
 *
 * Core mm frees the unmapped part of a large folio only under pressure, and until
 * then it stays charged. Here such a folio is split about a second later. Folios
 * are noted by frame number and looked up afresh: a reference would get in
 * everybody's way.
 */
#include <linux/workqueue.h>

#include "../internal.h"
#include "trim.h"
#include "unused.h"

#define DELAY		msecs_to_jiffies(CBMM_TRIM_DELAY_MS)
#define REST		msecs_to_jiffies(CBMM_TRIM_REST_MS)

static void trim_noted(struct work_struct *work);

static DEFINE_XARRAY(noted);
static DECLARE_DELAYED_WORK(trim_work, trim_noted);

/* This fails only if memory is short, and then the deferred-split shrinker is at work. */
static void note(unsigned long pfn)
{
	if (!xa_load(&noted, pfn) &&
	    !xa_insert(&noted, pfn, xa_mk_value(0), GFP_NOWAIT | __GFP_NOMEMALLOC))
		queue_delayed_work(system_unbound_wq, &trim_work, DELAY);
}

void cbmm_trim_later(struct mm_estimator *est, struct folio *folio)
{
	guard(rcu)();
	if (cbmm_governs(est))
		note(folio_pfn(folio));
}

static void trim(unsigned long pfn)
{
	struct page *page = pfn_to_online_page(pfn);
	struct folio *folio = page ? folio_get_nontail_page(page) : NULL;
	long unmapped = 0;

	if (!folio)
		return;
	if (folio_test_large(folio) && folio_test_anon(folio) && !folio_test_hugetlb(folio) &&
	    folio_mapped(folio))
		unmapped = cbmm_unmapped_pages(folio);
	if (unmapped && (folio_maybe_dma_pinned(folio) || !cbmm_drop_unused(folio)))
		note(pfn);
	else
		count_vm_events(CBMM_GIVEN_BACK, unmapped);
	folio_put(folio);
}

static void trim_noted(struct work_struct *work)
{
	u64 until = ktime_get_ns() + CBMM_TRIM_BURST_MS * NSEC_PER_MSEC;
	static unsigned long cursor;
	unsigned long pfn;
	void *entry;

	xa_for_each_start(&noted, pfn, entry, cursor) {
		if (ktime_get_ns() > until) {
			cursor = pfn;
			mod_delayed_work(system_unbound_wq, &trim_work, REST);
			return;
		}
		xa_erase(&noted, pfn);
		trim(pfn);
		cond_resched();
	}
	cursor = 0;
	if (!xa_empty(&noted))
		queue_delayed_work(system_unbound_wq, &trim_work, DELAY);
}

/* Once no process is governed. */
void cbmm_trim_stop(void)
{
	synchronize_rcu();
	cancel_delayed_work_sync(&trim_work);
	xa_destroy(&noted);
}
