// SPDX-License-Identifier: GPL-2.0
/*
 * Giving up a cold huge page for a block of the same process that is in use, and for
 * which none could be made. Once it is split, compaction can empty its pageblock.
 *
 * No more are split than there are such blocks. So if others take the pages, or
 * compaction still fails, the process does not go on losing them.
 */
#include <linux/pagemap.h>
#include <linux/sched/cputime.h>

#include "../estimator.h"
#include "../estimator_state/log.h"
#include "demote.h"
#include "promote_queue.h"
#include "unused.h"

static bool try_split(struct folio *folio)
{
	bool done;

	if (!folio_trylock(folio))
		return false;
	done = folio_test_anon(folio) && !split_folio(folio);
	folio_unlock(folio);
	return done;
}

static void decide_and_split(struct mm_estimator *est, unsigned long block, struct folio *folio)
{
	struct cbmm_sampling *s = &est->sampling;
	u64 began = task_sched_runtime(current);
	struct cbmm_decision d;

	cbmm_decide_demotion(&d, est, block, folio_nid(folio), s->last.starved_worth_ns / s->last.starved);
	if (cbmm_acts(&d) && !try_split(folio))
		d.verdict = CBMM_GRANT_FAILED;
	if (cbmm_acts(&d)) {
		d.took = task_sched_runtime(current) - began;
		s->demoted++;
		s->this.demoted = true;
		cbmm_promote_kick(est, 0, TASK_SIZE_MAX);
	}
	cbmm_record(est, &d);
}

/* For the sampler, which holds a user of the mm and no lock. */
void cbmm_demote(struct mm_estimator *est, unsigned long block)
{
	struct cbmm_walk walk = { .mm = est->mm, .address = block, .end = block + PMD_SIZE };
	struct folio *folio;

	if (est->sampling.demoted >= est->sampling.last.starved || !cbmm_setting(compact) ||
	    !cbmm_setting(promote))
		return;
	folio = cbmm_walk_step(&walk);
	if (!folio)
		return;
	/* Compaction could not move the pages of one that is held, and another process may use it. */
	if (folio_order(folio) == PMD_ORDER && !folio_likely_mapped_shared(folio) &&
	    !folio_maybe_dma_pinned(folio) && !folio_test_unevictable(folio))
		decide_and_split(est, block, folio);
	folio_put(folio);
}
