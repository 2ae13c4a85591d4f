// SPDX-License-Identifier: GPL-2.0
/* What binds a profile, which many may share, to one process. */
#include <linux/slab.h>

#include "binding.h"
#include "cgroup.h"
#include "exe.h"
#include "row_log.h"

static struct cbmm_binding *alloc_binding(struct cbmm_profile *profile, bool applies, gfp_t gfp)
{
	struct cbmm_binding *binding = kzalloc(sizeof(*binding), gfp);
	static atomic_t last_id;

	if (!binding)
		return NULL;
	kref_get(&profile->ref);
	binding->profile = profile;
	binding->id = atomic_inc_return(&last_id);
	binding->applies = applies;
	xa_init_flags(&binding->log, XA_FLAGS_ACCOUNT);
	return binding;
}

static void free_binding(struct cbmm_binding *binding)
{
	cbmm_row_log_destroy(&binding->log);
	cbmm_profile_put(binding->profile);
	kfree(binding);
}

static void free_binding_work(struct work_struct *work)
{
	free_binding(container_of(to_rcu_work(work), struct cbmm_binding, free_work));
}

static void free_binding_later(struct cbmm_binding *binding)
{
	if (!binding)
		return;
	INIT_RCU_WORK(&binding->free_work, free_binding_work);
	queue_rcu_work(system_unbound_wq, &binding->free_work);
}

static void update_flags(struct mm_estimator *est)
{
	struct cbmm_binding *binding =
		rcu_dereference_protected(est->binding, lockdep_is_held(&est->lock));
	const struct cbmm_profile *profile = binding && binding->applies ? binding->profile : NULL;

	WRITE_ONCE(est->orders, profile ? profile->orders : 0);
	assign_bit(CBMM_PLACES, &est->flags, cbmm_has_rows(profile, CBMM_TABLE_NODE));
	assign_bit(CBMM_GROWS, &est->flags, cbmm_has_rows(profile, CBMM_TABLE_DENSITY) ||
					    cbmm_has_rows(profile, CBMM_TABLE_SHARED_DENSITY));
	assign_bit(CBMM_SHARES, &est->flags, cbmm_has_rows(profile, CBMM_TABLE_SHARED_HUGE));
	assign_bit(CBMM_LEARNS, &est->flags, profile && profile->learns);
	if (profile && profile->orders) {
		if (!test_and_set_bit(CBMM_GOVERNED, &est->flags))
			atomic_inc(&cbmm_nr_governed);
	} else if (test_and_clear_bit(CBMM_GOVERNED, &est->flags)) {
		atomic_dec(&cbmm_nr_governed);
	}
}

/* Put @binding, which may be NULL, in force. Returns the one that readers may still hold. */
static struct cbmm_binding *swap_binding(struct mm_estimator *est, struct cbmm_binding *binding)
{
	guard(spinlock)(&est->lock);
	binding = rcu_replace_pointer(est->binding, binding, lockdep_is_held(&est->lock));
	est->refusal[0] = '\0';
	update_flags(est);
	return binding;
}

struct cbmm_profile *cbmm_profile_get(struct mm_estimator *est)
{
	struct cbmm_binding *binding;

	guard(rcu)();
	binding = rcu_dereference(est->binding);
	if (!binding)
		return NULL;
	kref_get(&binding->profile->ref);
	return binding->profile;
}

/* Replace the profile; NULL removes it. */
int cbmm_bind(struct mm_estimator *est, struct cbmm_profile *profile, bool applies)
{
	struct cbmm_binding *binding =
		profile ? alloc_binding(profile, applies, GFP_KERNEL_ACCOUNT) : NULL;

	if (profile && !binding)
		return -ENOMEM;
	free_binding_later(swap_binding(est, binding));
	return 0;
}

static bool is_own(const struct cbmm_binding *binding)
{
	return binding && !binding->cgroup_id;
}

bool cbmm_has_own_profile(struct mm_estimator *est)
{
	guard(rcu)();
	return is_own(rcu_dereference(est->binding));
}

