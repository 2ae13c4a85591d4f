/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_NODES_H
#define _MM_ESTIMATOR_STATE_NODES_H

#include "binding.h"
#include "census.h"

/* Under RCU */
const struct cbmm_row *cbmm_node_row(struct mm_estimator *est, const struct cbmm_binding *binding,
				     unsigned long address);
int cbmm_row_node(const struct cbmm_row *row, struct task_struct *task,
		  struct vm_area_struct *vma, unsigned long address, int order);

#ifdef CONFIG_NUMA
int cbmm_collapse_node(struct mm_estimator *est, struct vm_area_struct *vma,
		       unsigned long address, const struct cbmm_census *census);
#else
static inline int cbmm_collapse_node(struct mm_estimator *est, struct vm_area_struct *vma,
				     unsigned long address, const struct cbmm_census *census)
{
	return 0;
}
#endif

#endif /* _MM_ESTIMATOR_STATE_NODES_H */
