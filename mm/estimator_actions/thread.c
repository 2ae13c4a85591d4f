// SPDX-License-Identifier: GPL-2.0
/* What the background threads share: they keep off isolated CPUs, and sleep until woken. */
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/memory.h>
#include <linux/slab.h>
#include <uapi/linux/sched/types.h>

#include "../estimator_core.h"
#include "thread.h"

struct cbmm_thread {
	struct task_struct __rcu *task;
	struct cbmm_crew *crew;
	int woken;
} ____cacheline_aligned;

/* The CPUs that are not isolated: those of @node, if it has any. */
static void place(struct task_struct *task, int node)
{
	cpumask_var_t allowed;
	int cpu;

	if (!zalloc_cpumask_var(&allowed, GFP_KERNEL))
		return;
	for_each_possible_cpu(cpu)
		if (!cbmm_cpu_isolated(cpu))
			__cpumask_set_cpu(cpu, allowed);
	if (cpumask_first_and_and(allowed, cpumask_of_node(node), cpu_active_mask) < nr_cpu_ids)
		cpumask_and(allowed, allowed, cpumask_of_node(node));
	set_cpus_allowed_ptr(task, allowed);
	free_cpumask_var(allowed);
}

/* A thread's first wake-up may have given it other CPUs. */
static int run(void *data)
{
	struct cbmm_thread *thread = data;
	long node = thread - thread->crew->threads;

	place(current, node);
	return thread->crew->work((void *)node);
}

static int start_on_node(struct cbmm_crew *crew, int node)
{
	struct task_struct *task;

	crew->threads[node].crew = crew;
	task = kthread_create_on_node(run, &crew->threads[node], node,
				      !node && crew->bare_first_name ? "%s" : "%s%d", crew->name, node);
	if (IS_ERR(task))
		return PTR_ERR(task);
	sched_setscheduler_nocheck(task, crew->policy, &(struct sched_param) {});
	place(task, node);
	rcu_assign_pointer(crew->threads[node].task, task);
	wake_up_process(task);
	return 0;
}

/* A thread outlives its node's memory, asleep. */
static int start_missing(struct cbmm_crew *crew)
{
	int node, err = 0;

	for_each_node_state(node, N_MEMORY)
		if (!rcu_access_pointer(crew->threads[node].task))
			err = start_on_node(crew, node) ?: err;
	return err;
}

static int memory_changed(struct notifier_block *nb, unsigned long action, void *arg)
{
	struct cbmm_crew *crew = container_of(nb, struct cbmm_crew, notifier);

	if (action == MEM_ONLINE && crew->running)
		start_missing(crew);
	return NOTIFY_OK;
}

int cbmm_crew_start(struct cbmm_crew *crew)
{
	int err;

	get_online_mems();
	crew->running = true;
	err = start_missing(crew);
	put_online_mems();
	return err;
}

void cbmm_crew_stop(struct cbmm_crew *crew)
{
	int node;

	get_online_mems();
	crew->running = false;
	put_online_mems();
	for_each_node(node) {
		struct task_struct *task = rcu_replace_pointer(crew->threads[node].task, NULL, true);

		if (!task)
			continue;
		/* In the idle class it could keep us waiting for seconds. */
		sched_set_normal(task, 0);
		kthread_stop(task);
	}
}

void cbmm_crew_wake(struct cbmm_crew *crew, int node)
{
	struct cbmm_thread *thread = &crew->threads[node];
	struct task_struct *task;

	if (xchg(&thread->woken, 1))
		return;
	guard(rcu)();
	task = rcu_dereference(thread->task);
	if (task)
		wake_up_process(task);
}

/* The node's thread sleeps for @ns, or until it is woken. */
void cbmm_crew_sleep(struct cbmm_crew *crew, int node, u64 ns)
{
	struct cbmm_thread *thread = &crew->threads[node];
	ktime_t timeout = ns;

	set_current_state(TASK_IDLE | TASK_FREEZABLE);
	if (!kthread_should_stop() && !READ_ONCE(thread->woken))
		schedule_hrtimeout_range(ns == CBMM_FOREVER ? NULL : &timeout, ns / 8,
					 HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
	/* A full barrier: what a waker wrote before it found this set is read afterwards. */
	xchg(&thread->woken, 0);

	/* A cpuset partition can isolate a CPU at any time. */
	if (cbmm_cpu_isolated(raw_smp_processor_id()))
		place(current, node);
}

int __init cbmm_crew_init(struct cbmm_crew *crew)
{
	crew->threads = kvcalloc(nr_node_ids, sizeof(*crew->threads), GFP_KERNEL);
	if (!crew->threads)
		return -ENOMEM;
	crew->notifier.notifier_call = memory_changed;
	return register_memory_notifier(&crew->notifier);
}
