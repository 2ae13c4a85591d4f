// SPDX-License-Identifier: GPL-2.0
/* A process and its profile, through load, fork, exec and exit. */
#include <linux/binfmts.h>

#include "../estimator_actions/prezero.h"
#include "../estimator_actions/promote_queue.h"
#include "../estimator_actions/supply.h"
#include "../estimator_actions/take_back.h"
#include "../estimator_actions/zero_page.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/binding.h"
#include "../estimator_state/speculation.h"
#include "process.h"
#include "switch.h"

/* Replace the profile of @mm, which has a user; NULL removes it. */
int cbmm_load(struct mm_struct *mm, struct cbmm_profile *profile, bool applies)
{
	struct mm_estimator *est;
	int err;

	if (!profile && !cbmm_of(mm))
		return 0;
	err = cbmm_activate();
	if (err)
		return err;
	if (cbmm_has_rows(profile, CBMM_TABLE_NODE))
		static_branch_enable(&mm_estimator_placing);
	est = cbmm_attach(mm);
	if (!est)
		return -ENOMEM;

	err = profile ? cbmm_regions_anchor(&est->regions, false) : 0;
	err = err ?: cbmm_bind(est, profile, applies);
	if (err)
		return err;
	if (profile)
		count_vm_event(CBMM_PROFILE_LOADED);
	cbmm_beliefs_reset(est);
	cbmm_hold_zero_page(est);
	cbmm_promote_rescan(est);
	cbmm_prezero_review();
	return 0;
}

/* Keep the cause for the next reader: a shell never sees the errors of close(). */
void cbmm_refuse(struct mm_struct *mm, unsigned int line, const char *cause)
{
	struct mm_estimator *est = cbmm_activate() ? NULL : cbmm_attach(mm);

	count_vm_event(CBMM_PROFILE_REFUSED);
	if (!est)
		return;
	guard(spinlock)(&est->lock);
	scnprintf(est->refusal, sizeof(est->refusal), "line %u: %s", line, cause);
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
	cbmm_speculation_fork(est, parent);
	cbmm_beliefs_fork(est, parent);
	cbmm_review_copies(est, 0, parent, 0, TASK_SIZE_MAX);
	/* Then this allocates nothing. */
	if (test_bit(MMF_HUGE_ZERO_PAGE, &oldmm->flags))
		cbmm_hold_zero_page(est);
	return 0;
}

void mm_estimator_exec_begin(struct linux_binprm *bprm)
{
	struct mm_estimator *old = cbmm_of(current->mm), *est;

	/* Whoever loaded the profile must not steer a process that they could not trace. */
	if (bprm->secureexec || (bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP))
		return;
	if (!rcu_access_pointer(old->binding))
		return;
	/* It is too late for the exec to fail, so without memory it runs unprofiled. */
	est = cbmm_attach(bprm->mm);
	if (est)
		cbmm_inherit(est, old, false);
}

void mm_estimator_exec_done(struct mm_struct *mm)
{
	struct mm_estimator *est = cbmm_of(mm);

	if (cbmm_regions_anchor(&est->regions, true) || !cbmm_match_image(est))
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
	cbmm_unbind(est);
	cbmm_prezero_expect(est, 0);
	cbmm_prezero_review();
	cbmm_detach(est);
}
