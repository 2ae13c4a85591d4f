// SPDX-License-Identifier: GPL-2.0
/*
 * Giving back, under pressure, what a profile added and the process never used.
 * estimator_models/give_back.c says what each of the two strengths may take.
 *
 * Reclaim and the paths to an OOM kill call this directly. A shrinker runs only
 * after the LRU lists have been raided, and is not told how desperate reclaim has
 * become. Nor can the priority tell: memory.reclaim and memory.high reach the last
 * one too.
 */
#include <linux/rmap.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_state/speculation.h"
#include "give_back.h"
#include "unused.h"

#define IN_FLIGHT		msecs_to_jiffies(CBMM_IN_FLIGHT_MS)
/* A cursor of 0 means that no search is under way. */
#define FIRST_ADDRESS		1UL

struct request {
	enum cbmm_pressure pressure;
	struct mem_cgroup *memcg;	/* that is short of memory, or NULL */
	nodemask_t nodes;		/* likewise */
	u64 asker;			/* stands for those two; 0 in the last resort */
	unsigned long wanted;
	unsigned long freed;
	long work;			/* that is left */
	bool busy;			/* something could be had in a moment */
};

static int unchecked_flag(const struct request *request)
{
	return CBMM_UNCHECKED_GENTLE + request->pressure;
}

/* The folio's own cgroup counts, which need not be the one that its process is in. */
static bool may_take(const struct request *request, struct folio *folio)
{
	bool would_help = node_isset(folio_nid(folio), request->nodes), protected;
	struct mem_cgroup *memcg;

	guard(rcu)();
	memcg = folio_memcg(folio);
	if (request->memcg && !(memcg && mem_cgroup_is_descendant(memcg, request->memcg)))
		would_help = false;
	/* Reclaim's earlier passes have worked this out. */
	protected = memcg && (mem_cgroup_below_min(request->memcg, memcg) ||
			      mem_cgroup_below_low(request->memcg, memcg));
	return cbmm_may_give_back(request->pressure, would_help, protected);
}

/* Returns false if the folio, which is mapped at @address, is left for another time. */
static bool give_back_folio(struct request *request, struct mm_estimator *est,
			    struct folio *folio, unsigned long address)
{
	long unused, nr = folio_nr_pages(folio);

	if (!may_take(request, folio))
		return false;
	unused = cbmm_unused_pages(folio, 0, nr);
	request->work -= unused;
	if (!cbmm_worth_giving_back(request->pressure, nr, unused,
				    cbmm_bloat_limit(est, address, address + PAGE_SIZE)))
		return true;

	if (!cbmm_drop_unused(folio)) {
		request->busy = true;
		return false;
	}
	count_vm_events(CBMM_GIVEN_BACK, unused);
	request->freed += unused;
	return true;
}

/* Counts work against the request, unless it is over. */
static bool spend(struct request *request, long work)
{
	if (request->freed >= request->wanted || request->work <= 0 ||
	    fatal_signal_pending(current))
		return false;
	request->work -= work;
	return true;
}

static void begin_search(struct request *request, struct mm_estimator *est)
{
	/* In this order, so that other reclaimers always see work left. */
	WRITE_ONCE(est->give_back_cursor[request->pressure], FIRST_ADDRESS);
	test_and_clear_bit(unchecked_flag(request), &est->flags);
	if (jiffies - READ_ONCE(est->speculated_at) < IN_FLIGHT) {
		cbmm_set_flag(est, unchecked_flag(request));
		request->busy = true;
	}
}

/* Finish the search that is under way, then make at most one more. */
static void give_back_process(struct mm_estimator *est, void *data)
{
	struct request *request = data;
	unsigned long *cursor = &est->give_back_cursor[request->pressure];
	struct cbmm_walk walk = { .mm = est->mm, .end = ULONG_MAX };
	bool restarted = false;

	/* At the last, wait our turn: giving up would be the last word before an OOM kill. */
	if (request->pressure == CBMM_PRESSURE_LAST ? mutex_lock_killable(&est->give_back_lock) :
						      !mutex_trylock(&est->give_back_lock))
		return;

	for (; spend(request, CBMM_GIVE_BACK_STEP); cond_resched()) {
		struct folio *folio;

		if (!*cursor) {
			if (restarted || !test_bit(unchecked_flag(request), &est->flags))
				break;
			restarted = true;
			begin_search(request, est);
		}
		walk.address = *cursor & PAGE_MASK;
		walk.base_pages = test_bit(CBMM_POPULATED, &est->flags);
		folio = cbmm_walk_step(&walk);
		if (folio) {
			if (!give_back_folio(request, est, folio, walk.address - PAGE_SIZE))
				cbmm_set_flag(est, unchecked_flag(request));
			folio_put(folio);
		}
		WRITE_ONCE(*cursor, walk.address < walk.end ? walk.address | FIRST_ADDRESS : 0);
		if (!*cursor && request->asker && !request->busy) {
			WRITE_ONCE(est->give_back_asker, request->asker);
			WRITE_ONCE(est->give_back_ended, jiffies);
		}
	}
	mutex_unlock(&est->give_back_lock);
}

