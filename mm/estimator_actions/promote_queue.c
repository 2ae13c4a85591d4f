// SPDX-License-Identifier: GPL-2.0
/*
 * The processes that wait for promotion, on the node where each last ran.
 *
 * A process joins when its pages change. It waits for its time, which for a survey
 * is when it has paused, and then for its turn. No step here walks the processes.
 */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "../estimator_state/pool.h"
#include "promote_queue.h"
#include "promote_shares.h"

struct queue {
	struct rb_root_cached waiting;		/* by time */
	unsigned long wakes_at;			/* the thread; 0 if it will look again anyway */
	struct cbmm_shares_of_node shares;
	struct mm_struct *prepaid;		/* has bought the thread's next turn */
};

struct cbmm_crew cbmm_promoters;

static struct queue *queues __ro_after_init;
static u64 arrivals;
/* For all nodes, since processes move. A process takes it at most twice for each survey. */
static DEFINE_SPINLOCK(queue_lock);

static struct mm_estimator *process_of(struct cbmm_promotion *p)
{
	return container_of(p, struct mm_estimator, promotion);
}

/* Times are plain jiffies, which do not wrap in 64 bits. */
static unsigned long survey_due(struct cbmm_promotion *p)
{
	u32 unsettled_ms = cbmm_max_unsettled_ms(cbmm_grows(process_of(p)));
	unsigned long due = p->retry_ms && !p->survey ? p->retry_at : CBMM_NEVER;
	const struct cbmm_changes *changes = &p->changes;
	unsigned long settled;

	if (cbmm_has_changed(changes)) {
		settled = min(READ_ONCE(changes->last) + msecs_to_jiffies(CBMM_SETTLE_MS),
			      READ_ONCE(changes->first) + msecs_to_jiffies(unsettled_ms));
		due = min(due, cbmm_changed_much(changes) ? settled : max(settled, p->quiet_until));
	}
	return max(due, p->next_survey);
}

bool cbmm_survey_is_due(struct cbmm_promotion *p)
{
	unsigned long now = jiffies;

	return survey_due(p) <= now;
}

static unsigned long work_due(struct cbmm_promotion *p)
{
	struct mm_estimator *est = process_of(p);
	unsigned long due = p->survey ? 0 : survey_due(p);

	if (READ_ONCE(est->expected))
		due = min(due, READ_ONCE(est->expected_until));
	return max(due, READ_ONCE(p->paused_until));
}

/*
 * The newest newcomer goes first, and the best block. But one that is half copied is
 * finished, and a stream of newcomers must not leave each with only a survey.
 */
static void admit(struct queue *queue, struct cbmm_promotion *p)
{
	bool has_blocks = p->survey && !p->surveying;
	u64 net = has_blocks ? READ_ONCE(p->best_net) : 0, key;
	enum cbmm_lane lane;

	if (!p->survey)
		p->arrival = ++arrivals;
	lane = cbmm_lane_of(p->served_ns, has_blocks,
			    p->survey ? p->changed_much : cbmm_changed_much(&p->changes));
	if (lane == CBMM_LANE_SURVEYS)
		key = ++arrivals;
	else if (lane == CBMM_LANE_BLOCKS || net == U64_MAX)
		key = ~net;
	else
		key = has_blocks && READ_ONCE(p->only_surveyed) ? 1 : ~p->arrival;
	cbmm_shares_add(&queue->shares, process_of(p), lane, key);
}

/* Put the process where it now belongs. Returns when it is due. */
static unsigned long place(struct cbmm_promotion *p)
{
	struct queue *queue = &queues[p->node];
	unsigned long due = work_due(p), now = jiffies;

	cbmm_leave_line(p);
	if (due <= now)
		admit(queue, p);
	else if (due != CBMM_NEVER)
		cbmm_line_up(p, &queue->waiting, due);
	return due;
}

static void place_and_wake(struct cbmm_promotion *p)
{
	struct queue *queue = &queues[p->node];
	unsigned long due = place(p);

	if (due < queue->wakes_at) {
		queue->wakes_at = 0;
		cbmm_promoter_wake(p->node);
	}
}

/* After the process's time may have come nearer. */
void cbmm_promote_requeue(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;

	guard(spinlock)(&queue_lock);
	if (current->mm == est->mm)
		p->node = cbmm_home_node();
	if (!p->being_served)
		place_and_wake(p);
}

