/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_COLLAPSE_H
#define _MM_ESTIMATOR_ACTIONS_COLLAPSE_H

#include "../estimator_state/decision.h"
#include "../estimator_state/process.h"

void cbmm_collapse(struct mm_estimator *est, struct cbmm_decision *d);
struct folio *cbmm_collapse_target(struct mm_struct *mm, struct cbmm_decision *d, gfp_t gfp);
void cbmm_repay_overdraft(struct mm_struct *mm);
void cbmm_learn_copying(const struct cbmm_decision *d, u64 copy_ns);
void cbmm_count_promotion(struct mm_estimator *est, const struct cbmm_inputs *in);
void cbmm_promoted(struct mm_estimator *est, const struct cbmm_decision *d);

#endif /* _MM_ESTIMATOR_ACTIONS_COLLAPSE_H */
