// SPDX-License-Identifier: GPL-2.0
/*
 * kpromoted: surveys the processes in its node's queue, and collapses their best blocks.
 *
 * khugepaged goes through every address space in order, at 16 MiB in ten seconds.
 * This thread looks only at governed processes whose pages have changed.
 *
 * It works at normal priority, because it holds other tasks' locks. It keeps to
 * its budget by resting between turns instead.
 */
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/sched/stat.h>

#include "../estimator_models/promotion.h"
#include "charge.h"
#include "own_work.h"
#include "promote.h"
#include "promote_queue.h"
#include "promote_work.h"
#include "supply.h"

struct promoter {
	int node;
	u64 counted_ns;			/* the thread's CPU time, up to its last lap */
	u64 orders_ahead_ns;		/* of their part of that time */
};

static u64 lap(struct promoter *promoter)
{
	u64 before = promoter->counted_ns;

	promoter->counted_ns = task_sched_runtime(current);
	return promoter->counted_ns - before;
}

static void serve_prepaid(struct promoter *promoter)
{
	struct mm_estimator *est = cbmm_promote_pick_prepaid(promoter->node);
	struct cbmm_turn turn = {};
	u64 spent;

	if (!est)
		return;
	cbmm_promote_turn(est, &turn);
	spent = lap(promoter);
	cbmm_charge(est->mm, spent - min(spent, turn.on_stock_ns));
	cbmm_promote_requeue(est);
	mmput_async(est->mm);
}

/* What a process has paid for is outside the budget. */
static void work_off_credit(struct promoter *promoter)
{
	serve_prepaid(promoter);
	if (cbmm_supply_prepaid_turn(promoter->node))
		cbmm_supply_spend(promoter->node, lap(promoter));
}

/*
 * Rest until @spent_ns is within the budget: the idle one if nothing else wants
 * this CPU by then, or else the busy one.
 */
static void rest(struct promoter *promoter, u64 spent_ns)
{
	u64 began = ktime_get_ns(), rested = 0;

	while (!kthread_should_stop()) {
		unsigned int percent = other_task_runnable() ? cbmm_setting(promote_busy_percent) :
							       cbmm_setting(promote_idle_percent);
		u64 owed = cbmm_rest_owed(spent_ns, percent);

		if (rested >= owed)
			break;
		cbmm_crew_sleep(&cbmm_promoters, promoter->node,
				cbmm_next_nap(spent_ns, owed, rested));
		work_off_credit(promoter);
		rested = ktime_get_ns() - began;
	}
	cond_resched();
}

/* Returns the time since the last lap. */
static u64 serve(struct promoter *promoter, struct mm_estimator *est)
{
	struct cbmm_turn turn = {};
	u64 spent;

	cbmm_demand_own_work(est);
	cbmm_promote_turn(est, &turn);
	cbmm_offer_own_work(est);
	spent = lap(promoter);
	/* The stock is paid for by whoever takes it. */
	cbmm_charge(est->mm, spent - min(spent, turn.on_stock_ns));
	promoter->orders_ahead_ns -= min(promoter->orders_ahead_ns, spent);
	cbmm_promote_served(est, spent);
	mmput_async(est->mm);
	return spent;
}

/* A turn for the stock that faults have ordered, and the rest after it. False if none is due. */
static bool fill_orders(struct promoter *promoter, unsigned long *wake_at)
{
	u64 spent;

	if (!cbmm_supply_turn(promoter->node, wake_at))
		return false;
	spent = lap(promoter);
	promoter->orders_ahead_ns = spent * CBMM_PROMOTION_PER_ORDER;
	rest(promoter, spent);
	return true;
}

static void sleep_until(struct promoter *promoter, unsigned long wake_at)
{
	unsigned long now = jiffies;

	if (wake_at > now)
		cbmm_crew_sleep(&cbmm_promoters, promoter->node, wake_at == CBMM_NEVER ?
				CBMM_FOREVER : jiffies64_to_nsecs(wake_at - now));
	cond_resched();
	work_off_credit(promoter);
	lap(promoter);
}

static int promote_thread(void *node)
{
	struct promoter promoter = { .node = (long)node };

	set_freezable();
	while (!kthread_should_stop()) {
		struct mm_estimator *est;
		unsigned long wake_at = CBMM_NEVER;

		try_to_freeze();
		est = cbmm_promote_pick(promoter.node, &wake_at);
		if (est) {
			rest(&promoter, serve(&promoter, est));
			if (!promoter.orders_ahead_ns)
				fill_orders(&promoter, &wake_at);
			continue;
		}
		if (fill_orders(&promoter, &wake_at))
			continue;
		sleep_until(&promoter, wake_at);
	}
	return 0;
}

int cbmm_promote_start(void)
{
	return cbmm_crew_start(&cbmm_promoters);
}

void cbmm_promote_stop(void)
{
	cbmm_crew_stop(&cbmm_promoters);
	cbmm_drop_surveys();
}

int __init cbmm_promote_init(void)
{
	/* A batch task does not preempt anybody when it wakes. */
	cbmm_promoters = (struct cbmm_crew) {
		.work = promote_thread,
		.policy = SCHED_BATCH,
		.name = "kpromoted",
		.bare_first_name = true,
	};
	return cbmm_promote_queue_init() ?: cbmm_crew_init(&cbmm_promoters);
}
