// SPDX-License-Identifier: GPL-2.0
/* A round of promotion for one process, in steps: a survey, and then its best blocks. */
#include <linux/memcontrol.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_core.h"
#include "../estimator_models/compaction.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/owner.h"
#include "../estimator_state/usage.h"
#include "collapse.h"
#include "compact.h"
#include "prezero.h"
#include "promote_queue.h"
#include "promote_work.h"
#include "sampler.h"
#include "shared_collapse.h"
#include "supply.h"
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

	/* So that it needs no contiguous pages, for which kswapd and kcompactd would be woken */
	BUILD_BUG_ON(sizeof(*survey) > SZ_4K);
	survey = kmalloc(sizeof(*survey), __GFP_NOWARN | __GFP_ACCOUNT | __GFP_HIGH);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	return survey;
}

/* Only what has changed, unless other blocks wait, or looking at all of them is cheap. */
static void begin_survey(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	bool whole = p->survey || p->retry_ms || time_after_eq(jiffies, p->next_whole_survey);
	struct cbmm_survey *survey = p->survey ?: alloc_survey(est->mm);

	if (!survey) {
		p->paused_until = jiffies + HZ;
		return;
	}
	/* For a process that was not governed, or found no block free, at its load or exec. */
	cbmm_hold_zero_page(est);
	memset(survey, 0, offsetof(struct cbmm_survey, best));
	p->survey = survey;
	p->surveying = true;
	WRITE_ONCE(p->queued, 0);
	survey->changed = cbmm_take_changes(&p->changes, &survey->cursor, &survey->end);
	p->changed_much = survey->changed & BIT(CBMM_CHANGED_MUCH);
	if (p->changed_much)
		p->retry_ms = 0;
	survey->whole = whole;
	survey->whole |= !cbmm_demand_has_lapsed(est);
	if (survey->whole) {
		survey->cursor = 0;
		survey->end = TASK_SIZE_MAX;
	}
}

static bool runs_on(struct mm_struct *mm, int cpu)
{
	struct task_struct *owner, *thread;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	if (owner)
		for_each_thread(owner, thread)
			if (task_cpu(thread) == cpu)
				return true;
	return false;
}

/* A page that waits in another CPU's batch cannot be moved. */
static void drain_batches(struct mm_struct *mm)
{
	int cpu;

	for_each_online_cpu(cpu)
		if (!cbmm_cpu_isolated(cpu) || runs_on(mm, cpu))
			lru_add_drain_on(cpu);
}

static void end_round(struct mm_estimator *est)
{
	struct cbmm_promotion *p = &est->promotion;
	const struct cbmm_survey *survey = p->survey;

	/* A retry tells nothing of what the next change will bring. */
	if (survey->changed || survey->promoted) {
		p->quiet_ms = cbmm_next_quiet_ms(p->quiet_ms, p->changed_much || survey->promoted);
		p->quiet_until = jiffies + msecs_to_jiffies(p->quiet_ms);
	}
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

	/* What holds a page may be an LRU batch, which an idle CPU keeps for ever. */
	p->held_at_drain = survey->changed ? 0 : min(p->held_at_drain, survey->held);
	if (survey->held > p->held_at_drain && p->retry_ms >= CBMM_DRAIN_AT_RETRY_MS) {
		p->held_at_drain = survey->held;
		drain_batches(est->mm);
	}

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
	cbmm_sampler_start(est, survey->unsampled);
	p->next_survey = jiffies + nsecs_to_jiffies(survey->spent_ns * CBMM_SURVEY_REST);
	if (!survey->whole)
		return;
	p->next_whole_survey = jiffies + nsecs_to_jiffies(survey->spent_ns * CBMM_WHOLE_SURVEY_REST);
	cbmm_prezero_expect(est, survey->untouched);
}

static void conclude(struct mm_estimator *est, struct cbmm_decision *d)
{
	struct cbmm_survey *survey = est->promotion.survey;

	survey->promoted |= cbmm_acts(d);
	survey->waiting |= !cbmm_acts(d) && cbmm_worth_retrying(d);
	survey->failed |= d->verdict == CBMM_GRANT_FAILED;
	cbmm_usage_refused(est, d);
	cbmm_record(est, d);
}

static void continue_gathering(struct mm_estimator *est)
{
	struct cbmm_survey *survey = est->promotion.survey;

	survey->gathering = !cbmm_gather_piece(est, &survey->gather);
	if (!survey->gathering)
		conclude(est, &survey->gather.decision);
}

