// SPDX-License-Identifier: GPL-2.0
/* kprezerod: keeps a node's pool as large as the demand for it. */
#include <linux/freezer.h>
#include <linux/kthread.h>
#include <linux/sched/clock.h>
#include <linux/sched/cputime.h>
#include <linux/sched/stat.h>

#include "../estimator.h"
#include "../estimator_state/binding.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/vma.h"
#include "pool.h"
#include "prezero.h"
#include "thread.h"

struct prezeroer {
	unsigned long next_halving;
	u64 backoff_ns;
	int node;
};

static int prezero_thread(void *node);

static struct cbmm_crew prezeroers = {
	.work = prezero_thread,
	.policy = SCHED_IDLE,
	.name = "kprezerod",
};

void cbmm_prezero_wake_all(void)
{
	int node;

	for_each_node_state(node, N_MEMORY)
		cbmm_crew_wake(&prezeroers, node);
}

/* After a process has lost its profile: the last one to go leaves pools that nobody wants. */
void cbmm_prezero_review(void)
{
	int node;

	if (cbmm_pool_enabled())
		return;
	for_each_node_state(node, N_MEMORY)
		if (cbmm_pool_count(node))
			cbmm_crew_wake(&prezeroers, node);
}

/* The node is short of memory. Returns the base pages freed. */
unsigned long cbmm_prezero_yield(int node)
{
	unsigned long released = cbmm_pool_reclaim(node);

	if (released)
		cbmm_prezero_wake_all();
	return released * HPAGE_PMD_NR;
}

static void set_expected(struct mm_estimator *est, int node, unsigned int blocks)
{
	int old_node = est->expected_node;

	if (node == NUMA_NO_NODE)
		node = old_node;
	if (!cbmm_demand_expect(est, node, blocks))
		return;
	cbmm_crew_wake(&prezeroers, node);
	if (node != old_node)
		cbmm_crew_wake(&prezeroers, old_node);
}

/* The process has this many untouched blocks that would take a page from the pool. */
void cbmm_prezero_expect(struct mm_estimator *est, unsigned int blocks)
{
	guard(spinlock)(&est->lock);
	set_expected(est, NUMA_NO_NODE, blocks);
}

/* Up to where the blocks after that of @d would get the same forecast, on the same node. */
unsigned long cbmm_forecast_until(const struct cbmm_decision *d, struct mm_estimator *est,
				  unsigned long end)
{
	/* A BPF model may go by the address. */
	if (d->model[0])
		return 0;
	guard(rcu)();
	return cbmm_alike_until(cbmm_profile_in_force(est), &est->regions, d->estimate.in.address,
				end);
}

/* More could not make the pool any larger, and the next survey will count it. */
static bool fills_pool_already(struct mm_estimator *est)
{
	int node = READ_ONCE(est->expected_node);

	return node == numa_node_id() && READ_ONCE(est->expected) >= cbmm_pool_limit(node) &&
	       !cbmm_demand_has_lapsed(est);
}

/* The current task has just gained this range, and may touch it before any survey. */
void cbmm_prezero_mapped(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	unsigned long address, stride, blocks = 0, holds_until = 0;
	struct cbmm_decision d __uninitialized;
	struct vm_area_struct *vma = NULL;
	int node = NUMA_NO_NODE;
	bool wanted = false;

	start = ALIGN(start, PMD_SIZE);
	end = ALIGN_DOWN(end, PMD_SIZE);
	if (start >= end || !cbmm_pool_enabled() || fills_pool_already(est) ||
	    mmap_read_lock_killable(est->mm))
		return;

	stride = DIV_ROUND_UP((end - start) >> PMD_SHIFT, CBMM_SAMPLED_BLOCKS);
	for (address = start; address < end; address += stride << PMD_SHIFT) {
		if (address + PMD_SIZE > holds_until ||
		    cbmm_fault_node(vma, address, PMD_ORDER) != d.estimate.in.node) {
			vma = vma_lookup(est->mm, address);
			if (!vma || !cbmm_promotable(vma))
				continue;
			cbmm_decide_fault(&d, est, vma, address, PMD_ORDER,
					  cbmm_fault_node(vma, address, PMD_ORDER), NULL);
			wanted = cbmm_worth_prezeroing(&d.estimate);
			holds_until = address + PMD_SIZE < end ?
				      cbmm_forecast_until(&d, est, min(end, vma->vm_end)) : 0;
		}
		if (wanted) {
			blocks += stride;
			node = d.estimate.in.node;
		}
	}
	mmap_read_unlock(est->mm);
	if (!blocks)
		return;

	cbmm_demand_renew(est);
	guard(spinlock)(&est->lock);
	set_expected(est, node, min_t(unsigned long, est->expected + blocks, CBMM_MAX_EXPECTED));
}

