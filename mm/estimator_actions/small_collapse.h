/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SMALL_COLLAPSE_H
#define _MM_ESTIMATOR_ACTIONS_SMALL_COLLAPSE_H

#include "../estimator_state/process.h"

void cbmm_invite_khugepaged(struct mm_estimator *est, struct vm_area_struct *vma);
bool cbmm_collapse_small(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long block,
			 bool *mmap_locked);

#endif /* _MM_ESTIMATOR_ACTIONS_SMALL_COLLAPSE_H */
