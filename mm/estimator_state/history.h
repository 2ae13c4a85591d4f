/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_HISTORY_H
#define _MM_ESTIMATOR_STATE_HISTORY_H

#include "process.h"

void cbmm_history_collapsed(struct mm_estimator *est, unsigned long address);
void cbmm_history_disturbed(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_history_recall(struct mm_estimator *est, struct cbmm_inputs *in);
void __cbmm_history_forget(struct mm_estimator *est, unsigned long start, unsigned long end);

static inline void cbmm_history_forget(struct mm_estimator *est, unsigned long start,
				       unsigned long end)
{
	if (!xa_empty(&est->history))
		__cbmm_history_forget(est, start, end);
}

#endif /* _MM_ESTIMATOR_STATE_HISTORY_H */
