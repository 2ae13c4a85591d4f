/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PREZERO_H
#define _MM_ESTIMATOR_ACTIONS_PREZERO_H

#include "../estimator_state/decision.h"
#include "../estimator_state/pool.h"

int cbmm_prezero_init(void);
int cbmm_prezero_start(void);
void cbmm_prezero_stop(void);
void cbmm_prezero_wake_all(void);
void cbmm_prezero_review(void);
unsigned long cbmm_prezero_yield(int node);
void cbmm_prezero_expect(struct mm_estimator *est, unsigned int blocks);
unsigned long cbmm_forecast_until(const struct cbmm_decision *d, struct mm_estimator *est,
				  unsigned long end);
void cbmm_prezero_mapped(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_prezero_wanted(struct mm_estimator *est, const struct cbmm_inputs *fault, bool took);
bool cbmm_prezero_own_step(struct mm_estimator *est, int node, u64 most_ns);

#endif /* _MM_ESTIMATOR_ACTIONS_PREZERO_H */
