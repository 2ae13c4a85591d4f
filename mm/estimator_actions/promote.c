// SPDX-License-Identifier: GPL-2.0
/*
 * kpromoted: whose block to collapse next, and when.
 *
 * khugepaged goes through every address space in order, at 16 MiB in ten seconds.
 * This thread looks only at governed processes whose pages have changed, once
 * they have paused, and takes the best block first. Benefits are the processes'
 * own claims, so they decide the order only among users who have had about the
 * same CPU time.
 *
 * It works at normal priority, because it holds other tasks' locks. It keeps to
 * its budget by resting between steps instead.
 */
#include <linux/freezer.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/sched/cputime.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>
#include <linux/swap.h>

#include "actions.h"

/* A collapse blocks the faults of its VMA, so wait for a pause, though not for ever. */
#define SETTLE			(HZ / 10)
#define PATIENCE		HZ
/* Nothing tells us when memory is freed or a child exits: ask again, ever less often. */
#define MIN_RETRY_DELAY		(HZ / 4)
#define MAX_RETRY_DELAY		(16 * HZ)
/* A process that never stops faulting is surveyed for at most 1% of the time. */
#define SURVEY_REST		100
/* How far one user may get ahead of another. */
#define QUANTUM_NS		(10 * NSEC_PER_MSEC)
/* Users are hashed to shares; two that collide split one between them. */
#define SHARE_BITS		10
#define IDLE_POLL_NS		(10 * NSEC_PER_MSEC)
#define NEVER			ULONG_MAX

static struct cbmm_thread promoter;
/* Faults add to arrivals, so that they never wait for a walk of the queue. */
static LIST_HEAD(arrivals);
static DEFINE_SPINLOCK(arrivals_lock);
static LIST_HEAD(queue);
static DEFINE_MUTEX(queue_lock);

/* The CPU time used for each share, and the least among those that are waiting. */
static u64 share_ns[1 << SHARE_BITS];
static u64 least_ns;

static u64 used_by(const struct cbmm_promotion *p)
{
	return max(share_ns[p->share], least_ns);
}

static unsigned int share_of(struct mm_struct *mm)
{
	return hash_32(__kuid_val(cbmm_user_of(mm)), SHARE_BITS);
}

void cbmm_promote_init(struct mm_estimator *est)
{
	INIT_LIST_HEAD(&est->promotion.link);
	INIT_LIST_HEAD(&est->promotion.arrival);
}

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
	cbmm_thread_wake(&promoter);
}

void __mm_estimator_pages_changed(struct mm_estimator *est)
{
	const struct cbmm_promotion *p = &est->promotion;
	unsigned long now = jiffies;

	/* All but the first fault of each tick end here. */
	if (READ_ONCE(p->last_change) == now && test_bit(0, &p->changed))
		return;
	if (cbmm_decides(est))
		cbmm_promote_kick(est);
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
	unsigned long due = p->retry_delay && !p->survey ? p->retry_at : NEVER;

	if (test_bit(0, &p->changed))
		due = min3(due, READ_ONCE(p->last_change) + SETTLE,
			   READ_ONCE(p->first_change) + PATIENCE);
	return max(due, p->next_survey);
}

static bool survey_is_due(const struct cbmm_promotion *p)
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
	return p->surveying || survey_is_due(p) ? U64_MAX : p->best_net;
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
static struct mm_estimator *pick(unsigned long *wake_at)
{
	struct cbmm_promotion *p, *next, *best = NULL;
	unsigned long now = jiffies;
	struct mm_estimator *est;
	u64 least = U64_MAX;

	*wake_at = NEVER;
	guard(mutex)(&queue_lock);
	admit_arrivals();
	list_for_each_entry_safe(p, next, &queue, link) {
		unsigned long due = work_due(p);

		if (due == NEVER) {
			list_del_init(&p->link);
			continue;
		}
		*wake_at = min(*wake_at, due);
		if (due > now)
			continue;
		if (!p->survey)
			p->share = share_of(container_of(p, struct mm_estimator, promotion)->mm);
		least = min(least, used_by(p));
	}
	if (least == U64_MAX)
		return NULL;
	least_ns = least;

	list_for_each_entry(p, &queue, link)
		if (work_due(p) <= now && used_by(p) <= least + QUANTUM_NS &&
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
		p->retry_delay = 0;
}

static void drop_survey(struct cbmm_promotion *p)
{
	kfree(p->survey);
	p->survey = NULL;
	p->surveying = false;
	WRITE_ONCE(p->queued, 0);
}

static void end_round(struct cbmm_promotion *p)
{
	const struct cbmm_survey *survey = p->survey;

	if (survey->overflowed && survey->promoted) {
		p->retry_delay = MIN_RETRY_DELAY;
		p->retry_at = 0;
		p->next_survey = 0;
	} else if (survey->waiting || survey->overflowed || p->ceiling.net) {
		p->retry_delay = clamp_t(unsigned int, survey->promoted ? 0 : 2 * p->retry_delay,
					 MIN_RETRY_DELAY, MAX_RETRY_DELAY);
		p->retry_at = jiffies + p->retry_delay;
	} else {
		p->retry_delay = 0;
	}

	/* Blocks that always fail must not hide all the lesser ones. */
	if (!survey->overflowed)
		p->ceiling.net = 0;
	else if (!survey->promoted)
		p->ceiling = survey->best[0];
	drop_survey(p);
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
	p->next_survey = jiffies + nsecs_to_jiffies(survey->spent_ns * SURVEY_REST);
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
	} else if (cbmm_may_pass(&d)) {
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

	if (!p->surveying && survey_is_due(p))
		begin_survey(est);
	if (!p->survey)
		return;
	if (!cbmm_decides(est)) {
		cbmm_prezero_expect(est, 0);
		p->retry_delay = 0;
		drop_survey(p);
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
		u64 owed = spent_ns * (100 - percent) / percent;

		rested = ktime_get_ns() - began;
		if (rested >= owed)
			break;
		cbmm_thread_sleep(NULL, NUMA_NO_NODE,
				  min(owed - rested, max_t(u64, IDLE_POLL_NS, rested / 2)));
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
		struct mm_estimator *est = pick(&wake_at);

		if (est) {
			work_for(est);
			now = task_sched_runtime(current);
			share_ns[est->promotion.share] = used_by(&est->promotion) + now - began;
			mmput_async(est->mm);
			rest(now - paid);
			paid = now;
			try_to_freeze();
			continue;
		}

		tick = jiffies;
		if (wake_at > tick)
			cbmm_thread_sleep(&promoter, NUMA_NO_NODE, wake_at == NEVER ? CBMM_FOREVER :
					  jiffies64_to_nsecs(wake_at - tick));
		cond_resched();
		paid = task_sched_runtime(current);
	}
	return 0;
}

int cbmm_promote_start(void)
{
	/* A batch task does not preempt anybody when it wakes. */
	return cbmm_thread_start(&promoter, promote_thread, NULL, NUMA_NO_NODE, SCHED_BATCH,
				 "kpromoted");
}

void cbmm_promote_stop(void)
{
	struct cbmm_promotion *p;

	cbmm_thread_stop(&promoter);
	guard(mutex)(&queue_lock);
	list_for_each_entry(p, &queue, link)
		drop_survey(p);
}
