// SPDX-License-Identifier: GPL-2.0
/*
 * A busy process pays for its own promotion.
 *
 * Where no CPU is idle, one of its running threads does the work, a short step at a
 * time on its way back to userspace, as it does for NUMA balancing. The scheduler
 * then needs no telling: the time is that thread's, shows in its cgroup, counts
 * against its quota, and is lost to no neighbour.
 *
 * It never compacts or reclaims, which could keep it waiting on other processes' locks.
 * It gives the promotion thread that much of its share of the CPU instead.
 *
 * A CPU that is idle because the process is throttled is not free for it either. Then
 * the promotion thread leaves it every step that it can take, unless it sleeps.
 *
 * Such a stint belongs to its thread, and ends itself. It holds nothing of the address
 * space, which the thread may leave at any time by exec or exit.
 */
#include <linux/hrtimer.h>
#include <linux/sched/cputime.h>
#include <linux/sched/deadline.h>
#include <linux/sched/rt.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "../estimator_models/promotion.h"
#include "own_work.h"
#include "promote_work.h"

/* Either the work is queued or running, or the timer is. */
struct cbmm_stint {
	struct callback_head work;
	struct hrtimer timer;
	struct task_struct *thread;
	u64 paid_at;			/* the thread's CPU time from which it may work again */
	u64 uncounted_ns;
};

static void end_stint(struct cbmm_stint *stint)
{
	put_task_struct(stint->thread);
	kfree(stint);
}

static void queue_stint(struct cbmm_stint *stint)
{
	/* The thread may end the stint, and exit, before it has been notified. */
	guard(rcu)();
	if (task_work_add(stint->thread, &stint->work, TWA_RESUME))
		end_stint(stint);
}

static enum hrtimer_restart stint_is_due(struct hrtimer *timer)
{
	queue_stint(container_of(timer, struct cbmm_stint, timer));
	return HRTIMER_NORESTART;
}

/* False if there is no more to do. */
static bool work_once(struct cbmm_stint *stint, struct mm_estimator *est, u64 *now)
{
	struct cbmm_turn turn = { .own = true };
	u64 began = *now;
	bool more;

	more = cbmm_promote_own_turn(est, &turn);
	if (turn.bought)
		sched_forfeit(turn.on_stock_ns);
	*now = task_sched_runtime(current);
	stint->paid_at = *now + cbmm_own_rest(*now - began + turn.on_stock_ns);
	stint->uncounted_ns += *now - began;
	count_vm_events(CBMM_PROMOTE_OWN_US, stint->uncounted_ns / NSEC_PER_USEC);
	stint->uncounted_ns %= NSEC_PER_USEC;
	return more;
}

static void run_stint(struct callback_head *work)
{
	struct cbmm_stint *stint = container_of(work, struct cbmm_stint, work);
	struct mm_estimator *est = current->mm ? cbmm_of(current->mm) : NULL;
	u64 now = task_sched_runtime(current);

	if (!est || READ_ONCE(est->promotion.stint) != stint || rt_or_dl_task_policy(current) ||
	    fatal_signal_pending(current) ||
	    (now >= stint->paid_at && !work_once(stint, est, &now))) {
		if (est)
			cmpxchg(&est->promotion.stint, stint, NULL);
		end_stint(stint);
		return;
	}
	WRITE_ONCE(est->promotion.stint_seen, jiffies);
	/* If the thread sleeps meanwhile, the work waits for it and then finds time still owed. */
	hrtimer_start(&stint->timer, cbmm_own_nap(stint->paid_at - now), HRTIMER_MODE_REL);
}

/* A throttled thread counts as running. */
static bool could_work(struct task_struct *thread, struct mm_struct *mm)
{
	return task_is_running(thread) && READ_ONCE(thread->mm) == mm &&
	       !(thread->flags & (PF_EXITING | PF_USER_WORKER)) && !rt_or_dl_task_policy(thread);
}

/* With a reference. One with work pending may have a stint that it has not got round to. */
static struct task_struct *running_thread(struct mm_struct *mm)
{
	struct task_struct *owner, *thread;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	if (!owner)
		return NULL;
	for_each_thread(owner, thread)
		if (could_work(thread, mm) && !task_work_pending(thread))
			return get_task_struct(thread);
	return NULL;
}

/* For the promotion thread, before a turn. */
void cbmm_demand_own_work(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	struct task_struct *owner, *thread;
	unsigned int throttles;

	p->own_work_only = false;
	guard(rcu)();
	owner = rcu_dereference(est->mm->owner);
	if (!owner || !cbmm_grows(est) || !cbmm_governs(est))
		return;
	throttles = task_nr_throttled(owner);
	if (throttles != p->throttles)
		p->throttled_until = jiffies + msecs_to_jiffies(CBMM_THROTTLED_MS);
	p->throttles = throttles;
	/* On a busy CPU ours would add little, and a thread could wait for both in a row. */
	if (time_before(jiffies, p->throttled_until) ||
	    (READ_ONCE(p->stint) && other_task_runnable()))
		for_each_thread(owner, thread)
			p->own_work_only |= could_work(thread, est->mm);
}

/* And after one. A stint that has stalled is replaced. */
void cbmm_offer_own_work(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	unsigned long stalled_at = READ_ONCE(p->stint_seen) + msecs_to_jiffies(CBMM_STALLED_MS);
	struct task_struct *thread;
	struct cbmm_stint *stint;

	if (!p->survey || !cbmm_grows(est) || !cbmm_governs(est))
		return;
	if (!other_task_runnable() && !p->own_work_only)
		return;
	if (READ_ONCE(p->stint) && time_before(jiffies, stalled_at))
		return;
	thread = running_thread(est->mm);
	if (!thread)
		return;
	stint = kzalloc(sizeof(*stint), __GFP_NOWARN);
	if (!stint) {
		put_task_struct(thread);
		return;
	}

	stint->thread = thread;
	/* It earns even its first step. */
	stint->paid_at = task_sched_runtime(thread) + cbmm_own_rest(CBMM_PIECE_NS);
	init_task_work(&stint->work, run_stint);
	hrtimer_init(&stint->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	stint->timer.function = stint_is_due;
	WRITE_ONCE(p->stint_seen, jiffies);
	WRITE_ONCE(p->stint, stint);
	queue_stint(stint);
}
