// SPDX-License-Identifier: GPL-2.0
/* A round of promotion for one process, in steps: a survey, and then its best blocks. */
#include <linux/memcontrol.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/log.h"
#include "collapse.h"
#include "prezero.h"
#include "promote_queue.h"
#include "promote_work.h"
#include "survey.h"
#include "zero_page.h"

/*
 * Every process in the queue may hold one, so it pays. The charge is forced: were we
 * to wait on its cgroup's limits, so would all the other processes.
 */
static struct cbmm_survey *alloc_survey(struct mm_struct *mm)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(mm), *old = set_active_memcg(memcg);
	struct cbmm_survey *survey;

	survey = kmalloc(sizeof(*survey), GFP_NOWAIT | __GFP_ACCOUNT | __GFP_HIGH);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	return survey;
}

static void begin_survey(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;

	p->survey = p->survey ?: alloc_survey(est->mm);
	if (!p->survey) {
		p->paused_until = jiffies + HZ;
		return;
	}
	/* For a process that was not governed, or found no block free, at its load or exec. */
	cbmm_hold_zero_page(est);
	memset(p->survey, 0, offsetof(struct cbmm_survey, best));
	p->surveying = true;
	WRITE_ONCE(p->queued, 0);
	/* A full barrier: the survey sees every change that did not set the bit again. */
	if (test_and_clear_bit(0, &p->changed))
		p->retry_ms = 0;
}

static void end_round(struct cbmm_promotion *p)
{
	const struct cbmm_survey *survey = p->survey;

	if (survey->overflowed && survey->promoted) {
		p->retry_ms = CBMM_MIN_RETRY_MS;
		p->retry_at = 0;
		p->next_survey = 0;
	} else if (survey->waiting || survey->overflowed || p->ceiling.net) {
		p->retry_ms = cbmm_next_retry_ms(p->retry_ms, survey->promoted);
		p->retry_at = jiffies + msecs_to_jiffies(p->retry_ms);
	} else {
		p->retry_ms = 0;
	}

	/* That may be an LRU batch, which an idle CPU keeps for ever. */
	if (survey->held && p->retry_ms == CBMM_DRAIN_AT_RETRY_MS)
		lru_add_drain_all();

	/* Blocks that always fail must not hide all the lesser ones. */
	if (!survey->overflowed)
		p->ceiling.net = 0;
	else if (!survey->promoted)
		p->ceiling = survey->best[0];
	cbmm_drop_survey(p);
}

/* Takes over mmap_lock. */
static void continue_survey(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	struct cbmm_survey *survey = p->survey;
	u64 began = task_sched_runtime(current);

	p->surveying = !cbmm_survey_step(est, survey, cbmm_survey_work(cbmm_grows(est)));
	mmap_read_unlock(est->mm);
	survey->spent_ns += task_sched_runtime(current) - began;
	if (p->surveying)
		return;
	p->next_survey = jiffies + nsecs_to_jiffies(survey->spent_ns * CBMM_SURVEY_REST);
	cbmm_prezero_expect(est, survey->untouched);
}

static void conclude(struct mm_estimator *est, struct cbmm_decision *d)
{
	struct cbmm_survey *survey = est->promotion.survey;

	survey->promoted |= cbmm_acts(d);
	survey->waiting |= !cbmm_acts(d) && cbmm_worth_retrying(d);
	survey->failed |= d->verdict == CBMM_GRANT_FAILED;
	cbmm_record(est, d);
}

static void continue_gathering(struct mm_estimator *est)
{
	struct cbmm_survey *survey = est->promotion.survey;

	survey->gathering = !cbmm_gather_piece(est, &survey->gather);
	if (!survey->gathering)
		conclude(est, &survey->gather.decision);
}

/*
 * Takes over mmap_lock. The survey may be stale, so the block is judged afresh.
 * False if it is left for the promotion thread: it cannot be done in short steps.
 */
