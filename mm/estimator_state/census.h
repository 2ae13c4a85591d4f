/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_CENSUS_H
#define _MM_ESTIMATOR_STATE_CENSUS_H

#include <linux/mm.h>

/* What is mapped in a block, in base pages. */
struct cbmm_census {
	unsigned int untouched;
	unsigned int freed;		/* of those, with MADV_FREE */
	unsigned int swapped;
	unsigned int shared;		/* or pinned */
	unsigned int pinned;		/* of those, by a reference that is no mapping */
	unsigned int in_place;		/* in one huge page, which nothing else maps */
	int majority_node;
	int sampled_node;		/* of one page, picked as if at random */
	bool foreign;			/* shared memory that another cgroup pays for */
};

bool cbmm_glance(struct vm_area_struct *vma, unsigned long address, struct cbmm_census *census);
bool cbmm_take_census(struct vm_area_struct *vma, unsigned long address,
		      struct cbmm_census *census);

#endif /* _MM_ESTIMATOR_STATE_CENSUS_H */
