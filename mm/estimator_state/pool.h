/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_POOL_H
#define _MM_ESTIMATOR_STATE_POOL_H

#include "../estimator_models/prezero.h"
#include "process.h"

/* All amounts are huge pages. */
int cbmm_pool_state_init(void);
bool cbmm_pool_enabled(void);
unsigned int cbmm_pool_limit(int node);
unsigned int cbmm_pool_count(int node);
void cbmm_pool_counted(int node, int change);
bool cbmm_pool_offered(struct mm_estimator *est, int node);

struct cbmm_pool_use cbmm_demand(int node);
bool cbmm_demand_is_recent(int node);
bool cbmm_demand_expect(struct mm_estimator *est, int node, unsigned int blocks);
void cbmm_demand_fault(struct mm_estimator *est, int node, bool lingers, bool took);
void cbmm_demand_fade(int node, bool wholly);

static inline void cbmm_demand_renew(struct mm_estimator *est)
{
	WRITE_ONCE(est->expected_until, jiffies + msecs_to_jiffies(CBMM_EXPECTED_MS));
}

/* Has the process left its untouched blocks alone for too long? */
static inline bool cbmm_demand_has_lapsed(struct mm_estimator *est)
{
	return time_after_eq(jiffies, READ_ONCE(est->expected_until));
}

#endif /* _MM_ESTIMATOR_STATE_POOL_H */
