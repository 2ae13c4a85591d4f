/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_HISTORY_H
#define _MM_ESTIMATOR_STATE_HISTORY_H

#include "process.h"

/* @history is a process's, by address; or a shared object's, by offset. */
void cbmm_history_collapsed(struct xarray *history, unsigned long address, struct mm_struct *payer);
void cbmm_history_disturbed(struct xarray *history, unsigned long start, unsigned long end);
void cbmm_history_recall(struct xarray *history, unsigned long address, struct cbmm_inputs *in);
void __cbmm_history_forget(struct mm_estimator *est, unsigned long start, unsigned long end);

static inline void cbmm_history_forget(struct mm_estimator *est, unsigned long start,
				       unsigned long end)
{
	if (!xa_empty(&est->history))
		__cbmm_history_forget(est, start, end);
}

#endif /* _MM_ESTIMATOR_STATE_HISTORY_H */
