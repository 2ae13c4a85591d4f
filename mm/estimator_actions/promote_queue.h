/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PROMOTE_QUEUE_H
#define _MM_ESTIMATOR_ACTIONS_PROMOTE_QUEUE_H

#include "../estimator_state/process.h"
#include "thread.h"

#define CBMM_NEVER	ULONG_MAX

/* The thread that serves the queue */
extern struct cbmm_thread cbmm_promoter;

void cbmm_promote_kick(struct mm_estimator *est);
void cbmm_promote_kick_all(void);
void cbmm_promote_exit(struct mm_estimator *est);
unsigned long cbmm_promote_queue_length(void);

/* For that thread */
struct mm_estimator *cbmm_promote_pick(unsigned long *wake_at);
bool cbmm_survey_is_due(const struct cbmm_promotion *p);
void cbmm_drop_survey(struct cbmm_promotion *p);
void cbmm_drop_surveys(void);

/* Would a kick change nothing? All but the first fault of each tick end here. */
static inline bool cbmm_promote_kicked(struct mm_estimator *est)
{
	unsigned long now = jiffies;

	return READ_ONCE(est->promotion.last_change) == now && test_bit(0, &est->promotion.changed);
}

#endif /* _MM_ESTIMATOR_ACTIONS_PROMOTE_QUEUE_H */
