/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_OWNER_H
#define _MM_ESTIMATOR_STATE_OWNER_H

#include <linux/mm_types.h>
#include <linux/uidgid.h>

#include "../estimator_models/models.h"

void cbmm_identify(struct mm_struct *mm, struct cbmm_process *process, char *comm);
bool cbmm_overdrawn(struct mm_struct *mm);
bool cbmm_any_isolated(const struct cpumask *cpus);
bool cbmm_runs_isolated(struct mm_struct *mm);
kuid_t cbmm_user_of(struct mm_struct *mm);

#endif /* _MM_ESTIMATOR_STATE_OWNER_H */
