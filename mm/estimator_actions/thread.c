// SPDX-License-Identifier: GPL-2.0
/* What the background threads share: they keep off isolated CPUs, and sleep until woken. */
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/sched/isolation.h>
#include <uapi/linux/sched/types.h>

#include "thread.h"

/* The CPUs that are not isolated: those of @node, if it has any. */
static void place(struct task_struct *task, int node)
{
	cpumask_var_t allowed;
	int cpu;

	if (!zalloc_cpumask_var(&allowed, GFP_KERNEL))
		return;
	for_each_possible_cpu(cpu)
		if (!cpu_is_isolated(cpu))
			__cpumask_set_cpu(cpu, allowed);
	if (node != NUMA_NO_NODE &&
	    cpumask_first_and_and(allowed, cpumask_of_node(node), cpu_active_mask) < nr_cpu_ids)
		cpumask_and(allowed, allowed, cpumask_of_node(node));
	set_cpus_allowed_ptr(task, allowed);
	free_cpumask_var(allowed);
}

int cbmm_thread_start(struct cbmm_thread *thread, int (*fn)(void *data), void *data, int node,
		      int policy, const char *name)
{
	struct task_struct *task = kthread_create_on_node(fn, data, node, "%s", name);

	if (IS_ERR(task))
		return PTR_ERR(task);
	sched_setscheduler_nocheck(task, policy, &(struct sched_param) {});
	place(task, node);
	rcu_assign_pointer(thread->task, task);
	wake_up_process(task);
	return 0;
}

/* The caller keeps others from starting or stopping it. */
void cbmm_thread_stop(struct cbmm_thread *thread)
{
	struct task_struct *task = rcu_replace_pointer(thread->task, NULL, true);

	if (!task)
		return;
	/* In the idle class it could keep us waiting for seconds. */
	sched_set_normal(task, 0);
	kthread_stop(task);
}

void cbmm_thread_wake(struct cbmm_thread *thread)
{
	struct task_struct *task;

	if (xchg(&thread->woken, 1))
		return;
	guard(rcu)();
	task = rcu_dereference(thread->task);
	if (task)
		wake_up_process(task);
}

/* Sleep for @ns, or until @thread, which may be NULL, is woken. */
void cbmm_thread_sleep(struct cbmm_thread *thread, int node, u64 ns)
{
	ktime_t timeout = ns;

	set_current_state(TASK_IDLE | TASK_FREEZABLE);
	if (!kthread_should_stop() && (!thread || !READ_ONCE(thread->woken)))
		schedule_hrtimeout_range(ns == CBMM_FOREVER ? NULL : &timeout, ns / 8,
					 HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
	/* A full barrier: what a waker wrote before it found this set is read afterwards. */
	if (thread)
		xchg(&thread->woken, 0);

	/* A cpuset partition can isolate a CPU at any time. */
	if (cpu_is_isolated(raw_smp_processor_id()))
		place(current, node);
}
