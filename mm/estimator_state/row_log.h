/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_ROW_LOG_H
#define _MM_ESTIMATOR_STATE_ROW_LOG_H

#include <linux/xarray.h>

#include "decision.h"

/* An entry of a log, which is an xarray indexed by row and point. */
struct cbmm_row_log {
	unsigned long key;
	atomic_long_t verdicts[NR_CBMM_VERDICTS];
	atomic_long_t reasons[NR_CBMM_REASONS];
	spinlock_t lock;		/* for latest */
	struct cbmm_decision latest;
};

struct cbmm_row_log *cbmm_row_log_for(struct xarray *log, struct mm_struct *mm,
				      const struct cbmm_decision *d);
void cbmm_row_log_destroy(struct xarray *log);

static inline unsigned long cbmm_row_log_key(const struct cbmm_decision *d)
{
	return d->row * NR_CBMM_POINTS + d->estimate.in.point;
}

static inline void cbmm_row_log_add(struct cbmm_row_log *entry, const struct cbmm_decision *d)
{
	atomic_long_inc(&entry->verdicts[d->verdict]);
	atomic_long_inc(&entry->reasons[d->reason]);
	/* Nobody waits: if another thread is here, its decision is as recent. */
	if (spin_trylock(&entry->lock)) {
		entry->latest = *d;
		spin_unlock(&entry->lock);
	}
}

#endif /* _MM_ESTIMATOR_STATE_ROW_LOG_H */
