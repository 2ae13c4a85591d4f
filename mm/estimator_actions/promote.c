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
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/sched/stat.h>

#include "../estimator_models/promotion.h"
#include "own_work.h"
#include "promote.h"
#include "promote_queue.h"
#include "promote_shares.h"
#include "promote_work.h"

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
			cbmm_demand_own_work(est);
			cbmm_promote_turn(est);
			cbmm_offer_own_work(est);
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
