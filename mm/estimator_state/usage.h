/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_USAGE_H
#define _MM_ESTIMATOR_STATE_USAGE_H

#include "../estimator_models/usage.h"
#include "decision.h"
#include "process.h"

/* On a block that is in use, and was refused a huge page because none could be made */
#define CBMM_STARVED	XA_MARK_0
/* On one that was refused as cold */
#define CBMM_TOO_COLD	XA_MARK_1

static inline struct cbmm_usage cbmm_usage_of(void *entry)
{
	return (struct cbmm_usage) { .word = xa_to_value(entry) };
}

static inline struct cbmm_usage cbmm_usage_at(struct mm_estimator *est, unsigned long address)
{
	return cbmm_usage_of(xa_load(&est->sampling.blocks, address >> PMD_SHIFT));
}

bool cbmm_learns_at(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long block);
void cbmm_usage_store(struct mm_estimator *est, unsigned long block, struct cbmm_usage usage);
void cbmm_usage_refused(struct mm_estimator *est, const struct cbmm_decision *d);
void __cbmm_usage_forget(struct mm_estimator *est, unsigned long start, unsigned long end);

static inline void cbmm_usage_forget(struct mm_estimator *est, unsigned long start,
				     unsigned long end)
{
	if (!xa_empty(&est->sampling.blocks))
		__cbmm_usage_forget(est, start, end);
}

#endif /* _MM_ESTIMATOR_STATE_USAGE_H */
