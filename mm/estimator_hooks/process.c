// SPDX-License-Identifier: GPL-2.0
/* A process and its profile, through load, fork, exec and exit. */
#include <linux/binfmts.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "../estimator_actions/prezero.h"
#include "../estimator_actions/promote_queue.h"
#include "../estimator_actions/sampler.h"
#include "../estimator_actions/supply.h"
#include "../estimator_actions/take_back.h"
#include "../estimator_actions/zero_page.h"
#include "../estimator_core.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/binding.h"
#include "../estimator_state/speculation.h"
#include "process.h"
#include "switch.h"

/* Before any process gets @profile, which may be NULL. It may patch the kernel. */
int cbmm_prepare_for(const struct cbmm_profile *profile)
{
	int err = cbmm_activate();

	if (!err && cbmm_has_rows(profile, CBMM_TABLE_NODE))
		static_branch_enable(&mm_estimator_placing);
	return err;
}

static void profile_changed(struct mm_estimator *est)
{
	cbmm_beliefs_reset(est);
	cbmm_hold_zero_page(est);
	cbmm_promote_rescan(est);
	cbmm_prezero_review();
}

static void count_dropped(struct mm_struct *mm)
{
	count_vm_event(CBMM_PROFILE_DROPPED);
	count_memcg_event_mm(mm, CBMM_PROFILE_DROPPED);
}

/*
 * False if nothing has changed. The caller may hold the locks of all cgroups, and so must
 * neither reclaim nor be throttled: the process pays, by a charge that is forced.
 */
static bool catch_up(struct mm_struct *mm)
{
	const gfp_t gfp = GFP_NOWAIT | __GFP_HIGH | __GFP_ACCOUNT;
	struct mem_cgroup *memcg, *old;
	struct mm_estimator *est;

	if (!mm_estimator_cgroups_used())
		return false;
	/* Between our change and our look at the others'. Pairs with itself. */
	smp_mb();
	if (!cbmm_lags_cgroup(mm))
		return false;

	memcg = get_mem_cgroup_from_mm(mm);
	old = set_active_memcg(memcg);
	est = __cbmm_attach(mm, gfp);
	if (est)
		cbmm_regions_anchor(&est->regions, false);
	if (!est || cbmm_bind_cgroup(est, gfp))
		count_dropped(mm);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	return est;
}

/* Give @mm, which has a user, the profile of its cgroup, unless it has its own. */
void cbmm_follow_cgroup(struct mm_struct *mm)
{
	if (catch_up(mm))
		profile_changed(cbmm_of(mm));
}

/* Replace the profile of @mm, which has a user; NULL removes it. */
int cbmm_load(struct mm_struct *mm, struct cbmm_profile *profile, bool applies)
{
	struct mm_estimator *est;
	int err;

	if (!profile && !cbmm_of(mm))
		return 0;
	err = cbmm_prepare_for(profile);
	if (err)
		return err;
	est = cbmm_attach(mm);
	if (!est)
		return -ENOMEM;

	if (profile)
		cbmm_regions_anchor(&est->regions, false);
	err = cbmm_bind(est, profile, applies);
	if (err)
		return err;
	if (profile)
		count_vm_event(CBMM_PROFILE_LOADED);
	clear_bit(CBMM_DROPPED, &est->flags);
	catch_up(mm);
	profile_changed(est);
	return 0;
}

void cbmm_refuse(struct mm_struct *mm, const char *refusal)
{
	struct mm_estimator *est = cbmm_activate() ? NULL : cbmm_attach(mm);

	count_vm_event(CBMM_PROFILE_REFUSED);
	if (!est)
		return;
	guard(spinlock)(&est->lock);
	strscpy(est->refusal, refusal);
}

int mm_estimator_fork(struct mm_struct *mm, struct mm_struct *oldmm)
{
	struct mm_estimator *est = cbmm_attach(mm), *parent = cbmm_of(oldmm);
	int err;

	if (!est)
		return -ENOMEM;
	err = cbmm_regions_fork(&est->regions, &parent->regions, !cbmm_off()) ?:
	      cbmm_inherit(est, parent, true);
	if (err)
		return err;
	assign_bit(CBMM_DROPPED, &est->flags, test_bit(CBMM_DROPPED, &parent->flags));
	cbmm_speculation_fork(est, parent);
	cbmm_beliefs_fork(est, parent);
	cbmm_review_copies(est, 0, parent, 0, TASK_SIZE_MAX);
	/* Then this allocates nothing. */
	if (cbmm_holds_huge_zero(oldmm))
		cbmm_hold_zero_page(est);
	return 0;
}

void mm_estimator_exec_begin(struct linux_binprm *bprm)
{
	/* Whoever loaded the profile must not steer a process that they could not trace. */
	bool secure = bprm->secureexec || (bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP);
	struct mm_estimator *old = cbmm_of(current->mm), *est;
	bool own = cbmm_has_own_profile(old);

	if (!own && !test_bit(CBMM_DROPPED, &old->flags))
		return;
	/* It is too late for the exec to fail, so without memory it runs unprofiled. */
	est = cbmm_attach(bprm->mm);
	if (est && own && !secure && !cbmm_inherit(est, old, false))
		return;
	if (est)
		set_bit(CBMM_DROPPED, &est->flags);
	if (own)
		count_dropped(current->mm);
}

void mm_estimator_exec_done(struct mm_struct *mm)
{
	struct mm_estimator *est;

	catch_up(mm);
	est = cbmm_of(mm);
	if (!est)
		return;
	cbmm_regions_anchor(&est->regions, true);
	if (!cbmm_match_image(est))
		return;
	cbmm_hold_zero_page(est);
	if (mm_estimator_used())
		mm_estimator_writable(mm, est->regions.data_start, est->regions.data_end);
}

void mm_estimator_exit(struct mm_struct *mm)
{
	struct mm_estimator *est = cbmm_of(mm);

	cbmm_unlist(est);
	cbmm_promote_exit(est);
	cbmm_supply_cancel(mm);
	cbmm_review_exit(est);
	cbmm_sampler_exit(est);
	cbmm_unbind(est);
	cbmm_prezero_expect(est, 0);
	cbmm_prezero_review();
	cbmm_detach(est);
}