/* Pages that are left for others keep a process unchecked, but are no news to this asker. */
static bool just_searched(const struct request *request, struct mm_estimator *est)
{
	unsigned long ended = READ_ONCE(est->give_back_ended);

	return request->asker && request->asker == READ_ONCE(est->give_back_asker) &&
	       time_before(READ_ONCE(est->speculated_at), ended) &&
	       time_before(jiffies, ended + msecs_to_jiffies(CBMM_GENTLE_REST_MS));
}

static bool may_search(const struct request *request, struct mm_estimator *est)
{
	if (!test_bit(unchecked_flag(request), &est->flags) &&
	    !READ_ONCE(est->give_back_cursor[request->pressure]))
		return false;
	if (just_searched(request, est))
		return false;
	return !request->memcg || mm_match_cgroup(est->mm, request->memcg) ||
	       cbmm_left_charges(est);
}

/* Goes on from where the last round stopped, so that every process has its turn. */
unsigned long cbmm_give_back_gently(struct mem_cgroup *memcg, int node, unsigned long wanted)
{
	struct request request = {
		.pressure = CBMM_PRESSURE_GENTLE,
		.memcg = memcg,
		.nodes = nodemask_of_node(node),
		.asker = (memcg ? memcg->css.serial_nr : 0) * MAX_NUMNODES + node + 1,
		.wanted = wanted,
		.work = cbmm_give_back_work(CBMM_PRESSURE_GENTLE),
	};
	unsigned int left;

	guard(spinlock)(&cbmm_processes_lock);
	for (left = cbmm_nr_processes; left && spend(&request, 1); left--) {
		struct mm_estimator *est = cbmm_next_in_turn();

		if (est && may_search(&request, est))
			cbmm_visit(est, give_back_process, &request);
	}
	return request.freed;
}

static void last_round(struct request *request)
{
	struct mm_estimator *est;

	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link) {
		if (!spend(request, 1))
			break;
		if (may_search(request, est))
			cbmm_visit(est, give_back_process, request);
	}
}

unsigned long cbmm_give_back_at_last(struct mem_cgroup *memcg, const nodemask_t *nodes)
{
	struct request request = {
		.pressure = CBMM_PRESSURE_LAST,
		.memcg = memcg,
		.nodes = *nodes,
		.wanted = HPAGE_PMD_NR,
		.work = cbmm_give_back_work(CBMM_PRESSURE_LAST),
	};
	/* As in reclaim, nothing that this calls may come back here. */
	unsigned int flags = memalloc_noreclaim_save();
	int retries;

	for (retries = CBMM_BUSY_RETRIES; ; retries--) {
		request.busy = false;
		last_round(&request);
		if (request.freed || !request.busy || !retries)
			break;
		schedule_timeout_killable(IN_FLIGHT / CBMM_BUSY_RETRIES);
	}
	memalloc_noreclaim_restore(flags);
	return request.freed;
}

static bool stop_at_speculator(struct folio *folio, struct vm_area_struct *vma,
			       unsigned long address, void *found)
{
	struct mm_estimator *est = cbmm_of(vma->vm_mm);

	*(bool *)found = est && test_bit(CBMM_SPECULATED, &est->flags);
	return !*(bool *)found;
}

/* In swap, unused pages would fill slots that could not be given back. */
bool cbmm_bloated(struct folio *folio)
{
	long nr = folio_nr_pages(folio);
	bool speculated = false;
	struct rmap_walk_control control = {
		.rmap_one = stop_at_speculator,
		.arg = &speculated,
		.anon_lock = folio_lock_anon_vma_read,
		.try_lock = true,
	};

	rmap_walk(folio, &control);
	return speculated &&
	       cbmm_worth_giving_back(CBMM_PRESSURE_LAST, nr, cbmm_unused_pages(folio, 0, nr), 0);
}
