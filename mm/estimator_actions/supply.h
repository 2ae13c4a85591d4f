/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SUPPLY_H
#define _MM_ESTIMATOR_ACTIONS_SUPPLY_H

#include "../estimator_models/models.h"
#include "../estimator_state/compactor.h"

int cbmm_supply_init(void);
void cbmm_supply_stop(void);
void cbmm_supply_place(const struct cbmm_order *order, int node, unsigned int pages);
bool cbmm_supply_want(struct mm_struct *mm, const struct cbmm_inputs *fault, u64 worth_ns);
void cbmm_supply_cancel(const struct mm_struct *mm);
bool cbmm_supply_is_short(int node);
u64 cbmm_supply_prepay(int node, u64 turn_ns);

/* For the node's promotion thread */
u64 cbmm_supply_turn(int node, unsigned long *wake_at);
bool cbmm_supply_prepaid_turn(int node);
void cbmm_supply_spend(int node, u64 ns);

#endif /* _MM_ESTIMATOR_ACTIONS_SUPPLY_H */
