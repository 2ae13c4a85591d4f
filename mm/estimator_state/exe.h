/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_EXE_H
#define _MM_ESTIMATOR_STATE_EXE_H

#include "../estimator_profile/profile.h"

bool cbmm_runs(struct mm_struct *mm, const char *name);
bool cbmm_profile_applies(const struct cbmm_profile *profile, struct mm_struct *mm);
bool cbmm_profile_names(const struct cbmm_profile *profile, struct mm_struct *mm, gfp_t gfp);

#endif /* _MM_ESTIMATOR_STATE_EXE_H */
