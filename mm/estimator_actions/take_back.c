// SPDX-License-Identifier: GPL-2.0
/*
 * Reviewing guesses, and taking the wrong ones back by splitting their folios.
 *
 * One work item serves all the processes that have open guesses. They take turns, a
 * block at a time, so that one with many does not hold up the rest.
 */
#include <linux/delay.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/workqueue.h>

#include "../estimator.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/log.h"
#include "../estimator_state/touch.h"
#include "charge.h"
#include "promote_queue.h"
#include "take_back.h"
#include "unused.h"

#define PERIOD		msecs_to_jiffies(CBMM_REVIEW_MS)

static void review_all(struct work_struct *work);

static DECLARE_DELAYED_WORK(review_work, review_all);
/* Processes that are due for a round or in one, and those that wait, the earliest first */
static LIST_HEAD(due);
static LIST_HEAD(waiting);
static DEFINE_SPINLOCK(lists_lock);

static void wait_for_round(struct cbmm_growth *growth)
{
	growth->review_at = jiffies + PERIOD;
	list_move_tail(&growth->link, &waiting);
	if (!cbmm_off())
		queue_delayed_work(system_unbound_wq, &review_work, PERIOD);
}

/* After a guess has been stored. */
static void enlist(struct mm_estimator *est)
{
	/* Pairs with the barrier in end_turn(): that sees the guess, or we see the flag clear. */
	smp_mb();
	if (test_bit(CBMM_GUESSING, &est->flags))
		return;
	guard(spinlock)(&lists_lock);
	if (!test_and_set_bit(CBMM_GUESSING, &est->flags))
		wait_for_round(&est->growth);
}

/* The block has been given pages that may never be touched. Does not sleep. */
void cbmm_review_later(struct mm_estimator *est, unsigned long address, struct cbmm_guess guess)
{
	cbmm_guess_store(est, address, guess);
	enlist(est);
}

/* Guesses follow their pages, through mremap() and into a child that may outlive its parent. */
void cbmm_review_copies(struct mm_estimator *est, unsigned long to, struct mm_estimator *source,
			unsigned long from, unsigned long len)
{
	if (cbmm_off() || xa_empty(&source->growth.guesses))
		return;
	cbmm_guesses_copy(est, to, source, from, len);
	enlist(est);
}

void cbmm_review_exit(struct mm_estimator *est)
{
	scoped_guard(spinlock, &lists_lock)
		list_del(&est->growth.link);
	xa_destroy(&est->growth.guesses);
}

struct review {
	struct mm_estimator *est;
	unsigned long block;
	struct cbmm_use use;
	bool zeroes_count;
	unsigned int zero_samples;
	int node;
	bool busy;
};

static void visit_large_folios(struct review *review,
			       void (*visit)(struct review *review, struct folio *folio))
{
	struct cbmm_walk walk = {
		.mm = review->est->mm,
		.address = review->block,
		.end = review->block + PMD_SIZE,
	};

	while (walk.address < walk.end) {
		struct folio *folio = cbmm_walk_step(&walk);

		if (folio) {
			visit(review, folio);
			folio_put(folio);
		}
		cond_resched();
	}
}

/* The stride is odd, so as not to keep time with the process's. */
static void sample(struct review *review, struct folio *folio)
{
	long stride = HPAGE_PMD_NR / CBMM_REVIEW_SAMPLES | 1;

	if (folio_order(folio) == PMD_ORDER)
		for (long i = 0; i < HPAGE_PMD_NR; i += stride)
			review->zero_samples += cbmm_zero_pages(folio, i, i + 1);
}

static long unused_pages(const struct review *review, struct folio *folio, long *zeroes)
{
	*zeroes = review->zeroes_count ? cbmm_zero_pages(folio, 0, folio_nr_pages(folio)) : 0;
	return cbmm_unmapped_pages(folio) + *zeroes;
}

static void measure(struct review *review, struct folio *folio)
{
	long zeroes;

	review->use.unmapped += unused_pages(review, folio, &zeroes) - zeroes;
	review->use.zeroes += zeroes;
	review->use.held += folio_nr_pages(folio);
	review->node = folio_nid(folio);
}

/* A huge page was measured a moment ago, and is not worth reading again. */
static void split_unused(struct review *review, struct folio *folio)
{
	long zeroes;

	if (folio_order(folio) < PMD_ORDER && !unused_pages(review, folio, &zeroes))
		return;
	if (folio_maybe_dma_pinned(folio) || !cbmm_drop_unused(folio))
		review->busy = true;
}

/*
 * A page of zeroes was not touched, unless the process writes zeroes: as it does if
 * the page that it faulted on holds them. Such a run has proved itself by its faults.
 */
static bool zeroes_count(struct cbmm_guess guess, struct vm_area_struct *vma, unsigned long touched)
{
	if (guess.grounds == CBMM_BY_COPY)
		return false;
	if (guess.grounds == CBMM_BY_SCATTER || guess.grounds == CBMM_BY_NEIGHBOUR)
		return true;
	return !guess.writes_zeroes &&
	       !(guess.written && vma && vma_is_anonymous(vma) && cbmm_holds_zeroes(vma, touched));
}

static bool look_at_table(struct review *review, struct cbmm_guess guess)
{
	unsigned long touched = review->block + guess.touched * PAGE_SIZE;
	struct mm_struct *mm = review->est->mm;

	if (!mmap_read_trylock(mm))
		return false;
	if (find_vma_intersection(mm, review->block, review->block + PMD_SIZE))
		review->use.vacant = PTRS_PER_PTE - cbmm_pages_written(mm, review->block);
	review->zeroes_count = zeroes_count(guess, vma_lookup(mm, touched), touched);
	mmap_read_unlock(mm);
	return true;
}

