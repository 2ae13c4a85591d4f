/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PLACE_H
#define _MM_ESTIMATOR_ACTIONS_PLACE_H

#include "../estimator_state/process.h"

int cbmm_place(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
	       int order);
void __cbmm_placed(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
		   int order);

/* A page has been allocated where cbmm_place() said. */
static inline void cbmm_placed(struct mm_estimator *est, struct vm_area_struct *vma,
			       unsigned long address, int order)
{
	if (IS_ENABLED(CONFIG_NUMA) && test_bit(CBMM_PLACES, &est->flags))
		__cbmm_placed(est, vma, address & PAGE_MASK, order);
}

#endif /* _MM_ESTIMATOR_ACTIONS_PLACE_H */
