/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_COMPACT_H
#define _MM_ESTIMATOR_ACTIONS_COMPACT_H

#include "../estimator_state/compactor.h"
#include "../estimator_state/decision.h"

int cbmm_compact_init(void);
u64 cbmm_compact_turn(int node, const struct cbmm_order *order);
struct folio *cbmm_compact_now(struct mm_struct *mm, const struct cbmm_decision *d);
bool cbmm_compact_under_way(int node);
void cbmm_compact_abandon(int node, unsigned long start_pfn, unsigned long end_pfn);
unsigned long cbmm_compact_yield(int node);
void cbmm_compact_pause(unsigned long start_pfn, unsigned long end_pfn);
void cbmm_compact_resume(void);

#endif /* _MM_ESTIMATOR_ACTIONS_COMPACT_H */