/* A fault took a page from the pool, or would have. */
void cbmm_prezero_wanted(struct mm_estimator *est, const struct cbmm_inputs *fault, bool took)
{
	int kind = fault->object_size ? MM_SHMEMPAGES : MM_ANONPAGES;
	u32 ahead = cbmm_pool_ahead(fault, get_mm_counter(est->mm, kind) >> PMD_ORDER);

	if (!cbmm_pool_enabled())
		return;
	cbmm_demand_renew(est);
	cbmm_demand_fault(est, fault->node, !ahead, took);
	scoped_guard(spinlock, &est->lock)
		set_expected(est, fault->node, max(est->expected ? est->expected - 1 : 0, ahead));
	cbmm_crew_wake(&prezeroers, fault->node);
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
		size = cbmm_pool_fill_step(in->node, in->supply == CBMM_SUPPLY_STOCK, false);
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

static bool begin_own_page(struct mm_estimator *est, int node)
{
	unsigned int pooled = cbmm_pool_count(node), demand = cbmm_demand(node).demand;
	unsigned int cap = cbmm_own_pool_cap(cbmm_pool_limit(node), pooled, cbmm_pool_offered(est, node));
	struct cbmm_decision d __uninitialized;

	if (pooled >= min(demand, cap) || !cbmm_pool_may_fill(node))
		return false;
	cbmm_decide_prezero(&d, node, demand, pooled, cap, true);
	/* Such a refusal comes again at every step towards a page for the stock. */
	if (!cbmm_acts(&d))
		return false;
	if (cbmm_pool_fill_step(node, d.estimate.in.supply == CBMM_SUPPLY_STOCK, true) < 0)
		d.verdict = CBMM_GRANT_FAILED;
	cbmm_record(NULL, &d);
	return d.verdict == CBMM_GRANT;
}

/* For up to @most_ns, by a thread whose shared memory wants the pool. False if there is no work. */
bool cbmm_prezero_own_step(struct mm_estimator *est, int node, u64 most_ns)
{
	u64 began = local_clock(), spent = 0, chunk_ns;

	if (!cbmm_pool_under_way(node))
		return begin_own_page(est, node);
	do {
		if (cbmm_pool_fill_step(node, true, true) < 0)
			return spent;
		chunk_ns = local_clock() - began - spent;
		spent += chunk_ns;
	} while (spent + chunk_ns < most_ns && cbmm_pool_under_way(node));
	return true;
}

/* Bring the pool closer to the demand. Returns how long to sleep, unless woken. */
static u64 tend(struct prezeroer *p)
{
	unsigned int cap = cbmm_pool_limit(p->node), pooled = cbmm_pool_count(p->node);
	unsigned int demand, target;
	bool halve = time_after_eq(jiffies, p->next_halving), progress = false;
	struct cbmm_decision d;

	if (halve)
		p->next_halving = jiffies + msecs_to_jiffies(CBMM_POOL_HALF_LIFE_MS);
	if (halve || !cap)
		cbmm_demand_fade(p->node, !cap);
	demand = cbmm_demand(p->node).demand;
	target = min(demand, cap);

	if (pooled >= target) {
		cbmm_pool_trim(p->node, cbmm_pool_keeps(demand, pooled, cap, halve));
		p->backoff_ns = 0;
		if (cbmm_pool_count(p->node) == target && !cbmm_demand_is_recent(p->node))
			return CBMM_FOREVER;
		return CBMM_POOL_HALF_LIFE_MS * NSEC_PER_MSEC;
	}

	if (cbmm_pool_may_fill(p->node)) {
		cbmm_decide_prezero(&d, p->node, demand, pooled, cap, false);
		progress = cbmm_acts(&d) && fill(&d);
		cbmm_record(NULL, &d);
	}
	p->backoff_ns = cbmm_prezero_backoff(p->backoff_ns, progress);
	return p->backoff_ns;
}

static int prezero_thread(void *node)
{
	struct prezeroer p = { .node = (long)node };

	set_freezable();
	while (!kthread_should_stop()) {
		u64 ns = tend(&p);

		if (ns)
			cbmm_crew_sleep(&prezeroers, p.node, ns);
		try_to_freeze();
	}
	return 0;
}

int cbmm_prezero_start(void)
{
	return cbmm_crew_start(&prezeroers);
}

void cbmm_prezero_stop(void)
{
	int node;

	cbmm_crew_stop(&prezeroers);
	for_each_node(node) {
		cbmm_pool_trim(node, 0);
		cbmm_demand_fade(node, true);
	}
}

int __init cbmm_prezero_init(void)
{
	return cbmm_pool_state_init() ?: cbmm_pool_init() ?: cbmm_crew_init(&prezeroers);
}
