/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_HOOKS_PROCESS_H
#define _MM_ESTIMATOR_HOOKS_PROCESS_H

#include "../estimator_profile/profile.h"

int cbmm_prepare_for(const struct cbmm_profile *profile);
int cbmm_load(struct mm_struct *mm, struct cbmm_profile *profile, bool applies);
void cbmm_refuse(struct mm_struct *mm, const char *refusal);
void cbmm_follow_cgroup(struct mm_struct *mm);

#endif /* _MM_ESTIMATOR_HOOKS_PROCESS_H */
