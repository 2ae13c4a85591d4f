// SPDX-License-Identifier: GPL-2.0
/*
 * Giving back, under pressure, what a profile added and the process never used.
 *
 * It has two strengths. Reclaim that struggles gets a gentle round, which is short
 * and spares protected cgroups and the bloat that profiles allow. Only the paths
 * that lead to an OOM kill get the last resort, which spares nothing that would
 * help. Reclaim's priority cannot tell them apart: memory.reclaim and memory.high
 * reach the last one too.
 *
 * They call this directly, since a shrinker runs only after the LRU lists have
 * been raided, and is not told how desperate reclaim has become.
 */
#include <linux/cpuset.h>
#include <linux/memcontrol.h>
#include <linux/rmap.h>
#include <linux/sched/signal.h>
#include <linux/swap.h>

#include "actions.h"

#define STRUGGLING_PRIORITY	(DEF_PRIORITY / 2)
/* The work of a gentle round, where passing over a process is 1. */
#define GENTLE_WORK		4096
#define STEP_WORK		8
/* Pages are charged before they are mapped, and for so long may be out of sight. */
#define IN_FLIGHT		(HZ / 10)
#define BUSY_RETRIES		4
/* A cursor of 0 means that no search is under way. */
#define FIRST_ADDRESS		1UL

struct request {
	enum cbmm_pressure pressure;
	struct mem_cgroup *memcg;	/* that is short of memory, or NULL */
	nodemask_t nodes;		/* likewise */
	unsigned long wanted;
	unsigned long freed;
	long work;			/* that is left */
	bool busy;			/* something could be had in a moment */
};

/* Where the next gentle round begins. Under cbmm_processes_lock. */
static struct list_head *next_turn = &cbmm_processes;

static int unchecked_flag(const struct request *request)
{
	return CBMM_UNCHECKED_GENTLE + request->pressure;
}

static void set_flag(struct mm_estimator *est, int flag)
{
	if (!test_bit(flag, &est->flags))
		set_bit(flag, &est->flags);
}

static u64 cgroup_of(struct mm_estimator *est)
{
	struct mem_cgroup *memcg;

	if (mem_cgroup_disabled())
		return 0;
	guard(rcu)();
	memcg = mem_cgroup_from_task(rcu_dereference(est->mm->owner));
	return memcg ? memcg->css.serial_nr : 0;
}

static void mark_unchecked(struct mm_estimator *est)
{
	set_flag(est, CBMM_SPECULATED);
	set_flag(est, CBMM_UNCHECKED_GENTLE);
	set_flag(est, CBMM_UNCHECKED_LAST);
}

/* The process is being given pages that it has not touched. */
void cbmm_speculate(struct mm_estimator *est, bool base_pages)
{
	u64 cgroup = cgroup_of(est), before = READ_ONCE(est->speculated_in);

	if (cgroup != before) {
		if (before)
			set_flag(est, CBMM_SCATTERED);
		WRITE_ONCE(est->speculated_in, cgroup);
	}
	if (READ_ONCE(est->speculated_at) != jiffies)
		WRITE_ONCE(est->speculated_at, jiffies);
	if (base_pages)
		set_flag(est, CBMM_POPULATED);
	mark_unchecked(est);
}

/* The child shares whatever the parent never used, and may outlive it. */
void cbmm_give_back_fork(struct mm_estimator *est, struct mm_estimator *parent)
{
	if (!test_bit(CBMM_SPECULATED, &parent->flags))
		return;
	WRITE_ONCE(est->speculated_in, READ_ONCE(parent->speculated_in));
	assign_bit(CBMM_SCATTERED, &est->flags, test_bit(CBMM_SCATTERED, &parent->flags));
	assign_bit(CBMM_POPULATED, &est->flags, test_bit(CBMM_POPULATED, &parent->flags));
	mark_unchecked(est);
}

void cbmm_give_back_exit(struct mm_estimator *est)
{
	lockdep_assert_held(&cbmm_processes_lock);
	if (next_turn == &est->link)
		next_turn = next_turn->next;
}

/* The folio's own cgroup counts, which need not be the one that its process is in. */
static bool may_take(const struct request *request, struct folio *folio)
{
	struct mem_cgroup *memcg;

	if (!node_isset(folio_nid(folio), request->nodes))
		return false;
	guard(rcu)();
	memcg = folio_memcg(folio);
	if (request->memcg && !(memcg && mem_cgroup_is_descendant(memcg, request->memcg)))
		return false;
	/* Reclaim's earlier passes have worked the protection out. */
	return request->pressure == CBMM_PRESSURE_LAST || !memcg ||
	       !(mem_cgroup_below_min(request->memcg, memcg) ||
		 mem_cgroup_below_low(request->memcg, memcg));
}