/* Returns what becomes of the guess. */
static struct cbmm_guess conclude(struct review *review, struct cbmm_guess guess)
{
	unsigned long touched = review->block + guess.touched * PAGE_SIZE;
	struct mm_estimator *est = review->est;
	u64 began = task_sched_runtime(current);
	enum cbmm_outcome outcome;
	struct cbmm_region region;
	struct cbmm_decision d;
	bool known;

	visit_large_folios(review, measure);
	if (!review->use.held)
		return (struct cbmm_guess) {};
	known = cbmm_region_at(est, touched, &region);
	outcome = cbmm_decide_take_back(&d, est, known ? &region : NULL, review->block,
					&review->use, review->node, guess.waits);

	if (d.verdict == CBMM_GRANT) {
		visit_large_folios(review, split_unused);
		if (review->busy)
			d.verdict = CBMM_GRANT_FAILED;
		else
			count_vm_events(CBMM_TAKEN_BACK, d.estimate.in.untouched);
		d.took = task_sched_runtime(current) - began;
	}
	if (d.verdict != CBMM_DECLINE || (!guess.waits && guess.grounds != CBMM_BY_COPY))
		cbmm_record(est, &d);
	if (!guess.waits && !guess.failures)
		cbmm_count(est, CBMM_GAIN_PAGES_UNUSED, review->use.zeroes);
	if (known && !guess.waits && !review->busy && guess.grounds != CBMM_BY_COPY) {
		cbmm_guess_ended(&region.density, guess.grounds, outcome != CBMM_WRONG);
		cbmm_region_learned(&region);
	}
	/* The block may be promoted now, or the pool may be wanted less. */
	if (cbmm_guess_in_doubt(guess))
		cbmm_promote_kick(est, review->block, PMD_SIZE);

	if (outcome == CBMM_RIGHT_BUT_WAITING)
		guess.waits++;
	else if (!review->busy || ++guess.failures == CBMM_REVIEW_TRIES)
		guess.open = false;
	return guess;
}

static void review_block(struct mm_estimator *est, unsigned long block, struct cbmm_guess guess)
{
	struct review review = { .est = est, .block = block };
	struct cbmm_guess next = guess;

	if (!look_at_table(&review, guess))
		return;
	if (review.zeroes_count)
		visit_large_folios(&review, sample);
	next.zero_samples = min_t(unsigned int, review.zero_samples, CBMM_REVIEW_SAMPLES);
	if (!cbmm_still_filling(next.zero_samples, guess.zero_samples, review.use.vacant))
		next = conclude(&review, next);
	cbmm_guess_replace(est, block, guess, next);
}

/* The next process that is due, with a user of its mm. If none is, we are called again. */
static struct mm_estimator *begin_turn(void)
{
	struct cbmm_growth *growth, *next;

	guard(spinlock)(&lists_lock);
	list_for_each_entry_safe(growth, next, &waiting, link) {
		long left = growth->review_at - jiffies;

		if (left > 0) {
			if (list_empty(&due))
				mod_delayed_work(system_unbound_wq, &review_work, left);
			break;
		}
		growth->review_from = 0;
		growth->review_at = jiffies + PERIOD;
		list_move_tail(&growth->link, &due);
	}
	list_for_each_entry_safe(growth, next, &due, link) {
		struct mm_estimator *est = container_of(growth, struct mm_estimator, growth);

		if (mmget_not_zero(est->mm))
			return est;
		list_del_init(&growth->link);
		/* It may have been the last that was due. */
		queue_delayed_work(system_unbound_wq, &review_work, 0);
	}
	return NULL;
}

static void end_turn(struct mm_estimator *est, bool round_over)
{
	guard(spinlock)(&lists_lock);
	if (!round_over) {
		list_move_tail(&est->growth.link, &due);
		return;
	}
	list_del_init(&est->growth.link);
	clear_bit(CBMM_GUESSING, &est->flags);
	/* Pairs with the barrier in enlist(). */
	smp_mb__after_atomic();
	if (!xa_empty(&est->growth.guesses)) {
		set_bit(CBMM_GUESSING, &est->flags);
		wait_for_round(&est->growth);
	}
}

static void review_all(struct work_struct *work)
{
	u64 now = task_sched_runtime(current), rested_at = now, began, spent;
	struct mm_estimator *est;

	while (!cbmm_off() && (est = begin_turn())) {
		unsigned long *block = &est->growth.review_from;
		void *entry = xa_find(&est->growth.guesses, block, ULONG_MAX, XA_PRESENT);

		if (entry)
			review_block(est, (*block)++ << PMD_SHIFT, cbmm_guess_of(entry));
		end_turn(est, !entry);
		began = now;
		now = task_sched_runtime(current);
		cbmm_charge(est->mm, now - began);
		mmput_async(est->mm);

		spent = now - rested_at;
		if (spent >= CBMM_REVIEW_BURST_NS) {
			fsleep(cbmm_rest_owed(spent, CBMM_REVIEW_PERCENT) / NSEC_PER_USEC);
			rested_at += spent;
		}
	}
}

/* After a spell of "off". */
void cbmm_review_wake(void)
{
	queue_delayed_work(system_unbound_wq, &review_work, 0);
}

void cbmm_review_stop(void)
{
	/* Whoever still saw the old mode has queued the work by the time that we hold this. */
	spin_lock(&lists_lock);
	spin_unlock(&lists_lock);
	cancel_delayed_work_sync(&review_work);
}
