/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_LOG_H
#define _MM_ESTIMATOR_STATE_LOG_H

#include "decision.h"
#include "process.h"

struct seq_file;

enum cbmm_checked {
	CBMM_CHECKED_ZERO,
	CBMM_CHECKED_COLLAPSE,
	CBMM_CHECKED_COMPACT,
	NR_CBMM_CHECKED
};

extern const char * const cbmm_verdict_names[NR_CBMM_VERDICTS];

int cbmm_log_init(void);
void cbmm_record(struct mm_estimator *est, struct cbmm_decision *d);
void cbmm_check_estimate(enum cbmm_checked what, u64 estimated, u64 took);
struct cbmm_decision *cbmm_log_snapshot(size_t *count);
int cbmm_stats_show(struct seq_file *m, void *unused);

#endif /* _MM_ESTIMATOR_STATE_LOG_H */
