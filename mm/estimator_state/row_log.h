/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_ROW_LOG_H
#define _MM_ESTIMATOR_STATE_ROW_LOG_H

#include <linux/xarray.h>

#include "decision.h"

/* An entry of a log, which is an xarray indexed by row and point. */
struct cbmm_row_log {
	atomic_long_t verdicts[NR_CBMM_VERDICTS];
	atomic_long_t reasons[NR_CBMM_REASONS];
	spinlock_t lock;		/* for latest */
	struct cbmm_decision latest;
};

void cbmm_row_log_add(struct xarray *log, struct mm_struct *mm, const struct cbmm_decision *d);
void cbmm_row_log_destroy(struct xarray *log);

#endif /* _MM_ESTIMATOR_STATE_ROW_LOG_H */
