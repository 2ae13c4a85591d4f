/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_ACCESSED_H
#define _MM_ESTIMATOR_ACTIONS_ACCESSED_H

#include "../estimator_models/usage.h"

struct mm_struct;
struct vm_area_struct;

/* One block, under mmap_lock. The sweep chooses which of its pages are watched. */
struct cbmm_probe {
	struct vm_area_struct *vma;
	pmd_t *pmd;
	unsigned long block;
	unsigned int sweep;
};

/* A bit for each of the samples. A huge page has only the first. */
struct cbmm_bits {
	unsigned long present;
	unsigned long accessed;
	bool huge;
};

struct cbmm_bits cbmm_clear_accessed(const struct cbmm_probe *probe);
struct cbmm_bits cbmm_read_accessed(const struct cbmm_probe *probe);
bool cbmm_flush_accessed(struct mm_struct *mm);

#endif /* _MM_ESTIMATOR_ACTIONS_ACCESSED_H */