/* Returns false if the folio, which is mapped at @address, is left for another time. */
static bool give_back_folio(struct request *request, struct mm_estimator *est,
			    struct folio *folio, unsigned long address)
{
	long unused, tolerated = 0, nr = folio_nr_pages(folio);

	if (!may_take(request, folio))
		return false;
	if (request->pressure == CBMM_PRESSURE_GENTLE)
		tolerated = nr * cbmm_bloat_limit(est, address, address + PAGE_SIZE) / PROFILE_WHOLE;
	unused = cbmm_unused_pages(folio, 0, nr);
	if (unused <= min(tolerated, nr - 1))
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
		set_flag(est, unchecked_flag(request));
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

	for (; spend(request, STEP_WORK); cond_resched()) {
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
				set_flag(est, unchecked_flag(request));
			folio_put(folio);
		}
		WRITE_ONCE(*cursor, walk.address < walk.end ? walk.address | FIRST_ADDRESS : 0);
	}
	mutex_unlock(&est->give_back_lock);
}

static bool may_search(const struct request *request, struct mm_estimator *est)
{
	if (!test_bit(unchecked_flag(request), &est->flags) &&
	    !READ_ONCE(est->give_back_cursor[request->pressure]))
		return false;
	/* A process that has moved leaves its charges behind, and we do not know where. */
	return !request->memcg || mm_match_cgroup(est->mm, request->memcg) ||
	       test_bit(CBMM_SCATTERED, &est->flags) ||
	       cgroup_of(est) != READ_ONCE(est->speculated_in);
}

/* Goes on from where the last round stopped, so that every process has its turn. */
static void gentle_round(struct request *request)
{
	unsigned int left;

	guard(spinlock)(&cbmm_processes_lock);
	for (left = cbmm_nr_processes + 1; left && spend(request, 1); left--) {
		struct list_head *turn = next_turn;
		struct mm_estimator *est = list_entry(turn, struct mm_estimator, link);

		next_turn = turn->next;
		if (turn != &cbmm_processes && may_search(request, est))
			cbmm_visit(est, give_back_process, request);
	}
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

unsigned long __mm_estimator_reclaim(int nid, struct mem_cgroup *memcg, int priority,
				     unsigned long nr_to_reclaim, bool may_unmap)
{
	struct request request = {
		.pressure = CBMM_PRESSURE_GENTLE,
		.memcg = memcg,
		.nodes = nodemask_of_node(nid),
		.wanted = nr_to_reclaim,
		.freed = memcg ? 0 : (unsigned long)cbmm_pool_reclaim(nid) * HPAGE_PMD_NR,
		.work = GENTLE_WORK,
	};

	if (!request.freed && may_unmap && priority <= STRUGGLING_PRIORITY && !cbmm_off())
		gentle_round(&request);
	return request.freed;
}

bool __mm_estimator_last_resort(struct mem_cgroup *memcg, const nodemask_t *nodes)
{
	struct request request = {
		.pressure = CBMM_PRESSURE_LAST,
		.memcg = memcg,
		.nodes = node_states[N_MEMORY],
		.wanted = HPAGE_PMD_NR,
		.work = LONG_MAX,
	};
	unsigned int flags;
	int node, retries;

	if (cbmm_off())
		return false;
	if (!memcg) {
		nodes_and(request.nodes, request.nodes, cpuset_current_mems_allowed);
		if (nodes)
			nodes_and(request.nodes, request.nodes, *nodes);
		for_each_node_mask(node, request.nodes)
			request.freed += (unsigned long)cbmm_pool_reclaim(node) * HPAGE_PMD_NR;
	}

	/* As in reclaim, nothing that this calls may come back here. */
	flags = memalloc_noreclaim_save();
	/* Not for ever: a page that is always busy must not put the kill off. */
	for (retries = BUSY_RETRIES; ; retries--) {
		request.busy = false;
		last_round(&request);
		if (request.freed || !request.busy || !retries)
			break;
		schedule_timeout_killable(IN_FLIGHT / BUSY_RETRIES);
	}
	memalloc_noreclaim_restore(flags);
	return request.freed;
}

static bool stop_at_speculator(struct folio *folio, struct vm_area_struct *vma,
			       unsigned long address, void *found)
{
	struct mm_estimator *est = mm_estimator_of(vma->vm_mm);

	*(bool *)found = est && test_bit(CBMM_SPECULATED, &est->flags);
	return !*(bool *)found;
}

/* In swap, unused pages would fill slots that could not be given back. */
bool __mm_estimator_bloated(struct folio *folio)
{
	bool speculated = false;
	struct rmap_walk_control control = {
		.rmap_one = stop_at_speculator,
		.arg = &speculated,
		.anon_lock = folio_lock_anon_vma_read,
		.try_lock = true,
	};

	if (cbmm_off())
		return false;
	rmap_walk(folio, &control);
	return speculated && cbmm_unused_pages(folio, 0, folio_nr_pages(folio));
}
