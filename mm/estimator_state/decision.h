/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_DECISION_H
#define _MM_ESTIMATOR_STATE_DECISION_H

#include <linux/sched.h>

#include "../estimator_models/models.h"

enum cbmm_verdict {
	CBMM_GRANT,
	CBMM_DECLINE,
	CBMM_GRANT_FAILED,
	NR_CBMM_VERDICTS
};

#define CBMM_MODEL_NAME_SIZE	16

struct cbmm_decision {
	struct cbmm_estimate estimate;
	enum cbmm_verdict verdict;
	enum cbmm_reason reason;
	u64 limit;
	u64 took;
	u64 time;
	u32 row;			/* from 1; 0 for none */
	u32 binding_id;			/* whose row that is */
	bool shadow;
	char comm[TASK_COMM_LEN];
	char model[CBMM_MODEL_NAME_SIZE]; /* of the source that revised it, if any */
};

static inline const char *cbmm_model_name(const struct cbmm_decision *d)
{
	return d->model[0] ? d->model : "builtin";
}

/* Should the caller carry the action out? */
static inline bool cbmm_acts(const struct cbmm_decision *d)
{
	return d->verdict == CBMM_GRANT && !d->shadow;
}

#endif /* _MM_ESTIMATOR_STATE_DECISION_H */
