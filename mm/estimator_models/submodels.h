/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_SUBMODELS_H
#define _MM_ESTIMATOR_MODELS_SUBMODELS_H

#include "models.h"

u64 cbmm_alloc_cost(const struct cbmm_inputs *in);
u64 cbmm_zero_cost(const struct cbmm_inputs *in, u32 pages);
enum cbmm_supply cbmm_compaction_supply(const struct cbmm_inputs *in);
u64 cbmm_search_cost(const struct cbmm_inputs *in);
u64 cbmm_compact_cost(const struct cbmm_inputs *in);
u64 cbmm_background_cost(const struct cbmm_inputs *in, u64 compact_ns);
u64 cbmm_memory_cost(const struct cbmm_inputs *in, u32 pages_at_risk);
u64 cbmm_sum_shares(const struct cbmm_shares *share);
bool cbmm_lacks_headroom(const struct cbmm_inputs *in, u64 *needed);

#endif /* _MM_ESTIMATOR_MODELS_SUBMODELS_H */
