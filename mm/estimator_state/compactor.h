/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_COMPACTOR_H
#define _MM_ESTIMATOR_STATE_COMPACTOR_H

#include <linux/mm_types.h>

/* One user's tries on one node. Those whose hashes collide count as one. */
struct cbmm_effort {
	u64 wasted_ns;			/* since the last success or rest */
	unsigned long resting_until;
};

struct cbmm_effort *cbmm_effort_of(struct mm_struct *mm, int node);
void cbmm_compactor_rest(int node, unsigned long until);
bool cbmm_can_compact(struct mm_struct *mm, int node);

#endif /* _MM_ESTIMATOR_STATE_COMPACTOR_H */
