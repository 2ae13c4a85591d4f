/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_OWN_WORK_H
#define _MM_ESTIMATOR_ACTIONS_OWN_WORK_H

#include "../estimator_state/process.h"

void cbmm_demand_own_work(struct mm_estimator *est);
void cbmm_offer_own_work(struct mm_estimator *est);
void cbmm_refill_stock(struct mm_estimator *est, int node, u64 stall_ns);
void cbmm_refill_pool(struct mm_estimator *est, int node, u64 stall_ns);
void cbmm_refill_credit(struct mm_estimator *est, unsigned int pages);

#endif /* _MM_ESTIMATOR_ACTIONS_OWN_WORK_H */
