/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_STEP_H
#define _MM_ESTIMATOR_MODELS_STEP_H

#include "models.h"

/* After a refusal, asking in every fault would make it slower than a base fault. */
#define CBMM_STEP_REST_MS	4

extern const struct cbmm_model cbmm_step_model;

u32 cbmm_step_within(u64 stall_ns, u64 alloc_ns, u64 page_ns, u32 page_size);
u64 cbmm_piece_saves(u32 pages, u64 reclaim_ns);
u32 cbmm_piece_length(u32 earned, u32 allowed, u32 room, u32 random);

#endif /* _MM_ESTIMATOR_MODELS_STEP_H */
