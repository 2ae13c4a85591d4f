// SPDX-License-Identifier: GPL-2.0
/* The profiles of cgroups, and which of them is for a process. */
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "../estimator_core.h"
#include "cgroup.h"

DEFINE_STATIC_KEY_FALSE(mm_estimator_cgroups);

static DEFINE_MUTEX(change_lock);

static void free_given(struct work_struct *work)
{
	struct mm_estimator_cgroup *given = container_of(to_rcu_work(work), typeof(*given), free_work);

	cbmm_profile_put(given->profile);
	put_cred(given->writer);
	kfree(given);
}

static void replace(struct mem_cgroup *memcg, struct mm_estimator_cgroup *given)
{
	given = rcu_replace_pointer(memcg->estimator, given, lockdep_is_held(&change_lock));
	if (given) {
		INIT_RCU_WORK(&given->free_work, free_given);
		queue_rcu_work(system_unbound_wq, &given->free_work);
	}
}

/* The memory controller may be turned off, and still be kept for another that needs it. */
bool cbmm_cgroup_file_is_gone(struct mem_cgroup *memcg)
{
	struct cgroup *parent = cgroup_parent(memcg->css.cgroup);

	return css_is_dying(&memcg->css) ||
	       (parent && !(READ_ONCE(parent->subtree_control) & BIT(memory_cgrp_id)));
}

/* With a @refusal, the profile stays as it is. */
static int change(struct mem_cgroup *memcg, struct cbmm_profile *profile, const struct cred *writer,
		  const char *refusal)
{
	struct mm_estimator_cgroup *given __free(kfree) = kzalloc(sizeof(*given), GFP_KERNEL_ACCOUNT);
	const struct mm_estimator_cgroup *old;

	if (!given)
		return -ENOMEM;
	guard(mutex)(&change_lock);
	/* Nothing could remove it. */
	if (cbmm_cgroup_file_is_gone(memcg))
		return -ENODEV;

	old = rcu_dereference_protected(memcg->estimator, lockdep_is_held(&change_lock));
	if (refusal) {
		strscpy(given->refusal, refusal);
		profile = old ? old->profile : NULL;
		writer = old ? old->writer : NULL;
	}
	if (profile) {
		kref_get(&profile->ref);
		given->profile = profile;
		given->writer = get_cred(writer);
	}
	given->id = cgroup_id(memcg->css.cgroup);
	replace(memcg, no_free_ptr(given));
	return 0;
}

/* Replace the profile; NULL removes it. The processes have yet to follow. */
int cbmm_cgroup_set(struct mem_cgroup *memcg, struct cbmm_profile *profile,
		    const struct cred *writer)
{
	return change(memcg, profile, writer, NULL);
}

void cbmm_cgroup_refuse(struct mem_cgroup *memcg, const char *refusal)
{
	change(memcg, NULL, NULL, refusal);
}

/* False if it had nothing. */
bool cbmm_cgroup_remove(struct mem_cgroup *memcg)
{
	guard(mutex)(&change_lock);
	if (!rcu_access_pointer(memcg->estimator))
		return false;
	replace(memcg, NULL);
	return true;
}

static bool may_trace_in(const struct cred *writer, struct user_namespace *ns)
{
	return !security_capable(writer, ns, CAP_SYS_PTRACE, CAP_OPT_NOAUDIT);
}

/*
 * Root's profile is for every process. Another user's is for those that the user could
 * trace, by their ids and capabilities: security modules have no say, since the cgroup
 * was delegated, and a profile has to outlast their transitions.
 */
static bool may_govern(const struct cred *writer, struct task_struct *task, struct mm_struct *mm)
{
	struct user_namespace *undumpable_in = cbmm_undumpable_in(task, mm);
	const struct cred *cred = __task_cred(task);
	kuid_t uid = writer->fsuid;
	kgid_t gid = writer->fsgid;

	if (uid_eq(uid, GLOBAL_ROOT_UID))
		return true;
	if (undumpable_in && !may_trace_in(writer, undumpable_in))
		return false;
	if (may_trace_in(writer, cred->user_ns))
		return true;
	return uid_eq(uid, cred->uid) && uid_eq(uid, cred->euid) && uid_eq(uid, cred->suid) &&
	       gid_eq(gid, cred->gid) && gid_eq(gid, cred->egid) && gid_eq(gid, cred->sgid) &&
	       cred->user_ns == writer->user_ns &&
	       cap_issubset(cred->cap_permitted, writer->cap_effective);
}

/* Under RCU. The nearest cgroup that has a profile which may govern @mm; or NULL. */
const struct mm_estimator_cgroup *cbmm_cgroup_governing(struct mm_struct *mm)
{
	struct task_struct *owner = rcu_dereference(mm->owner);
	struct mem_cgroup *memcg;

	for (memcg = mem_cgroup_from_task(owner); memcg; memcg = parent_mem_cgroup(memcg)) {
		const struct mm_estimator_cgroup *given = rcu_dereference(memcg->estimator);

		if (given && given->profile && may_govern(given->writer, owner, mm))
			return given;
	}
	return NULL;
}
