/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_TAKE_BACK_H
#define _MM_ESTIMATOR_MODELS_TAKE_BACK_H

#include "models.h"

#define CBMM_REVIEW_MS		200
/* Whether a block is still filling is judged by this many of its pages. */
#define CBMM_REVIEW_SAMPLES	30
#define CBMM_UNREVIEWED		(CBMM_REVIEW_SAMPLES + 1)
/* A reference can last for ever. After so many splits have failed, the block is left to give-back. */
#define CBMM_REVIEW_TRIES	7
/* Reviews take at most half of a CPU, and rest after this much. */
#define CBMM_REVIEW_PERCENT	50
#define CBMM_REVIEW_BURST_NS	(30 * NSEC_PER_USEC)

/**
 * struct cbmm_use - how a block's large folios are used, in base pages
 * @held: their size
 * @unmapped: those that nobody maps
 * @zeroes: those that are mapped, and taken to be untouched
 * @vacant: the places in the block where the process has no page of any kind
 */
struct cbmm_use {
	u32 held;
	u32 unmapped;
	u32 zeroes;
	u32 vacant;
};

enum cbmm_outcome {
	CBMM_RIGHT,
	CBMM_RIGHT_BUT_WAITING,		/* for promotion to copy older pages in */
	CBMM_RIGHT_BUT_STRANDED,	/* it has not, and so they are held twice */
	CBMM_WRONG,
};

bool cbmm_still_filling(u32 zero_samples, u32 at_last_review, u32 vacant);
u32 cbmm_unused_allowed(const struct cbmm_use *use, u32 bloat);
enum cbmm_outcome cbmm_judge_guess(const struct cbmm_use *use, u32 bloat, u32 waits);

#endif /* _MM_ESTIMATOR_MODELS_TAKE_BACK_H */
