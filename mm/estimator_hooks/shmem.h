/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_HOOKS_SHMEM_H
#define _MM_ESTIMATOR_HOOKS_SHMEM_H

#include <linux/mm_types.h>

bool cbmm_shmem_asked_for(struct mm_struct *mm, unsigned long start, unsigned long end);

#endif /* _MM_ESTIMATOR_HOOKS_SHMEM_H */