/* Carry out the decision in the survey, whose huge page is at hand. */
static void begin_block(struct mm_estimator *est)
{
	struct cbmm_survey *survey = est->promotion.survey;
	struct cbmm_decision *d = &survey->decision;

	if (cbmm_acts(d) && d->estimate.in.grows) {
		survey->gather = (struct cbmm_gather) { .decision = *d };
		survey->gathering = true;
		/* Before another process takes the page. */
		if (d->estimate.in.supply == CBMM_SUPPLY_COMPACT)
			continue_gathering(est);
		return;
	}
	if (cbmm_acts(d) && d->estimate.in.object_size) {
		cbmm_collapse_shared(est, d);
		conclude(est, d);
		return;
	}
	if (cbmm_acts(d))
		cbmm_collapse(est, d);
	conclude(est, d);
}

/* Is the page of this grant yet to be made, and can it be? */
static bool lacks_stock(struct mm_estimator *est, const struct cbmm_decision *d)
{
	int node = d->estimate.in.node;
	struct cbmm_order order;

	if (!cbmm_acts(d) || d->estimate.in.supply != CBMM_SUPPLY_COMPACT || cbmm_stock_count(node))
		return false;
	order = cbmm_order_of(est->mm, node, d->estimate.benefit);
	return cbmm_can_compact(&order, node);
}

/*
 * Takes over mmap_lock. The survey may be stale, so the block is judged afresh.
 * False if it is left for the promotion thread: it cannot be done in short steps.
 */
static bool promote_best(struct mm_estimator *est, bool own)
{
	struct cbmm_survey *survey = est->promotion.survey;
	struct cbmm_decision *d = &survey->decision;
	bool found;

	found = cbmm_decide_block(d, est, survey->best[survey->nr - 1].address, CBMM_POINT_PROMOTE);
	mmap_read_unlock(est->mm);
	survey->awaits_stock = found && lacks_stock(est, d);
	if (survey->awaits_stock && d->estimate.in.object_size)
		return true;
	if (own && found && cbmm_acts(d) && !d->estimate.in.grows) {
		survey->awaits_stock = false;
		return false;
	}
	if (survey->awaits_stock)
		return true;
	survey->nr--;
	if (found)
		begin_block(est);
	return true;
}

/* A turn at making the next block's page. A thread of the process only pays for one. */
static void await_stock(struct mm_estimator *est, struct cbmm_turn *turn)
{
	struct cbmm_survey *survey = est->promotion.survey;
	const struct cbmm_decision *d = &survey->decision;
	int node = d->estimate.in.node;
	struct cbmm_order order = cbmm_order_of(est->mm, node, d->estimate.benefit);
	unsigned long block = d->estimate.in.address;

	if (d->estimate.in.grows)
		order.turn_ns = cbmm_supply_turn_ns(cbmm_stall_limit(est, block, block + PMD_SIZE));
	if (d->estimate.in.object_size)
		order.turn_ns = cbmm_supply_turn_ns(d->estimate.in.stall_ns);
	cbmm_supply_place(&order, node, 1);
	if (turn->own) {
		turn->on_stock_ns = cbmm_supply_prepay(node, order.turn_ns);
		return;
	}
	turn->on_stock_ns = cbmm_compact_turn(node, &order);
	if (!turn->on_stock_ns)
		WRITE_ONCE(est->promotion.paused_until, jiffies + 1);
	/* That node's thread finishes or frees what this process leaves. */
	if (node != est->promotion.node)
		cbmm_promoter_wake(node);
}

/* Otherwise the block is judged again, and finds the page or a reason to do without. */
static bool still_awaits_stock(struct mm_estimator *est)
{
	struct cbmm_survey *survey = est->promotion.survey;
	const struct cbmm_decision *d = &survey->decision;
	int node = d->estimate.in.node;

	return survey->awaits_stock && lacks_stock(est, d) && cbmm_governs(est) &&
	       (cbmm_compact_under_way(node) || !cbmm_node_has_free(node, PMD_ORDER, WMARK_LOW));
}

static bool round_is_over(const struct cbmm_promotion *p)
{
	return !p->surveying && !p->survey->nr && !p->survey->gathering;
}

