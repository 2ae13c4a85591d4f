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
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_state/speculation.h"
#include "give_back.h"
#include "shared_unused.h"
#include "unused.h"

#define IN_FLIGHT		msecs_to_jiffies(CBMM_IN_FLIGHT_MS)
/* A cursor of 0 means that no search is under way. */
#define FIRST_ADDRESS		1UL

struct request {
	enum cbmm_pressure pressure;
	struct mem_cgroup *memcg;	/* that is short of memory, or NULL */
	nodemask_t nodes;		/* likewise */
	struct super_block *shared_mount;	/* or, that is short of room */
	u64 asker;			/* stands for those two; 0 in the last resort */
	unsigned long wanted;
	unsigned long freed;
	long work;			/* that is left */
	u64 deadline;			/* for how much is read is up to the process */
	bool strangers;			/* search processes of other cgroups too */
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

	if (folio_maybe_dma_pinned(folio) || !may_take(request, folio))
		return false;
	unused = cbmm_unused_pages(folio, 0, nr);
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
	    local_clock() > request->deadline || fatal_signal_pending(current))
		return false;
	request->work -= work;
	return true;
}

static struct cbmm_search *search_of(const struct request *request, struct mm_estimator *est)
{
	return &est->give_back_searches[request->asker % ARRAY_SIZE(est->give_back_searches)];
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
			walk.gapped = NULL;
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
			WRITE_ONCE(search_of(request, est)->asker, request->asker);
			WRITE_ONCE(search_of(request, est)->ended, jiffies);
		}
	}
	mutex_unlock(&est->give_back_lock);
}

/* Pages that are left for others keep a process unchecked, but are no news to this asker. */
static bool just_searched(const struct request *request, struct mm_estimator *est)
{
	const struct cbmm_search *search = search_of(request, est);
	unsigned long ended = READ_ONCE(search->ended);

	return request->asker && request->asker == READ_ONCE(search->asker) &&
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
	       (request->strangers && cbmm_left_charges(est));
}

static bool may_take_shared(const struct request *request, struct inode *inode, unsigned long block)
{
	struct folio *folio = cbmm_first_cached(inode, block);
	bool may = !folio || (may_take(request, folio) && !folio_maybe_dma_pinned(folio));

	if (folio)
		folio_put(folio);
	return may && cbmm_may_drop_from(inode, block);
}

/* Returns true if the block has nothing more to give. */
static bool give_back_shared_block(struct request *request, struct inode *inode,
				   unsigned long block, struct cbmm_shared_guess guess)
{
	unsigned int unused, dropped = 0;
	bool done;

	if (!may_take_shared(request, inode, block))
		return false;
	unused = cbmm_shared_zeroes(inode, block, 1);
	if (!cbmm_worth_giving_back(request->pressure, HPAGE_PMD_NR, unused, guess.bloat))
		return !unused;
	done = cbmm_drop_shared_zeroes(inode, block, &dropped);
	count_vm_events(CBMM_GIVEN_BACK, dropped);
	request->freed += dropped;
	request->busy |= !done;
	return done;
}

/* False once the request is over. */
static bool give_back_shared(struct mm_estimator_object *object, void *data)
{
	struct request *request = data;
	bool gentle = request->pressure == CBMM_PRESSURE_GENTLE;
	unsigned long block, now = jiffies;
	void *entry;

	if ((request->shared_mount && request->shared_mount != object->inode->i_sb) ||
	    (gentle && now < READ_ONCE(object->give_back_at)))
		return spend(request, 1);
	xa_for_each_start(&object->guesses, block, entry,
			  gentle ? READ_ONCE(object->give_back_cursor) : 0) {
		if (gentle)
			WRITE_ONCE(object->give_back_cursor, block);
		if (!spend(request, CBMM_GIVE_BACK_STEP))
			return false;
		if (give_back_shared_block(request, object->inode, block, cbmm_shared_guess_of(entry)))
			xa_erase(&object->guesses, block);
		cond_resched();
	}
	if (gentle) {
		WRITE_ONCE(object->give_back_cursor, 0);
		WRITE_ONCE(object->give_back_at, jiffies + msecs_to_jiffies(CBMM_GENTLE_REST_MS));
	}
	return true;
}