void __cbmm_promote_kick(struct mm_estimator *est, unsigned long start, unsigned long len)
{
	if (cbmm_note_change(&est->promotion.changes, start, len))
		cbmm_promote_requeue(est);
}

/* The profile or a setting has changed, and so may any verdict. */
void cbmm_promote_rescan(struct mm_estimator *est)
{
	cbmm_demand_renew(est);
	__cbmm_promote_kick(est, 0, TASK_SIZE_MAX);
}

void cbmm_promote_rescan_all(void)
{
	struct mm_estimator *est;

	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link)
		cbmm_promote_rescan(est);
}

void cbmm_promote_exit(struct mm_estimator *est)
{
	scoped_guard(spinlock, &queue_lock)
		cbmm_leave_line(&est->promotion);
	kfree(est->promotion.survey);
}

unsigned long cbmm_promote_queue_length(void)
{
	struct mm_estimator *est;
	unsigned long blocks = 0;

	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link)
		blocks += READ_ONCE(est->promotion.queued);
	return blocks;
}

/* The process to serve, with a user of its mm; or NULL, and when to look again. */
struct mm_estimator *cbmm_promote_pick(int node, unsigned long *wake_at)
{
	struct queue *queue = &queues[node];
	unsigned long now = jiffies;
	struct cbmm_promotion *p;

	guard(spinlock)(&queue_lock);
	queue->wakes_at = 0;
	while ((p = cbmm_first_in(&queue->waiting)) && p->key <= now) {
		place_and_wake(p);
		cond_resched_lock(&queue_lock);
	}

	while ((p = cbmm_shares_next(&queue->shares))) {
		cbmm_leave_line(p);
		p->being_served = mmget_not_zero(process_of(p)->mm);
		if (p->being_served)
			return process_of(p);
	}
	p = cbmm_first_in(&queue->waiting);
	*wake_at = p ? p->key : CBMM_NEVER;
	queue->wakes_at = *wake_at;
	return NULL;
}

/* The end of a turn, before the user of the mm is dropped. */
void cbmm_promote_served(struct mm_estimator *est, u64 ns)
{
	struct cbmm_promotion *p = &est->promotion;

	guard(spinlock)(&queue_lock);
	cbmm_share_charge(p, ns);
	p->served_ns += ns;
	p->being_served = false;
	place_and_wake(p);
}

/* By a thread of the process: one turn beyond the budget. False if another has the next. */
bool cbmm_promote_prepay(struct mm_estimator *est)
{
	int node = READ_ONCE(est->promotion.node);
	bool bought;

	mmgrab(est->mm);
	bought = !cmpxchg(&queues[node].prepaid, NULL, est->mm);
	if (!bought)
		mmdrop(est->mm);
	cbmm_promoter_wake(node);
	return bought;
}

/* The process that has done so, with a user of its mm; or NULL. */
struct mm_estimator *cbmm_promote_pick_prepaid(int node)
{
	struct mm_struct *mm = READ_ONCE(queues[node].prepaid) ? xchg(&queues[node].prepaid, NULL) :
								 NULL;
	struct mm_estimator *est = mm && mmget_not_zero(mm) ? cbmm_of(mm) : NULL;

	if (mm)
		mmdrop(mm);
	return est;
}

void cbmm_drop_survey(struct cbmm_promotion *p)
{
	kfree(p->survey);
	p->survey = NULL;
	p->surveying = false;
	WRITE_ONCE(p->queued, 0);
}

static void lock_and_drop_survey(struct mm_estimator *est, void *unused)
{
	guard(mutex)(&est->promotion.lock);
	cbmm_drop_survey(&est->promotion);
}

/* Once the threads have stopped. */
void cbmm_drop_surveys(void)
{
	struct mm_estimator *est;

	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link)
		cbmm_visit(est, lock_and_drop_survey, NULL);
}

int __init cbmm_promote_queue_init(void)
{
	queues = kvcalloc(nr_node_ids, sizeof(*queues), GFP_KERNEL);
	if (!queues)
		return -ENOMEM;
	for (int node = 0; node < nr_node_ids; node++)
		cbmm_shares_init(&queues[node].shares);
	return 0;
}
