/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_SPECULATION_H
#define _MM_ESTIMATOR_STATE_SPECULATION_H

#include "process.h"

void cbmm_speculate(struct mm_estimator *est, bool base_pages);
void cbmm_speculation_fork(struct mm_estimator *est, struct mm_estimator *parent);
void cbmm_speculation_moved(struct mm_estimator *est);
bool cbmm_left_charges(struct mm_estimator *est);

/* Without a write to the shared word, if it is set already. */
static inline void cbmm_set_flag(struct mm_estimator *est, int flag)
{
	if (!test_bit(flag, &est->flags))
		set_bit(flag, &est->flags);
}

#endif /* _MM_ESTIMATOR_STATE_SPECULATION_H */
