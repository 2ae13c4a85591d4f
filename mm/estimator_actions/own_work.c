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
 * In the same way it pays for the stock that its faults take, for a reservation needs no
 * copy later. The faults that one saves may be spent on the next, beyond the tenth.
 *
 * Shared memory has no reservations, so for that it also zeroes the pool's next pages.
 *
 * A CPU that is idle because the process is throttled is not free for it either. Then
 * the promotion thread leaves it every step that it can take, unless it sleeps.
 *
 * Such a stint belongs to one thread at a time, and ends itself. It holds nothing of the
 * address space, which the thread may leave at any time by exec or exit.
 */
#include <linux/hrtimer.h>
#include <linux/sched/cputime.h>
#include <linux/sched/deadline.h>
#include <linux/sched/rt.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "../estimator_core.h"
#include "../estimator_models/compaction.h"
#include "../estimator_models/promotion.h"
#include "../estimator_models/step.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/owner.h"
#include "own_work.h"
#include "prezero.h"
#include "promote_work.h"
#include "supply.h"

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

/* A throttled thread counts as running. */
static bool could_work(struct task_struct *thread, struct mm_struct *mm)
{
	return task_is_running(thread) && READ_ONCE(thread->mm) == mm &&
	       !(thread->flags & (PF_EXITING | PF_KTHREAD | PF_USER_WORKER)) &&
	       !rt_or_dl_task_policy(thread);
}

/* A runtime passes its work from thread to thread, and the last one may sleep for long. */
static void follow_current(struct cbmm_stint *stint)
{
	struct task_struct *last = stint->thread;
	u64 owed;

	if (current == last || !same_thread_group(current, last) || !could_work(current, current->mm))
		return;
	owed = stint->paid_at - min(stint->paid_at, task_sched_runtime(last));
	stint->paid_at = task_sched_runtime(current) + owed;
	stint->thread = get_task_struct(current);
	put_task_struct(last);
}

static enum hrtimer_restart stint_is_due(struct hrtimer *timer)
{
	struct cbmm_stint *stint = container_of(timer, struct cbmm_stint, timer);

	follow_current(stint);
	queue_stint(stint);
	return HRTIMER_NORESTART;
}

static bool refilling(struct mm_estimator *est)
{
	return time_before(jiffies, READ_ONCE(est->growth.refill_until)) && cbmm_governs(est) &&
	       !cbmm_overdrawn(est->mm) && cbmm_supply_is_short(READ_ONCE(est->growth.refill_node));
}

/* A race with a fault loses one piece's savings, or spends a turn's twice. */
static u64 rest_after_refill(struct cbmm_growth *growth, u64 spent_ns)
{
	u64 savings = READ_ONCE(growth->savings_ns), rest = cbmm_refill_rest(spent_ns, &savings);

	WRITE_ONCE(growth->savings_ns, savings);
	return rest;
}

static void count_own_time(struct cbmm_stint *stint, struct mm_estimator *est, u64 ns)
{
	stint->uncounted_ns += ns;
	count_vm_events(CBMM_PROMOTE_OWN_US, stint->uncounted_ns / NSEC_PER_USEC);
	cbmm_count_time(est, CBMM_GAIN_BACKGROUND, ns);
	stint->uncounted_ns %= NSEC_PER_USEC;
}

/* False if the pool needs nothing of this process. */
static bool zero_for_pool(struct cbmm_stint *stint, struct mm_estimator *est, u64 *now)
{
	struct cbmm_growth *growth = &est->growth;
	u64 began = *now, turn_ns = READ_ONCE(growth->refill_turn_ns);

	if (time_after_eq(jiffies, READ_ONCE(growth->pool_refill_until)) || !cbmm_governs(est) ||
	    !cbmm_prezero_own_step(est, READ_ONCE(growth->refill_node), turn_ns / 2))
		return false;
	*now = task_sched_runtime(current);
	stint->paid_at = *now + rest_after_refill(growth, *now - began);
	count_own_time(stint, est, *now - began);
	return true;
}

/* False if there is no more to do. */
static bool work_once(struct cbmm_stint *stint, struct mm_estimator *est, u64 *now,
		      struct cbmm_turn *turn)
{
	struct cbmm_growth *growth = &est->growth;
	bool refill = refilling(est), more = true;
	u64 began = *now, spent;

	if (zero_for_pool(stint, est, now))
		return true;
	if (!refill)
		more = cbmm_promote_own_turn(est, turn);
	else
		turn->on_stock_ns = cbmm_supply_prepay(READ_ONCE(growth->refill_node),
						       READ_ONCE(growth->refill_turn_ns));
	if (turn->on_stock_ns)
		sched_forfeit(turn->on_stock_ns);
	*now = task_sched_runtime(current);
	spent = *now - began + turn->on_stock_ns;
	if (!refill)
		stint->paid_at = *now + cbmm_own_rest(spent);
	else if (turn->on_stock_ns)
		stint->paid_at = *now + rest_after_refill(growth, spent);
	else	/* The promotion thread has yet to get a CPU. */
		stint->paid_at = *now + cbmm_own_rest(spent) + CBMM_SUPPLY_TURN_NS;
	count_own_time(stint, est, *now - began);
	return more;
}

