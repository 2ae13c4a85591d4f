/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_PREZERO_H
#define _MM_ESTIMATOR_MODELS_PREZERO_H

#include "models.h"

/* Recent use, and any surplus in the pool, halve this often. */
#define CBMM_POOL_HALF_LIFE_MS	1000
/* After reclaim has emptied a pool, refilling it at once would only repeat that. */
#define CBMM_POOL_REST_MS	2000
/* The blocks of one process that count as demand */
#define CBMM_MAX_EXPECTED	1024U
/* For how long they do, after the last sign that they will be touched */
#define CBMM_EXPECTED_MS	5000
/* Processes fill a pool this far in their own time. */
#define CBMM_OWN_POOL		3U
/* A new mapping is judged by this many of its blocks, until a survey counts them all. */
#define CBMM_SAMPLED_BLOCKS	8

/* In huge pages, for one user or for all */
struct cbmm_pool_use {
	u32 demand;
	u32 taken;			/* lately */
};

extern const struct cbmm_model cbmm_prezero_model;

u32 cbmm_prezero_count(u32 demand, u32 pooled, u32 cap, u32 spare);
bool cbmm_worth_prezeroing(const struct cbmm_estimate *fault);
bool cbmm_missed_pool(const struct cbmm_estimate *fault, enum cbmm_reason reason);
bool cbmm_needs_pool(const struct cbmm_estimate *fault, enum cbmm_reason reason);
u32 cbmm_pool_ahead(const struct cbmm_inputs *fault, u64 resident_blocks);
u32 cbmm_own_pool_cap(u32 cap, u32 pooled, bool offered);
u64 cbmm_pool_cap(u64 setting, u64 node_size);
u32 cbmm_pool_keeps(u32 demand, u32 pooled, u32 cap, bool half_life_over);
bool cbmm_pool_offers(u32 pooled, u32 cap, struct cbmm_pool_use own, struct cbmm_pool_use all);
u64 cbmm_prezero_backoff(u64 backoff_ns, bool progress);

#endif /* _MM_ESTIMATOR_MODELS_PREZERO_H */
