// SPDX-License-Identifier: GPL-2.0
/*
 * Making one huge page at a time on each node: find a block, ask whether it pays, and
 * empty it.
 *
 * compact_zone() cannot be priced. A call may migrate nothing or a whole zone,
 * it moves pages out of blocks that a slab page will keep in use anyway, and its
 * skip hints and deferral can rule out for good a zone that is half free. Nor does it
 * get anywhere on a node that is full of cache. Here the work comes in short turns,
 * and whoever takes the next one goes on where the last stopped.
 */
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_core.h"
#include "../estimator_models/compaction.h"
#include "../estimator_models/submodels.h"
#include "../estimator_state/cache.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "block_search.h"
#include "charge.h"
#include "compact.h"
#include "evacuate.h"
#include "stock.h"

struct compactor {
	struct mutex lock;
	struct cbmm_block_search search;
	struct cbmm_evacuation evacuation;
	struct cbmm_decision decision;		/* for that evacuation */
	u64 spent_ns;				/* since the last page or failure */
};

static struct compactor *compactors __ro_after_init;
static atomic_t pauses;

/* The cost of a page includes the failures before it, and those count at once. */
static u64 settle(struct compactor *c, int node, struct cbmm_effort *effort, bool made)
{
	u64 spent = READ_ONCE(effort->wasted_ns) + c->spent_ns;
	u64 search = cbmm_search_cost(&c->decision.estimate.in);
	u64 estimated = cbmm_cost(node, CBMM_COST_COMPACT) + search;

	c->spent_ns = 0;
	if (made || spent > estimated) {
		/* The model adds the search, which changes faster than an average can follow. */
		cbmm_learn(node, CBMM_COST_COMPACT, spent - min(spent, search));
		cbmm_check_estimate(CBMM_CHECKED_COMPACT, estimated, spent);
	}
	WRITE_ONCE(effort->wasted_ns, made ? 0 : spent);
	if (!made && spent > CBMM_MAX_WASTE_NS)
		cbmm_effort_rest(effort, U64_MAX);
	return spent;
}

static void conclude(struct compactor *c, bool failed)
{
	if (failed) {
		c->decision.verdict = CBMM_GRANT_FAILED;
		/* Its neighbours probably hold more of the same, so look elsewhere next. */
		c->search.cursor = get_random_u32();
	}
	cbmm_record(NULL, &c->decision);
}

static void begin_block(struct compactor *c, const struct cbmm_order *order)
{
	const struct cbmm_inputs *in = &c->decision.estimate.in;
	struct cbmm_block block = c->search.best;

	c->search.best.first = NULL;
	cbmm_decide_supply(&c->decision, &block, order);
	if (!cbmm_acts(&c->decision)) {
		cbmm_effort_rest(order->effort, c->decision.estimate.cost);
		conclude(c, false);
	} else if (!cbmm_evacuation_begin(&c->evacuation, block.first, cbmm_pages_to_drop(in),
					  !cbmm_only_makes_room(in))) {
		conclude(c, true);
	}
}

/* For about @most_ns, or until one try has ended. A page comes with its bill. */
static struct folio *work(struct compactor *c, int node, const struct cbmm_order *order, gfp_t gfp,
			  u64 most_ns)
{
	struct cbmm_evacuation *ev = &c->evacuation;
	u64 began = task_sched_runtime(current), until = local_clock() + most_ns, took;
	struct folio *folio = NULL;
	s64 left = most_ns;
	bool ended = false;

	cbmm_sample_refaults(node);
	lru_add_drain();
	do {
		if (ev->first) {
			if (!order->may_drop)
				ev->to_drop = 0;
			folio = cbmm_evacuate_piece(ev, gfp, left);
			ended = !ev->first;
		} else if (!cbmm_can_compact(order, node)) {
			break;
		} else if (cbmm_search_blocks(&c->search, node, order)) {
			begin_block(c, order);
		}
		left = until - local_clock();
	} while (!ended && left >= CBMM_LEAST_TURN_NS);

	took = task_sched_runtime(current) - began;
	c->spent_ns += took;
	c->decision.took += took;
	if (ended)
		conclude(c, !folio && ev->moves);
	if (folio)
		cbmm_bill_page(folio, settle(c, node, order->effort, true));
	else if (!ev->first && !c->search.best.first)
		settle(c, node, order->effort, false);
	return folio;
}