/* For the queue, which does not take the lock. */
static void publish(struct cbmm_promotion *p)
{
	const struct cbmm_survey *survey = p->survey;

	if (p->surveying)
		return;
	WRITE_ONCE(p->queued, survey->nr);
	WRITE_ONCE(p->only_surveyed, !survey->worked_ns);
	if (survey->gathering)
		WRITE_ONCE(p->best_net, U64_MAX);
	else if (survey->nr)
		WRITE_ONCE(p->best_net, survey->best[survey->nr - 1].net);
}

/* Part of a survey, a collapse, or a piece of one. False if no step can be taken now. */
static bool take_step(struct mm_estimator *est, struct cbmm_turn *turn)
{
	struct cbmm_promotion *p = &est->promotion;
	bool taken = true, own = turn->own;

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
	if (still_awaits_stock(est)) {
		await_stock(est, turn);
		return own;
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
	return taken;
}

/* Returns what the last step did. */
static bool take_steps(struct mm_estimator *est, struct cbmm_turn *turn, u64 most_ns)
{
	struct cbmm_promotion *p = &est->promotion;
	u64 began = local_clock(), spent;
	bool surveying = p->surveying, more;

	do {
		more = take_step(est, turn);
		spent = local_clock() - began;
	} while (more && spent < most_ns);
	if (!surveying)
		p->survey->worked_ns += spent;
	publish(p);
	return more;
}

/* A new survey may find better blocks, but must not keep the known ones waiting. */
static bool may_survey(const struct cbmm_promotion *p)
{
	const struct cbmm_survey *survey = p->survey;

	return !survey || (!p->surveying && !survey->gathering &&
			   cbmm_survey_has_repaid(survey->spent_ns, survey->worked_ns));
}

static void take_turn(struct mm_estimator *est, struct cbmm_turn *turn)
{
	struct cbmm_promotion *p = &est->promotion;

	if (READ_ONCE(est->expected) && cbmm_demand_has_lapsed(est))
		cbmm_prezero_expect(est, 0);
	if (may_survey(p) && cbmm_survey_is_due(p))
		begin_survey(est);
	if (!p->survey)
		return;
	if (!cbmm_decides(est)) {
		cbmm_prezero_expect(est, 0);
		p->retry_ms = 0;
		cbmm_drop_survey(p);
		return;
	}

	take_steps(est, turn, cbmm_turn_ns(cbmm_grows(est)));
	/* The usual cause of a failure: a page waits in another CPU's batch. */
	if (p->survey->failed && !p->survey->drained) {
		p->survey->drained = true;
		drain_batches(est->mm);
	}
	if (round_is_over(p))
		end_round(est);
}

/* For the promotion thread, which alone begins and ends rounds. */
void cbmm_promote_turn(struct mm_estimator *est, struct cbmm_turn *turn)
{
	struct cbmm_promotion *p = &est->promotion;

	if (cbmm_overdrawn(est->mm)) {
		WRITE_ONCE(p->paused_until, jiffies + msecs_to_jiffies(CBMM_OVERDRAWN_MS));
		return;
	}
	/* A thread of the process has it, and may be throttled. */
	if (!mutex_trylock(&p->lock)) {
		WRITE_ONCE(p->paused_until, jiffies + 1);
		return;
	}
	take_turn(est, turn);
	mutex_unlock(&p->lock);
}

/* What a thread of the process must pay to have its next step taken, if that is a shared block. */
static u64 price_of_shared_block(const struct cbmm_survey *survey)
{
	const struct cbmm_estimate *e = survey ? &survey->decision.estimate : NULL;

	if (!e || !survey->beyond_own_work || !e->in.object_size)
		return 0;
	return e->share.alloc + e->share.zero + e->share.copy;
}

/* One step, by a thread of the process. False if there is no more for it to do. */
bool cbmm_promote_own_turn(struct mm_estimator *est, struct cbmm_turn *turn)
{
	struct cbmm_promotion *p = &est->promotion;
	u64 shared_price;
	bool more;

	if (!mutex_trylock(&p->lock))
		return true;
	more = p->survey && cbmm_governs(est) && cbmm_grows(est) && take_steps(est, turn, 0);
	shared_price = more || !cbmm_governs(est) ? 0 : price_of_shared_block(p->survey);
	mutex_unlock(&p->lock);
	if (shared_price && cbmm_grows(est)) {
		turn->on_stock_ns = cbmm_promote_prepay(est) ? shared_price : 0;
		return true;
	}
	if (!more) {
		WRITE_ONCE(p->paused_until, 0);
		cbmm_promote_requeue(est);
	}
	return more;
}