static bool promote_best(struct mm_estimator *est, bool own)
{
	struct cbmm_survey *survey = est->promotion.survey;
	unsigned long address = survey->best[survey->nr - 1].address;
	struct cbmm_decision d;
	bool found = cbmm_decide_block(&d, est, address, CBMM_POINT_PROMOTE);

	mmap_read_unlock(est->mm);
	if (own && found && cbmm_acts(&d) &&
	    (!d.estimate.in.grows || d.estimate.in.supply == CBMM_SUPPLY_COMPACT))
		return false;
	survey->nr--;
	if (!found)
		return true;

	if (cbmm_acts(&d) && d.estimate.in.grows) {
		survey->gather = (struct cbmm_gather) { .decision = d };
		survey->gathering = true;
		/* Compact now, since the next step may be the process's own. */
		if (d.estimate.in.supply == CBMM_SUPPLY_COMPACT)
			continue_gathering(est);
		return true;
	}
	if (cbmm_acts(&d))
		cbmm_collapse(est, &d);
	conclude(est, &d);
	return true;
}

static bool round_is_over(const struct cbmm_promotion *p)
{
	return !p->surveying && !p->survey->nr && !p->survey->gathering;
}

/* Part of a survey, a collapse, or a piece of one. False if no step can be taken now. */
static bool take_step(struct mm_estimator *est, bool own)
{
	struct cbmm_promotion *p = &est->promotion;
	bool taken = true;

	if (round_is_over(p))
		return false;
	if (!own && !p->survey->beyond_own_work && p->own_work_only) {
		WRITE_ONCE(p->paused_until, jiffies + msecs_to_jiffies(CBMM_MIN_RETRY_MS));
		return false;
	}
	if (p->survey->gathering) {
		continue_gathering(est);
		if (own || !p->survey->gather.tries)
			return true;
		WRITE_ONCE(p->paused_until, jiffies + 1);
		return false;
	}
	/* Waiting for one process's lock would hold up all the others. */
	if (!mmap_read_trylock(est->mm)) {
		WRITE_ONCE(p->paused_until, jiffies + 1);
		return own;
	}
	if (p->surveying)
		continue_survey(est);
	else
		taken = promote_best(est, own);
	p->survey->beyond_own_work = !taken;

	if (!p->surveying) {
		WRITE_ONCE(p->queued, p->survey->nr);
		if (p->survey->nr)
			WRITE_ONCE(p->best_net, p->survey->best[p->survey->nr - 1].net);
	}
	return taken;
}

static void take_turn(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	u64 until = local_clock() + cbmm_turn_ns(cbmm_grows(est));

	if (!p->surveying && !(p->survey && p->survey->gathering) && cbmm_survey_is_due(p))
		begin_survey(est);
	if (!p->survey)
		return;
	if (!cbmm_decides(est)) {
		cbmm_prezero_expect(est, 0);
		p->retry_ms = 0;
		cbmm_drop_survey(p);
		return;
	}

	while (take_step(est, false) && local_clock() < until)
		continue;
	/* The usual cause of a failure: a page waits in another CPU's batch. */
	if (p->survey->failed && !p->survey->drained) {
		p->survey->drained = true;
		lru_add_drain_all();
	}
	if (round_is_over(p))
		end_round(p);
}

/* For the promotion thread, which alone begins and ends rounds. */
void cbmm_promote_turn(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;

	/* A thread of the process has it, and may be throttled. */
	if (!mutex_trylock(&p->lock)) {
		WRITE_ONCE(p->paused_until, jiffies + 1);
		return;
	}
	take_turn(est);
	mutex_unlock(&p->lock);
}

/* One step, by a thread of the process. False if there is no more for it to do. */
bool cbmm_promote_own_turn(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	bool more;

	if (!mutex_trylock(&p->lock))
		return true;
	more = p->survey && cbmm_governs(est) && cbmm_grows(est) && take_step(est, true);
	mutex_unlock(&p->lock);
	if (!more) {
		WRITE_ONCE(p->paused_until, 0);
		cbmm_thread_wake(&cbmm_promoter);
	}
	return more;
}
