/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_HOOKS_CGROUP_H
#define _MM_ESTIMATOR_HOOKS_CGROUP_H

#include "../estimator_profile/profile.h"

struct cred;
struct mem_cgroup;

int cbmm_load_cgroup(struct mem_cgroup *memcg, struct cbmm_profile *profile,
		     const struct cred *writer);

#endif /* _MM_ESTIMATOR_HOOKS_CGROUP_H */
