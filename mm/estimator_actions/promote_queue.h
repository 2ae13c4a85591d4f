/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PROMOTE_QUEUE_H
#define _MM_ESTIMATOR_ACTIONS_PROMOTE_QUEUE_H

#include "../estimator_state/changes.h"
#include "../estimator_state/process.h"
#include "thread.h"

#define CBMM_NEVER	ULONG_MAX

/* The threads that serve the queues */
extern struct cbmm_crew cbmm_promoters;

int cbmm_promote_queue_init(void);
void __cbmm_promote_kick(struct mm_estimator *est, unsigned long start, unsigned long len);
void cbmm_promote_rescan(struct mm_estimator *est);
void cbmm_promote_rescan_all(void);
void cbmm_promote_requeue(struct mm_estimator *est);
bool cbmm_promote_prepay(struct mm_estimator *est);
void cbmm_promote_exit(struct mm_estimator *est);
unsigned long cbmm_promote_queue_length(void);

/* For those threads */
struct mm_estimator *cbmm_promote_pick(int node, unsigned long *wake_at);
struct mm_estimator *cbmm_promote_pick_prepaid(int node);
void cbmm_promote_served(struct mm_estimator *est, u64 ns);
bool cbmm_survey_is_due(struct cbmm_promotion *p);
void cbmm_drop_survey(struct cbmm_promotion *p);
void cbmm_drop_surveys(void);

static inline void cbmm_promoter_wake(int node)
{
	cbmm_crew_wake(&cbmm_promoters, node);
}

/* Have a range of the process surveyed. Does not sleep. */
static inline void cbmm_promote_kick(struct mm_estimator *est, unsigned long start,
				     unsigned long len)
{
	if (!cbmm_change_is_known(&est->promotion.changes, start, len) && cbmm_decides(est))
		__cbmm_promote_kick(est, start, len);
}

#endif /* _MM_ESTIMATOR_ACTIONS_PROMOTE_QUEUE_H */
