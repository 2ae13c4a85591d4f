/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_BELIEFS_H
#define _MM_ESTIMATOR_STATE_BELIEFS_H

#include "process.h"

/* A copy of what is known of the region at one address. */
struct cbmm_region {
	struct cbmm_density density;
	struct cbmm_belief *kept;
	u32 row;
	u32 binding_id;
};

bool cbmm_region_at(struct mm_estimator *est, unsigned long address, struct cbmm_region *region);
bool cbmm_must_prove_dense(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_region_learned(const struct cbmm_region *region);
void cbmm_block_filled(struct mm_estimator *est, unsigned long address);
void cbmm_beliefs_reset(struct mm_estimator *est);
void cbmm_beliefs_fork(struct mm_estimator *est, struct mm_estimator *parent);

#endif /* _MM_ESTIMATOR_STATE_BELIEFS_H */
