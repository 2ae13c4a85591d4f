// SPDX-License-Identifier: GPL-2.0
/* Whose an address space is. */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/sched/stat.h>
#include <linux/user_namespace.h>

#include "../estimator_core.h"
#include "owner.h"

/*
 * The mm's owner and not current, which may be a debugger or one of our threads.
 * @comm is NULL, or zeroed.
 */
void cbmm_identify(struct mm_struct *mm, struct cbmm_process *process, char *comm)
{
	struct task_struct *owner;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	if (!owner)
		return;
	process->tgid = owner->tgid;
	process->cgroup_id = cgroup_id(task_dfl_cgroup(owner));
	if (comm)
		memcpy(comm, owner->comm, TASK_COMM_LEN - 1);
}

/* Whoever made a user namespace answers for all of the users in it. */
kuid_t cbmm_user_of(struct mm_struct *mm)
{
	const struct user_namespace *ns;
	struct task_struct *owner;
	kuid_t uid;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	if (!owner)
		return GLOBAL_ROOT_UID;
	uid = __task_cred(owner)->uid;
	for (ns = __task_cred(owner)->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

/* Would more background work for it outrun its cpu.max? */
bool cbmm_overdrawn(struct mm_struct *mm)
{
	struct task_struct *owner;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	return owner && task_cpu_overdrawn(owner);
}

bool cbmm_any_isolated(const struct cpumask *cpus)
{
	int cpu;

	for_each_cpu(cpu, cpus)
		if (cbmm_cpu_isolated(cpu))
			return true;
	return false;
}

/* Might a flush of its TLBs interrupt an isolated CPU? arm64 does not keep the mask. */
bool cbmm_runs_isolated(struct mm_struct *mm)
{
	struct task_struct *owner;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	return cbmm_any_isolated(mm_cpumask(mm)) || (owner && cbmm_cpu_isolated(task_cpu(owner)));
}
