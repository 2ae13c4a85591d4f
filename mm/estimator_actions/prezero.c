// SPDX-License-Identifier: GPL-2.0
/*
 * kprezerod: keeps a node's pool as large as the demand for it.
 *
 * Demand is the faults that lately wanted a pool page, plus the profitable blocks
 * that are mapped and not yet touched. The second part is what lets the first
 * faults of a large mapping find the pool full.
 *
 * One user could take each page as soon as it is zeroed. So a user leaves pages in
 * the pool while others want them: half the cap if all that was lately taken went to
 * this user, and in proportion for less. Whoever had the least reaches deepest.
 */
#include <linux/freezer.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/memory.h>
#include <linux/sched/cputime.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>

#include "actions.h"

/* Recent use, and any surplus in the pool, halve this often. */
#define HALF_LIFE		HZ
#define MIN_BACKOFF_NS		(100 * NSEC_PER_USEC)
#define MAX_BACKOFF_NS		(4 * NSEC_PER_SEC)
#define MAX_SHARE_OF_NODE	16
/* A new mapping is judged by this many of its blocks, until a survey counts them all. */
#define SAMPLED_BLOCKS		8
/* Users whose hashes collide count as one. */
#define USER_BITS		8
#define MAX_TAKEN		(INT_MAX >> (USER_BITS + 1))

struct usage {
	atomic_t expected;
	atomic_t recent;		/* faults that wanted a page */
	atomic_t taken;			/* and those of them that got one */
};

struct prezeroer {
	struct cbmm_thread thread;
	struct usage total;
	unsigned long next_halving;
	u64 backoff_ns;
	int node;
	struct usage users[1 << USER_BITS];
} ____cacheline_aligned;

static struct prezeroer *prezeroers __ro_after_init;
/* Should each node with memory have a thread? Under the memory hotplug lock. */
static bool running;

static bool pool_enabled(void)
{
	return cbmm_setting(mode) == CBMM_MODE_ON && cbmm_setting(huge) && cbmm_setting(prezero) &&
	       (atomic_read(&cbmm_nr_governed) || mm_estimator_may_adopt());
}

void cbmm_prezero_wake_all(void)
{
	int node;

	for_each_node_state(node, N_MEMORY)
		cbmm_thread_wake(&prezeroers[node].thread);
}

static unsigned int pool_cap(int node)
{
	unsigned long pages = (unsigned long)cbmm_setting(pool_max_mb) << (20 - PAGE_SHIFT);

	if (!pool_enabled())
		return 0;
	return min(pages, node_present_pages(node) / MAX_SHARE_OF_NODE) >> PMD_ORDER;
}

static unsigned int user_of(struct mm_estimator *est)
{
	return hash_32(__kuid_val(cbmm_user_of(est->mm)), USER_BITS);
}

static int demand_of(const struct usage *usage)
{
	return max(atomic_read(&usage->expected), 0) + max(atomic_read(&usage->recent), 0);
}

/* Has the node's pool a page that this process need not leave to other users? */
bool cbmm_prezero_offers(struct mm_estimator *est, int node)
{
	const struct prezeroer *p = &prezeroers[node];
	unsigned int pooled = cbmm_pool_count(node);
	const struct usage *own;
	int taken, all_taken;

	if (!pooled)
		return false;
	own = &p->users[user_of(est)];
	if ((int)pooled > demand_of(&p->total) - demand_of(own))
		return true;
	taken = atomic_read(&own->taken);
	all_taken = max3(atomic_read(&p->total.taken), taken, 1);
	return pooled > DIV_ROUND_CLOSEST_ULL((u64)pool_cap(node) * taken, 2 * all_taken);
}

static void add_expected(struct prezeroer *p, unsigned int user, int blocks)
{
	atomic_add(blocks, &p->total.expected);
	atomic_add(blocks, &p->users[user].expected);
}

