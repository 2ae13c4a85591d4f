// SPDX-License-Identifier: GPL-2.0
/*
 * Reviews of the huge pages that shared memory got on a belief in its density. They go by
 * the object, since any process may fill the block and the one that guessed may be gone.
 */
#include <linux/delay.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>

#include "../estimator.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/log.h"
#include "charge.h"
#include "shared_review.h"
#include "shared_unused.h"

static void review_objects(struct work_struct *work);
static DECLARE_DELAYED_WORK(review_work, review_objects);

void cbmm_shared_review_wake(void)
{
	queue_delayed_work(system_unbound_wq, &review_work, msecs_to_jiffies(CBMM_REVIEW_MS));
}

void cbmm_shared_review_later(struct mm_estimator_object *object, unsigned long block)
{
	xa_set_mark(&object->guesses, block, CBMM_UNJUDGED);
	cbmm_shared_review_wake();
}

/* True if the guess is settled. @est is NULL if the process that made it has gone. */
static bool judge_block(struct mm_estimator_object *object, unsigned long block, u32 bloat,
			struct mm_estimator *est)
{
	struct cbmm_region region = { .density.bloat = bloat, .kept = &object->belief };
	struct folio *folio = cbmm_first_cached(object->inode, block);
	struct cbmm_use use = { .held = HPAGE_PMD_NR };
	u64 began = task_sched_runtime(current);
	enum cbmm_outcome outcome;
	unsigned int dropped = 0;
	struct cbmm_decision d;
	int node;

	if (!folio)
		return true;
	node = folio_nid(folio);
	folio_put(folio);
	if (!cbmm_may_drop_from(object->inode, block))
		return true;

	use.zeroes = cbmm_shared_zeroes(object->inode, block, 1);
	outcome = cbmm_decide_take_back(&d, est, &region, block << PMD_SHIFT, &use, node, 0);
	d.estimate.in.object_size = i_size_read(object->inode);
	if (d.verdict == CBMM_GRANT) {
		if (!cbmm_drop_shared_zeroes(object->inode, block, &dropped))
			d.verdict = CBMM_GRANT_FAILED;
		count_vm_events(CBMM_TAKEN_BACK, dropped);
		d.took = task_sched_runtime(current) - began;
	}
	cbmm_record(est, &d);
	if (d.verdict == CBMM_GRANT_FAILED)
		return false;

	if (est)
		cbmm_count(est, CBMM_GAIN_PAGES_UNUSED, use.zeroes);
	region.density.belief = data_race(object->belief);	/* a race loses one guess */
	cbmm_guess_ended(&region.density, CBMM_BY_NEIGHBOUR, outcome != CBMM_WRONG);
	cbmm_region_learned(&region);
	if (outcome == CBMM_WRONG || !use.zeroes)
		xa_erase(&object->guesses, block);
	return true;
}

static void review_block(struct mm_estimator_object *object, unsigned long block, void *entry,
			 struct mm_estimator *est)
{
	struct cbmm_shared_guess guess = cbmm_shared_guess_of(entry);
	u32 zeroes = cbmm_shared_zeroes(object->inode, block, HPAGE_PMD_NR / CBMM_REVIEW_SAMPLES | 1);

	zeroes = min(zeroes, CBMM_REVIEW_SAMPLES);
	if (!cbmm_still_filling(zeroes, guess.zero_samples, 0) &&
	    (judge_block(object, block, guess.bloat, est) || ++guess.failures == CBMM_REVIEW_TRIES))
		xa_clear_mark(&object->guesses, block, CBMM_UNJUDGED);
	guess.zero_samples = zeroes;
	xa_cmpxchg(&object->guesses, block, entry, xa_mk_value(guess.word), 0);
}

static bool review_object(struct mm_estimator_object *object, void *unused)
{
	unsigned long block;
	void *entry;

	xa_for_each_marked(&object->guesses, block, entry, CBMM_UNJUDGED) {
		struct mm_struct *mm = cbmm_object_guesser(object);
		u64 began = task_sched_runtime(current), spent;

		review_block(object, block, entry, mm ? cbmm_of(mm) : NULL);
		spent = task_sched_runtime(current) - began;
		if (mm) {
			cbmm_charge(mm, spent);
			mmput_async(mm);
		}
		if (cbmm_off())
			return false;
		cbmm_shared_review_wake();
		fsleep(cbmm_rest_owed(spent, CBMM_REVIEW_PERCENT) / NSEC_PER_USEC);
	}
	return true;
}

static void review_objects(struct work_struct *work)
{
	if (!cbmm_off())
		cbmm_visit_objects(review_object, NULL);
}

void cbmm_shared_review_stop(void)
{
	cancel_delayed_work_sync(&review_work);
}
