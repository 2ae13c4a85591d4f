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

#endif /* _MM_ESTIMATOR_STATE_POOL_H */
