/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_LAZY_FREE_H
#define _MM_ESTIMATOR_ACTIONS_LAZY_FREE_H

#include <linux/mm_types.h>

void cbmm_prepare_lazy_free(struct vm_area_struct *vma, unsigned long start, unsigned long end);

#endif /* _MM_ESTIMATOR_ACTIONS_LAZY_FREE_H */
