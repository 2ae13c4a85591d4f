/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_CGROUP_H
#define _MM_ESTIMATOR_STATE_CGROUP_H

#include <linux/workqueue.h>

#include "../estimator_profile/profile.h"
#include "process.h"

/**
 * struct mm_estimator_cgroup - what a memory cgroup was given; replaced whole, read under RCU
 * @profile: for the processes in and below it, or NULL
 * @writer: whose profile that is
 * @id: the cgroup's
 * @refusal: why the latest load was refused, or empty
 * @free_work: freeing a profile may sleep
 */
struct mm_estimator_cgroup {
	struct cbmm_profile *profile;
	const struct cred *writer;
	u64 id;
	char refusal[CBMM_REFUSAL_SIZE];
	struct rcu_work free_work;
};

int cbmm_cgroup_set(struct mem_cgroup *memcg, struct cbmm_profile *profile,
		    const struct cred *writer);
void cbmm_cgroup_refuse(struct mem_cgroup *memcg, const char *refusal);
bool cbmm_cgroup_remove(struct mem_cgroup *memcg);
bool cbmm_cgroup_file_is_gone(struct mem_cgroup *memcg);
const struct mm_estimator_cgroup *cbmm_cgroup_governing(struct mm_struct *mm);

#endif /* _MM_ESTIMATOR_STATE_CGROUP_H */