static void run_stint(struct callback_head *work)
{
	struct cbmm_stint *stint = container_of(work, struct cbmm_stint, work);
	struct mm_estimator *est = current->mm ? cbmm_of(current->mm) : NULL;
	struct cbmm_turn turn = { .own = true };
	u64 now = task_sched_runtime(current);

	if (!est || READ_ONCE(est->promotion.stint) != stint || rt_or_dl_task_policy(current) ||
	    fatal_signal_pending(current) ||
	    (now >= stint->paid_at && !work_once(stint, est, &now, &turn))) {
		if (est)
			cmpxchg(&est->promotion.stint, stint, NULL);
		end_stint(stint);
		return;
	}
	WRITE_ONCE(est->promotion.stint_seen, jiffies);
	/* If the thread sleeps meanwhile, the work waits for it and then finds time still owed. */
	hrtimer_start(&stint->timer, turn.on_stock_ns + cbmm_own_nap(stint->paid_at - now),
		      HRTIMER_MODE_REL);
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

/* One that has stalled is replaced. */
static bool needs_stint(const struct cbmm_promotion *p)
{
	return !READ_ONCE(p->stint) ||
	       time_after_eq(jiffies, READ_ONCE(p->stint_seen) + msecs_to_jiffies(CBMM_STALLED_MS));
}

/* Takes over the reference to @thread. Of two that race, the one that is not named ends itself. */
static void begin_stint(struct cbmm_promotion *p, struct task_struct *thread, u64 rest_ns)
{
	struct cbmm_stint *stint = kzalloc(sizeof(*stint), __GFP_NOWARN);

	if (!stint) {
		put_task_struct(thread);
		return;
	}
	stint->thread = thread;
	stint->paid_at = task_sched_runtime(thread) + rest_ns;
	init_task_work(&stint->work, run_stint);
	cbmm_timer_init(&stint->timer, stint_is_due);
	WRITE_ONCE(p->stint_seen, jiffies);
	WRITE_ONCE(p->stint, stint);
	queue_stint(stint);
}

/* And after one. The thread earns even its first step. */
void cbmm_offer_own_work(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	struct task_struct *thread;

	if (!p->survey || !cbmm_grows(est) || !cbmm_governs(est) || !needs_stint(p))
		return;
	if (!other_task_runnable() && !p->own_work_only)
		return;
	thread = running_thread(est->mm);
	if (thread)
		begin_stint(p, thread, cbmm_own_rest(CBMM_PIECE_NS));
}

static void refill_for_a_while(struct cbmm_growth *growth, int node, u64 stall_ns)
{
	WRITE_ONCE(growth->refill_node, node);
	WRITE_ONCE(growth->refill_turn_ns, cbmm_supply_turn_ns(stall_ns));
	WRITE_ONCE(growth->refill_until, jiffies + msecs_to_jiffies(CBMM_REFILL_MS));
}

static bool current_may_begin(struct mm_estimator *est)
{
	return needs_stint(&est->promotion) && could_work(current, est->mm) &&
	       !task_work_pending(current);
}

/* For a fault that wanted a page of the stock. Does not sleep. */
void cbmm_refill_stock(struct mm_estimator *est, int node, u64 stall_ns)
{
	unsigned long blocks = get_mm_counter(est->mm, MM_ANONPAGES) >> PMD_ORDER;

	if (blocks < CBMM_REFILL_FROM_BLOCKS)
		return;
	refill_for_a_while(&est->growth, node, stall_ns);
	if (current_may_begin(est) && refilling(est))
		begin_stint(&est->promotion, get_task_struct(current), cbmm_own_rest(0));
}

/* For a fault in shared memory that wanted a page of the pool. Does not sleep. */
void cbmm_refill_pool(struct mm_estimator *est, int node, u64 stall_ns)
{
	if (!cbmm_pool_enabled())
		return;
	refill_for_a_while(&est->growth, node, stall_ns);
	WRITE_ONCE(est->growth.pool_refill_until, READ_ONCE(est->growth.refill_until));
	if (current_may_begin(est))
		begin_stint(&est->promotion, get_task_struct(current), cbmm_own_rest(0));
}

/* A step has mapped @pages of a reservation, or a fault those of a pool page. */
void cbmm_refill_credit(struct mm_estimator *est, unsigned int pages)
{
	struct cbmm_growth *growth = &est->growth;
	int node = READ_ONCE(growth->refill_node);
	u64 saved;

	if (time_after_eq(jiffies, READ_ONCE(growth->refill_until)))
		return;
	saved = cbmm_piece_saves(pages, cbmm_node_is_full(node) ? cbmm_cost(node, CBMM_COST_DROP) : 0);
	WRITE_ONCE(growth->savings_ns,
		   min_t(u64, READ_ONCE(growth->savings_ns) + saved, CBMM_MAX_SAVINGS_NS));
}
