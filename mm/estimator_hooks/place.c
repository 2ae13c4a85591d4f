// SPDX-License-Identifier: GPL-2.0
/* Memory policy: where node rows want a page. */
#include "../estimator_actions/place.h"

int mm_estimator_node(struct vm_area_struct *vma, unsigned long address, int order)
{
	return cbmm_place(cbmm_of(vma->vm_mm), vma, address, order);
}

void mm_estimator_placed(struct vm_area_struct *vma, unsigned long address, int order)
{
	cbmm_placed(cbmm_of(vma->vm_mm), vma, address, order);
}
