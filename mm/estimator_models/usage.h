/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_USAGE_H
#define _MM_ESTIMATOR_MODELS_USAGE_H

#include "models.h"

/* Shared memory gets no reservation. Instead, it counts as new for this long after it grew. */
#define CBMM_NEW_MS		30000

/* So many of a block's base pages are watched at a time, and for so long. */
#define CBMM_SAMPLES		16
#define CBMM_WINDOW_MS		100
/* The work in one turn of sampling, where passing a block or a VMA is 1 */
#define CBMM_SAMPLING_WORK	512
#define CBMM_BASE_BLOCK_WORK	16
#define CBMM_HUGE_BLOCK_WORK	4
/* A block is cold after so many windows without a use. */
#define CBMM_COLD_AFTER		3
#define CBMM_DEMOTIONS_A_TURN	2

/**
 * struct cbmm_usage - what sampling has shown of one block; all zero at first
 * @worth_us: what a huge page saves there, as last seen on base pages
 * @present: the watched pages that were mapped
 * @idle: windows in a row without a use, up to CBMM_COLD_AFTER
 * @sampled: a window has ended
 * @huge: it was mapped by a PMD
 * @watched: during a window, a bit for each page whose accessed bit was cleared
 * @word: all of the above
 */
struct cbmm_usage {
	union {
		struct {
			u64 worth_us:24;
			u64 present:5;
			u64 idle:2;
			u64 sampled:1;
			u64 huge:1;
			u64 watched:CBMM_SAMPLES;
		};
		u64 word;
	};
};

static inline bool cbmm_is_cold(struct cbmm_usage usage)
{
	return usage.idle == CBMM_COLD_AFTER;
}

u32 cbmm_sample_index(u32 sample, u32 sweep, u32 block_pages);
void cbmm_saw_base_pages(struct cbmm_usage *usage, u32 present, u32 used, u32 block_pages);
void cbmm_saw_huge_page(struct cbmm_usage *usage, bool used, u64 assumed_ns);
u64 cbmm_usage_worth(struct cbmm_usage usage);
bool cbmm_usage_is_known(struct cbmm_usage usage);
bool cbmm_usage_is_news(struct cbmm_usage before, struct cbmm_usage now, u64 bar_ns);
bool cbmm_may_warm_up(struct cbmm_usage usage);
u64 cbmm_walks_saved(u64 worth_ns, u32 elapsed_ms);
u32 cbmm_next_turn_ms(u64 spent_ns, bool watching);
u32 cbmm_next_sweep_ms(u32 rest_ms, bool news, bool may_warm_up);

extern const struct cbmm_model cbmm_demote_model;

#endif /* _MM_ESTIMATOR_MODELS_USAGE_H */
