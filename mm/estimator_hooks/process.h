/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_HOOKS_PROCESS_H
#define _MM_ESTIMATOR_HOOKS_PROCESS_H

#include "../estimator_profile/profile.h"

int cbmm_load(struct mm_struct *mm, struct cbmm_profile *profile, bool applies);
void cbmm_refuse(struct mm_struct *mm, unsigned int line, const char *cause);

#endif /* _MM_ESTIMATOR_HOOKS_PROCESS_H */
