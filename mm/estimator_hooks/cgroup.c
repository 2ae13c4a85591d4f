// SPDX-License-Identifier: GPL-2.0
/*
 * Processes follow the profile of their cgroup: when it is loaded, when they move, and
 * after fork and exec. Each of those first makes its change and then looks at the
 * others', so one of them sees both. None waits for a lock that the process can hold.
 */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "../estimator_state/cgroup.h"
#include "cgroup.h"
#include "process.h"

/* A process is where the owner of its address space is, as for its memory. */
void mm_estimator_task_placed(struct task_struct *task)
{
	struct mm_struct *mm = get_task_mm(task);

	if (!mm)
		return;
	if (rcu_access_pointer(mm->owner) == task)
		cbmm_follow_cgroup(mm);
	mmput_async(mm);
}

void mm_estimator_tasks_moved(struct cgroup_taskset *tasks)
{
	struct cgroup_subsys_state *css;
	struct task_struct *task;

	cgroup_taskset_for_each(task, css, tasks)
		mm_estimator_task_placed(task);
}

void mm_estimator_cgroup_offline(struct mem_cgroup *memcg)
{
	cbmm_cgroup_remove(memcg);
}

/* Threads too, since the leader may have exited. */
static void visit_tasks(struct mem_cgroup *memcg)
{
	struct task_struct *task;
	struct css_task_iter it;

	css_task_iter_start(&memcg->css, 0, &it);
	while ((task = css_task_iter_next(&it))) {
		mm_estimator_task_placed(task);
		cond_resched();
	}
	css_task_iter_end(&it);
}

static void visit_tree(struct mem_cgroup *memcg)
{
	struct mem_cgroup *each = NULL;

	while ((each = mem_cgroup_iter(memcg, each, NULL)))
		visit_tasks(each);
}

void mm_estimator_cgroup_reset(struct mem_cgroup *memcg)
{
	if (cbmm_cgroup_remove(memcg))
		visit_tree(memcg);
}

/* Replace the profile of @memcg; NULL removes it. Its processes have followed on return. */
int cbmm_load_cgroup(struct mem_cgroup *memcg, struct cbmm_profile *profile,
		     const struct cred *writer)
{
	int err = 0;

	if (profile) {
		err = cbmm_prepare_for(profile);
		static_branch_enable(&mm_estimator_cgroups);
	}
	err = err ?: cbmm_cgroup_set(memcg, profile, writer);
	if (err)
		return err;
	if (profile)
		count_vm_event(CBMM_PROFILE_LOADED);
	visit_tree(memcg);
	return 0;
}