/* True if a block in the range was being emptied. */
static bool give_up(struct compactor *c, unsigned long start_pfn, unsigned long end_pfn)
{
	c->search.best.first = NULL;
	if (!c->evacuation.first || !cbmm_block_overlaps(c->evacuation.first, start_pfn, end_pfn))
		return false;
	cbmm_evacuation_end(&c->evacuation);
	conclude(c, true);
	c->spent_ns = 0;
	return true;
}

static bool try_lock(struct compactor *c)
{
	if (!mutex_trylock(&c->lock))
		return false;
	if (!atomic_read(&pauses))
		return true;
	mutex_unlock(&c->lock);
	return false;
}

/* Work towards a page for the stock. Returns the CPU time that took, or 0 if it cannot now. */
u64 cbmm_compact_turn(int node, const struct cbmm_order *order)
{
	struct compactor *c = &compactors[node];
	u64 began = task_sched_runtime(current);
	struct folio *folio;

	if (!try_lock(c))
		return 0;
	folio = work(c, node, order, CBMM_GFP | __GFP_SKIP_ZERO,
		     other_task_runnable() ? order->turn_ns : CBMM_SUPPLY_TURN_NS);
	if (folio)
		cbmm_stock_add(folio);
	mutex_unlock(&c->lock);
	return max(task_sched_runtime(current) - began, 1ULL);
}

/* For a fault that priced compaction: one try, which drops nothing. The page is not zeroed. */
struct folio *cbmm_compact_now(struct mm_struct *mm, const struct cbmm_decision *d)
{
	int node = d->estimate.in.node;
	struct cbmm_order order = cbmm_order_of(mm, node, d->estimate.benefit);
	struct compactor *c = &compactors[node];
	u64 until = local_clock() + d->estimate.in.budget;
	struct folio *folio;

	if (!try_lock(c))
		return NULL;
	order.may_drop = false;
	do {
		folio = work(c, node, &order, CBMM_GFP, CBMM_SUPPLY_TURN_NS);
		cond_resched();
	} while (!folio && cbmm_can_compact(&order, node) &&
		 (c->evacuation.first || local_clock() < until));
	give_up(c, 0, ULONG_MAX);
	mutex_unlock(&c->lock);
	/* The time was this thread's own. */
	if (folio)
		folio->page.private = 0;
	return folio;
}

/* Is a block isolated? Somebody has to finish or abandon it. */
bool cbmm_compact_under_way(int node)
{
	return data_race(compactors[node].evacuation.first);	/* asked again after each turn */
}

/* Give up the stock, and the block that is being emptied, as far as they are in a range. */
void cbmm_compact_abandon(int node, unsigned long start_pfn, unsigned long end_pfn)
{
	guard(mutex)(&compactors[node].lock);
	give_up(&compactors[node], start_pfn, end_pfn);
	cbmm_stock_release(node, start_pfn, end_pfn);
}

/* Likewise for reclaim, which must not wait. Returns the least base pages that this freed. */
unsigned long cbmm_compact_yield(int node)
{
	struct compactor *c = &compactors[node];
	unsigned long freed = cbmm_stock_release(node, 0, ULONG_MAX) * HPAGE_PMD_NR;

	if (cbmm_compact_under_way(node) && mutex_trylock(&c->lock)) {
		freed += give_up(c, 0, ULONG_MAX);
		mutex_unlock(&c->lock);
	}
	return freed;
}

/* For whoever isolates a range too, or needs its pages gone. May sleep for one turn. */
void cbmm_compact_pause(unsigned long start_pfn, unsigned long end_pfn)
{
	int node;

	atomic_inc(&pauses);
	/* Pairs with the release in cbmm_compact_init(). */
	if (smp_load_acquire(&compactors))
		for_each_node_state(node, N_MEMORY)
			cbmm_compact_abandon(node, start_pfn, end_pfn);
}

void cbmm_compact_resume(void)
{
	atomic_dec(&pauses);
}

int __init cbmm_compact_init(void)
{
	struct compactor *all = kvcalloc(nr_node_ids, sizeof(*all), GFP_KERNEL);

	if (!all)
		return -ENOMEM;
	for (int node = 0; node < nr_node_ids; node++)
		mutex_init(&all[node].lock);
	/* CMA is in use already, and may pause us at any time. */
	smp_store_release(&compactors, all);
	return 0;
}
