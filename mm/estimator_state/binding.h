/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_BINDING_H
#define _MM_ESTIMATOR_STATE_BINDING_H

#include <linux/workqueue.h>

#include "../estimator_profile/lookup.h"
#include "process.h"

/* One process's use of a profile. Read under RCU. */
struct cbmm_binding {
	struct cbmm_profile *profile;
	u64 cgroup_id;			/* whose profile it is; 0 for the process's own */
	u32 id;
	bool applies;
	struct xarray log;		/* row and point to struct cbmm_row_log */
	struct cbmm_row_log *last_logged;
	struct rcu_work free_work;
};

int cbmm_bind(struct mm_estimator *est, struct cbmm_profile *profile, bool applies);
bool cbmm_lags_cgroup(struct mm_struct *mm);
int cbmm_bind_cgroup(struct mm_estimator *est, gfp_t gfp);
bool cbmm_has_own_profile(struct mm_estimator *est);
int cbmm_inherit(struct mm_estimator *est, struct mm_estimator *from, bool same_image);
bool cbmm_match_image(struct mm_estimator *est);
void cbmm_unbind(struct mm_estimator *est);
struct cbmm_profile *cbmm_profile_get(struct mm_estimator *est);

/* Under RCU, as are the rest. NULL unless there is a profile and it applies. */
static inline const struct cbmm_binding *cbmm_binding_in_force(struct mm_estimator *est)
{
	const struct cbmm_binding *binding = rcu_dereference(est->binding);

	return binding && READ_ONCE(binding->applies) ? binding : NULL;
}

static inline const struct cbmm_profile *cbmm_profile_of(const struct cbmm_binding *binding)
{
	return binding ? binding->profile : NULL;
}

static inline const struct cbmm_profile *cbmm_profile_in_force(struct mm_estimator *est)
{
	return cbmm_profile_of(cbmm_binding_in_force(est));
}

/* As decisions give it: from 1, and 0 for none. */
static inline u32 cbmm_row_number(const struct cbmm_binding *binding, const struct cbmm_row *row)
{
	return row ? row - binding->profile->rows + 1 : 0;
}

#endif /* _MM_ESTIMATOR_STATE_BINDING_H */
