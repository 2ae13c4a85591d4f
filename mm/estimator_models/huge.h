/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_HUGE_H
#define _MM_ESTIMATOR_MODELS_HUGE_H

#include "models.h"

extern const struct cbmm_model cbmm_fault_model;

bool cbmm_may_stall(const struct cbmm_inputs *fault);
bool cbmm_repays_page(const struct cbmm_estimate *fault);
bool cbmm_pays_better(const struct cbmm_estimate *a, const struct cbmm_estimate *b);

#endif /* _MM_ESTIMATOR_MODELS_HUGE_H */
