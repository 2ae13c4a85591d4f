// SPDX-License-Identifier: GPL-2.0
/*
 * The processes that wait for promotion, and which is next.
 *
 * A process joins when its pages change, and is due once it has paused. Among the
 * users whose turn it is, the best block goes first.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "../estimator_models/promotion.h"
#include "promote_queue.h"
#include "promote_shares.h"

struct cbmm_thread cbmm_promoter;

/* Faults add to arrivals, so that they never wait for a walk of the queue. */
static LIST_HEAD(arrivals);
static DEFINE_SPINLOCK(arrivals_lock);
static LIST_HEAD(queue);
static DEFINE_MUTEX(queue_lock);

void cbmm_promote_exit(struct mm_estimator *est)
{
	scoped_guard(spinlock, &arrivals_lock)
		list_del(&est->promotion.arrival);
	scoped_guard(mutex, &queue_lock)
		list_del(&est->promotion.link);
	kfree(est->promotion.survey);
}

/* Have the process surveyed soon. Takes the global lock once for each survey. */
void cbmm_promote_kick(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	unsigned long now = jiffies;

	if (READ_ONCE(p->last_change) != now)
		WRITE_ONCE(p->last_change, now);
	if (test_bit(0, &p->changed) || test_and_set_bit(0, &p->changed))
		return;

	WRITE_ONCE(p->first_change, now);
	scoped_guard(spinlock, &arrivals_lock)
		list_move_tail(&p->arrival, &arrivals);
	cbmm_thread_wake(&cbmm_promoter);
}

void cbmm_promote_kick_all(void)
{
	struct mm_estimator *est;

	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link)
		cbmm_promote_kick(est);
}

unsigned long cbmm_promote_queue_length(void)
{
	struct cbmm_promotion *p;
	unsigned long blocks = 0;

	guard(mutex)(&queue_lock);
	list_for_each_entry(p, &queue, link)
		blocks += READ_ONCE(p->queued);
	return blocks;
}

/* Times are plain jiffies, which do not wrap in 64 bits. */
static unsigned long survey_due(const struct cbmm_promotion *p)
{
	unsigned long due = p->retry_ms && !p->survey ? p->retry_at : CBMM_NEVER;

	if (test_bit(0, &p->changed))
		due = min3(due, READ_ONCE(p->last_change) + msecs_to_jiffies(CBMM_SETTLE_MS),
			   READ_ONCE(p->first_change) + msecs_to_jiffies(CBMM_MAX_UNSETTLED_MS));
	return max(due, p->next_survey);
}

bool cbmm_survey_is_due(const struct cbmm_promotion *p)
{
	unsigned long now = jiffies;

	return survey_due(p) <= now;
}

static unsigned long work_due(const struct cbmm_promotion *p)
{
	return max(p->survey ? 0 : survey_due(p), p->paused_until);
}

/* Surveys come first: they may find something better than anything that is queued. */
static u64 urgency(const struct cbmm_promotion *p)
{
	return p->surveying || cbmm_survey_is_due(p) ? U64_MAX : p->best_net;
}

static void admit_arrivals(void)
{
	struct cbmm_promotion *p, *next;

	guard(spinlock)(&arrivals_lock);
	list_for_each_entry_safe(p, next, &arrivals, arrival) {
		list_del_init(&p->arrival);
		list_move_tail(&p->link, &queue);
	}
}

/* The process to work for, with a user of its mm; or NULL, and when to look again. */
struct mm_estimator *cbmm_promote_pick(unsigned long *wake_at)
{
	struct cbmm_promotion *p, *next, *best = NULL;
	unsigned long now = jiffies;
	struct mm_estimator *est;
	u64 least = U64_MAX;

	*wake_at = CBMM_NEVER;
	guard(mutex)(&queue_lock);
	admit_arrivals();
	list_for_each_entry_safe(p, next, &queue, link) {
		unsigned long due = work_due(p);

		if (due == CBMM_NEVER) {
			list_del_init(&p->link);
			continue;
		}
		*wake_at = min(*wake_at, due);
		if (due > now)
			continue;
		if (!p->survey)
			cbmm_share_assign(container_of(p, struct mm_estimator, promotion));
		least = min(least, cbmm_share_used(p));
	}
	if (least == U64_MAX)
		return NULL;
	cbmm_share_set_least(least);

	list_for_each_entry(p, &queue, link)
		if (work_due(p) <= now && cbmm_has_turn(cbmm_share_used(p), least) &&
		    (!best || urgency(p) > urgency(best)))
			best = p;
	if (!best)
		return NULL;

	est = container_of(best, struct mm_estimator, promotion);
	if (!mmget_not_zero(est->mm)) {
		list_del_init(&best->link);
		return NULL;
	}
	list_move_tail(&best->link, &queue);
	return est;
}

void cbmm_drop_survey(struct cbmm_promotion *p)
{
	kfree(p->survey);
	p->survey = NULL;
	p->surveying = false;
	WRITE_ONCE(p->queued, 0);
}

/* Once the thread has stopped. */
void cbmm_drop_surveys(void)
{
	struct cbmm_promotion *p;

	guard(mutex)(&queue_lock);
	list_for_each_entry(p, &queue, link) {
		guard(mutex)(&p->lock);
		cbmm_drop_survey(p);
	}
}