static void set_expected(struct mm_estimator *est, int node, unsigned int blocks)
{
	unsigned int user = user_of(est);
	int old_node = est->expected_node;

	lockdep_assert_held(&est->lock);
	if (node == NUMA_NO_NODE)
		node = old_node;
	if (blocks == est->expected && node == old_node && user == est->expected_user)
		return;

	add_expected(&prezeroers[old_node], est->expected_user, -est->expected);
	add_expected(&prezeroers[node], user, blocks);
	est->expected_user = user;
	WRITE_ONCE(est->expected, blocks);
	WRITE_ONCE(est->expected_node, node);
	cbmm_thread_wake(&prezeroers[node].thread);
	if (node != old_node)
		cbmm_thread_wake(&prezeroers[old_node].thread);
}

/* The process has this many untouched blocks that would take a page from the pool. */
void cbmm_prezero_expect(struct mm_estimator *est, unsigned int blocks)
{
	guard(spinlock)(&est->lock);
	set_expected(est, NUMA_NO_NODE, blocks);
}

/* The current task has just gained this range, and may touch it before any survey. */
void cbmm_prezero_mapped(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	unsigned long address, stride, blocks = 0;
	int node = NUMA_NO_NODE;
	struct cbmm_decision d;

	start = ALIGN(start, PMD_SIZE);
	end = ALIGN_DOWN(end, PMD_SIZE);
	if (start >= end || !pool_enabled() || mmap_read_lock_killable(est->mm))
		return;

	stride = DIV_ROUND_UP((end - start) >> PMD_SHIFT, SAMPLED_BLOCKS);
	for (address = start; address < end; address += stride << PMD_SHIFT) {
		struct vm_area_struct *vma = vma_lookup(est->mm, address);

		if (!vma || !cbmm_promotable(vma))
			continue;
		cbmm_decide_fault(&d, est, vma, address, PMD_ORDER,
				  cbmm_fault_node(vma, address, PMD_ORDER));
		if (cbmm_worth_prezeroing(&d.estimate)) {
			blocks += stride;
			node = d.estimate.in.node;
		}
	}
	mmap_read_unlock(est->mm);

	guard(spinlock)(&est->lock);
	set_expected(est, node, min_t(unsigned long, est->expected + blocks, CBMM_MAX_EXPECTED));
}

/* A fault took a page from the pool, or would have. */
void cbmm_prezero_wanted(struct mm_estimator *est, int node, bool took)
{
	struct prezeroer *p = &prezeroers[node];
	struct usage *own = &p->users[user_of(est)];

	if (!pool_enabled())
		return;
	if (atomic_add_unless(&own->recent, 1, CBMM_MAX_EXPECTED))
		atomic_inc(&p->total.recent);
	if (took && atomic_add_unless(&own->taken, 1, MAX_TAKEN))
		atomic_inc(&p->total.taken);
	scoped_guard(spinlock, &est->lock)
		set_expected(est, node, est->expected ? est->expected - 1 : 0);
	cbmm_thread_wake(&p->thread);
}

static void fade(atomic_t *count, atomic_t *total, bool wholly)
{
	int part = atomic_read(count);

	if (!part)
		return;
	if (!wholly)
		part = DIV_ROUND_UP(part, 2);
	atomic_sub(part, count);
	atomic_sub(part, total);
}

static void fade_usage(struct prezeroer *p, bool wholly)
{
	struct usage *user;

	for (user = p->users; user < p->users + ARRAY_SIZE(p->users); user++) {
		fade(&user->recent, &p->total.recent, wholly);
		fade(&user->taken, &p->total.taken, wholly);
	}
}

