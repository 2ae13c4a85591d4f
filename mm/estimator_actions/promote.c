// SPDX-License-Identifier: GPL-2.0
/*
 * kpromoted: surveys the processes in the queue, and collapses their best blocks.
 *
 * khugepaged goes through every address space in order, at 16 MiB in ten seconds.
 * This thread looks only at governed processes whose pages have changed.
 *
 * It works at normal priority, because it holds other tasks' locks. It keeps to
 * its budget by resting between steps instead.
 */
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/log.h"
#include "collapse.h"
#include "prezero.h"
#include "promote.h"
#include "promote_queue.h"
#include "promote_shares.h"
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

	p->surveying = !cbmm_survey_step(est, survey);
	mmap_read_unlock(est->mm);
	survey->spent_ns += task_sched_runtime(current) - began;
	if (p->surveying)
		return;
	p->next_survey = jiffies + nsecs_to_jiffies(survey->spent_ns * CBMM_SURVEY_REST);
	cbmm_prezero_expect(est, survey->untouched);
}

/* Takes over mmap_lock. The survey may be stale, so the block is judged afresh. */
static void promote_best(struct mm_estimator *est)
{
	struct cbmm_survey *survey = est->promotion.survey;
	unsigned long address = survey->best[--survey->nr].address;
	struct cbmm_decision d;
	bool found = cbmm_decide_block(&d, est, address, CBMM_POINT_PROMOTE);

	mmap_read_unlock(est->mm);
	if (!found)
		return;

	if (cbmm_acts(&d) && cbmm_collapse(est, &d)) {
		survey->promoted = true;
	} else if (cbmm_worth_retrying(&d)) {
		/* The usual cause of a failure: a page waits in another CPU's batch. */
		if (d.verdict == CBMM_GRANT_FAILED && !survey->drained) {
			survey->drained = true;
			lru_add_drain_all();
		}
		survey->waiting = true;
	}
	cbmm_record(est, &d);
}

/* One short step: part of a survey, or one collapse. */
static void work_for(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;

	if (!p->surveying && cbmm_survey_is_due(p))
		begin_survey(est);
	if (!p->survey)
		return;
	if (!cbmm_decides(est)) {
		cbmm_prezero_expect(est, 0);
		p->retry_ms = 0;
		cbmm_drop_survey(p);
		return;
	}
	/* Waiting for one process's lock would hold up all the others. */
	if (!mmap_read_trylock(est->mm)) {
		p->paused_until = jiffies + 1;
		return;
	}

	if (p->surveying)
		continue_survey(est);
	else
		promote_best(est);

	if (p->surveying)
		return;
	WRITE_ONCE(p->queued, p->survey->nr);
	if (p->survey->nr)
		p->best_net = p->survey->best[p->survey->nr - 1].net;
	else
		end_round(p);
}

/*
 * Rest until @spent_ns is within the budget: the idle one if nothing else wants
 * this CPU by then, or else the busy one.
 */
static void rest(u64 spent_ns)
{
	u64 began = ktime_get_ns(), rested;

	while (!kthread_should_stop()) {
		unsigned int percent = other_task_runnable() ? cbmm_setting(promote_busy_percent) :
							       cbmm_setting(promote_idle_percent);
		u64 owed = cbmm_rest_owed(spent_ns, percent);

		rested = ktime_get_ns() - began;
		if (rested >= owed)
			break;
		cbmm_thread_sleep(NULL, NUMA_NO_NODE, cbmm_next_nap(owed, rested));
	}
	cond_resched();
}

static int promote_thread(void *unused)
{
	u64 paid = 0;

	set_freezable();
	while (!kthread_should_stop()) {
		u64 began = task_sched_runtime(current), now;
		unsigned long wake_at, tick;
		struct mm_estimator *est = cbmm_promote_pick(&wake_at);

		if (est) {
			work_for(est);
			now = task_sched_runtime(current);
			cbmm_share_charge(&est->promotion, now - began);
			mmput_async(est->mm);
			rest(now - paid);
			paid = now;
			try_to_freeze();
			continue;
		}

		tick = jiffies;
		if (wake_at > tick)
			cbmm_thread_sleep(&cbmm_promoter, NUMA_NO_NODE,
					  wake_at == CBMM_NEVER ? CBMM_FOREVER :
					  jiffies64_to_nsecs(wake_at - tick));
		cond_resched();
		paid = task_sched_runtime(current);
	}
	return 0;
}

int cbmm_promote_start(void)
{
	/* A batch task does not preempt anybody when it wakes. */
	return cbmm_thread_start(&cbmm_promoter, promote_thread, NULL, NUMA_NO_NODE, SCHED_BATCH,
				 "kpromoted");
}

void cbmm_promote_stop(void)
{
	cbmm_thread_stop(&cbmm_promoter);
	cbmm_drop_surveys();
}