/* Goes on from where the last round stopped, so that every process has its turn. */
unsigned long cbmm_give_back_gently(struct mem_cgroup *memcg, int node, unsigned long wanted)
{
	struct request request = {
		.pressure = CBMM_PRESSURE_GENTLE,
		.memcg = memcg,
		.nodes = nodemask_of_node(node),
		.asker = (memcg ? memcg->css.serial_nr : 0) * (MAX_NUMNODES + 1) + node + 1,
		.wanted = wanted,
		.work = cbmm_give_back_work(CBMM_PRESSURE_GENTLE),
		.deadline = local_clock() + CBMM_GENTLE_NS,
		.strangers = true,
	};
	unsigned int left;

	cbmm_visit_objects(give_back_shared, &request);
	guard(spinlock)(&cbmm_processes_lock);
	for (left = cbmm_nr_processes; left && spend(&request, 1); left--) {
		struct mm_estimator *est = cbmm_next_in_turn();

		if (est && may_search(&request, est))
			cbmm_visit(est, give_back_process, &request);
	}
	return request.freed;
}

static void last_round(struct request *request, bool strangers)
{
	struct mm_estimator *est;

	request->strangers = strangers;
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
		.deadline = U64_MAX,
	};
	/* As in reclaim, nothing that this calls may come back here. */
	unsigned int flags = memalloc_noreclaim_save();
	int retries;

	for (retries = CBMM_BUSY_RETRIES; ; retries--) {
		request.busy = false;
		last_round(&request, false);
		cbmm_visit_objects(give_back_shared, &request);
		/* These may be large, and hold little or nothing of this cgroup's. */
		if (memcg && !request.freed)
			last_round(&request, true);
		if (request.freed || !request.busy || !retries)
			break;
		schedule_timeout_killable(IN_FLIGHT / CBMM_BUSY_RETRIES);
	}
	memalloc_noreclaim_restore(flags);
	return request.freed;
}

/* A fault or a write is about to fail, for want of room in a tmpfs mount or in a quota there. */
void cbmm_give_back_shared_room(struct super_block *sb)
{
	struct request request = {
		.pressure = CBMM_PRESSURE_LAST,
		.nodes = NODE_MASK_ALL,
		.shared_mount = sb,
		/* Only some of it may count against the quota that is short. */
		.wanted = ULONG_MAX,
		.work = cbmm_give_back_work(CBMM_PRESSURE_LAST),
		.deadline = U64_MAX,
	};

	cbmm_visit_objects(give_back_shared, &request);
}

struct owner_search {
	int flag;
	bool found;
};

static bool stop_at_flag(struct folio *folio, struct vm_area_struct *vma, unsigned long address,
			 void *data)
{
	struct mm_estimator *est = cbmm_of(vma->vm_mm);
	struct owner_search *search = data;

	search->found = est && test_bit(search->flag, &est->flags);
	return !search->found;
}

static bool mapped_by_process_with(struct folio *folio, int flag)
{
	struct owner_search search = { .flag = flag };
	struct rmap_walk_control control = {
		.rmap_one = stop_at_flag,
		.arg = &search,
		.anon_lock = folio_lock_anon_vma_read,
		.try_lock = true,
	};

	rmap_walk(folio, &control);
	return search.found;
}

static bool holds_unused(struct folio *folio)
{
	long nr = folio_nr_pages(folio);

	return cbmm_worth_giving_back(CBMM_PRESSURE_LAST, nr, cbmm_unused_pages(folio, 0, nr), 0);
}

/* In swap, unused pages would fill slots that could not be given back. */
void cbmm_give_back_before_swap(struct folio *folio, struct list_head *list)
{
	if (folio_test_large(folio)) {
		if (mapped_by_process_with(folio, CBMM_SPECULATED) && holds_unused(folio))
			split_folio_to_list(folio, list);
	} else if (!folio_test_ksm(folio) && holds_unused(folio) &&
		   mapped_by_process_with(folio, CBMM_POPULATED)) {
		cbmm_remap_to_zero_page(folio);
	}
}