/* Carry out a grant, as long as the CPU stays idle. Returns whether it got anywhere. */
static bool fill(struct cbmm_decision *d)
{
	const struct cbmm_inputs *in = &d->estimate.in;
	unsigned int target = cbmm_pool_count(in->node) + in->count;
	u64 began = task_sched_runtime(current), zeroed = 0;
	long size = 0;

	while (zeroed < in->size && cbmm_pool_count(in->node) < target) {
		cond_resched();
		/* Even the idle class is given some of a busy CPU. */
		if (other_task_runnable() || kthread_should_stop())
			break;
		size = cbmm_pool_fill_step(in->node);
		if (size < 0)
			break;
		zeroed += size;
	}

	d->took = task_sched_runtime(current) - began;
	if (zeroed >= PMD_SIZE)
		cbmm_learn(in->node, CBMM_COST_PREZERO, d->took * (PMD_SIZE / SZ_4K) /
							(zeroed / SZ_4K));
	if (size < 0 && !zeroed)
		d->verdict = CBMM_GRANT_FAILED;
	return zeroed;
}

/* Bring the pool closer to the demand. Returns how long to sleep, unless woken. */
static u64 tend(struct prezeroer *p)
{
	unsigned int cap = pool_cap(p->node), pooled = cbmm_pool_count(p->node), demand, target;
	bool halve = time_after_eq(jiffies, p->next_halving), progress = false;
	struct cbmm_decision d;

	if (halve)
		p->next_halving = jiffies + HALF_LIFE;
	if (halve || !cap)
		fade_usage(p, !cap);
	demand = demand_of(&p->total);
	target = min(demand, cap);

	if (pooled >= target) {
		cbmm_pool_trim(p->node, min(cap, halve ? (pooled + target) / 2 : pooled));
		p->backoff_ns = 0;
		if (cbmm_pool_count(p->node) == target && !atomic_read(&p->total.recent) &&
		    !atomic_read(&p->total.taken))
			return CBMM_FOREVER;
		return jiffies_to_nsecs(HALF_LIFE);
	}

	if (cbmm_pool_may_fill(p->node)) {
		cbmm_decide_prezero(&d, p->node, demand, pooled, cap);
		progress = cbmm_acts(&d) && fill(&d);
		cbmm_record(NULL, &d);
	}
	/* Short at first: a task that is about to sleep leaves us the CPU. */
	p->backoff_ns = progress ? 0 : clamp_t(u64, 2 * p->backoff_ns, MIN_BACKOFF_NS,
					       MAX_BACKOFF_NS);
	return p->backoff_ns;
}

static int prezero_thread(void *data)
{
	struct prezeroer *p = data;

	set_freezable();
	while (!kthread_should_stop()) {
		u64 ns = tend(p);

		if (ns)
			cbmm_thread_sleep(&p->thread, p->node, ns);
		try_to_freeze();
	}
	return 0;
}

/* A thread outlives its node's memory, asleep. */
static int start_threads(void)
{
	char name[TASK_COMM_LEN];
	int node, err = 0;

	for_each_node_state(node, N_MEMORY) {
		struct prezeroer *p = &prezeroers[node];

		if (rcu_access_pointer(p->thread.task))
			continue;
		p->node = node;
		snprintf(name, sizeof(name), "kprezerod%d", node % MAX_NUMNODES);
		err = cbmm_thread_start(&p->thread, prezero_thread, p, node, SCHED_IDLE,
					name) ?: err;
	}
	return err;
}

static int __maybe_unused memory_changed(struct notifier_block *nb, unsigned long action, void *arg)
{
	if (action == MEM_ONLINE && running)
		start_threads();
	return NOTIFY_OK;
}

int cbmm_prezero_start(void)
{
	int err;

	get_online_mems();
	running = true;
	err = start_threads();
	put_online_mems();
	return err;
}

void cbmm_prezero_stop(void)
{
	int node;

	get_online_mems();
	running = false;
	for_each_node(node) {
		cbmm_thread_stop(&prezeroers[node].thread);
		cbmm_pool_trim(node, 0);
		fade_usage(&prezeroers[node], true);
	}
	put_online_mems();
}

int __init cbmm_prezero_init(void)
{
	prezeroers = kvcalloc(nr_node_ids, sizeof(*prezeroers), GFP_KERNEL);
	if (!prezeroers)
		return -ENOMEM;
	hotplug_memory_notifier(memory_changed, DEFAULT_CALLBACK_PRI);
	return 0;
}