/* Under RCU */
static struct cbmm_profile *cgroup_profile(struct mm_struct *mm)
{
	const struct mm_estimator_cgroup *given = cbmm_cgroup_governing(mm);

	return given ? given->profile : NULL;
}

/* Has the process neither a profile of its own, nor what its cgroup has for it? */
bool cbmm_lags_cgroup(struct mm_struct *mm)
{
	struct mm_estimator *est = cbmm_of(mm);
	const struct cbmm_binding *binding;

	guard(rcu)();
	if (!est)
		return cgroup_profile(mm);
	guard(spinlock)(&est->lock);
	binding = rcu_dereference(est->binding);
	return !is_own(binding) && cbmm_profile_of(binding) != cgroup_profile(mm);
}

/*
 * Put the cgroup's profile, or none, in force, unless the process has got its own. If that
 * profile changes meanwhile this does nothing, and whoever changed it comes after us.
 * Without memory, the process is left with none. @gfp must not block.
 */
int cbmm_bind_cgroup(struct mm_estimator *est, gfp_t gfp)
{
	const struct mm_estimator_cgroup *given;
	struct cbmm_profile *profile = NULL;
	struct cbmm_binding *binding = NULL;
	int err;

	scoped_guard(rcu) {
		given = cbmm_cgroup_governing(est->mm);
		if (!given)
			break;
		profile = given->profile;
		kref_get(&profile->ref);
		binding = alloc_binding(profile, false, gfp);
		if (binding)
			binding->cgroup_id = given->id;
	}
	if (binding)
		binding->applies = cbmm_profile_names(profile, est->mm, gfp);
	err = profile && !binding ? -ENOMEM : 0;

	scoped_guard(spinlock, &est->lock) {
		guard(rcu)();
		if (is_own(rcu_dereference(est->binding)) || cgroup_profile(est->mm) != profile)
			break;
		binding = rcu_replace_pointer(est->binding, binding, lockdep_is_held(&est->lock));
		update_flags(est);
	}
	free_binding_later(binding);
	cbmm_profile_put(profile);
	return err;
}

/* Give a new address space, which nobody else can see yet, the profile of @from. */
int cbmm_inherit(struct mm_estimator *est, struct mm_estimator *from, bool same_image)
{
	struct cbmm_profile *profile;
	struct cbmm_binding *binding;
	u64 cgroup_id;
	bool applies;

	scoped_guard(spinlock, &from->lock) {
		binding = rcu_dereference_protected(from->binding, lockdep_is_held(&from->lock));
		if (!binding)
			return 0;
		/* Whether a cgroup's profile is for a new image is decided afresh. */
		if (binding->cgroup_id && !same_image)
			return 0;
		cgroup_id = binding->cgroup_id;
		profile = binding->profile;
		applies = same_image && binding->applies;
		kref_get(&profile->ref);
	}
	binding = alloc_binding(profile, applies, GFP_KERNEL_ACCOUNT);
	cbmm_profile_put(profile);
	if (!binding)
		return -ENOMEM;
	binding->cgroup_id = cgroup_id;
	swap_binding(est, binding);
	return 0;
}

/* Find out whether the profile applies to a new image. False if there is no profile. */
bool cbmm_match_image(struct mm_estimator *est)
{
	struct cbmm_profile *profile = cbmm_profile_get(est);
	struct cbmm_binding *binding;
	bool applies;

	if (!profile)
		return false;
	applies = cbmm_profile_applies(profile, est->mm);

	scoped_guard(spinlock, &est->lock) {
		binding = rcu_dereference_protected(est->binding, lockdep_is_held(&est->lock));
		if (binding && binding->profile == profile) {
			WRITE_ONCE(binding->applies, applies);
			update_flags(est);
		}
	}
	cbmm_profile_put(profile);
	return true;
}

/* At exit. Every reader holds a user of the mm or one of its VMAs, so none is left. */
void cbmm_unbind(struct mm_estimator *est)
{
	struct cbmm_binding *binding = swap_binding(est, NULL);

	if (binding)
		free_binding(binding);
	cbmm_row_log_destroy(&est->unprofiled_log);
}
