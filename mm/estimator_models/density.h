/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_DENSITY_H
#define _MM_ESTIMATOR_MODELS_DENSITY_H

#include "models.h"

/* A density row that says "auto" */
#define CBMM_UNKNOWN		(CBMM_CERTAIN + 1)
/* The smallest large anonymous folio */
#define CBMM_MIN_STEP		4U
/* Written pages this close on both sides show that a block is filling in no order. */
#define CBMM_NEARBY		8
/* One such touch in this many has the block's pages counted. */
#define CBMM_COUNT_EVERY	8
/* The block behind is sampled at so many pages, and is dense if few of them hold no data. */
#define CBMM_NEIGHBOUR_SAMPLES	8
#define CBMM_NEIGHBOUR_BLANKS	2
#define CBMM_NEVER_DENSE	U32_MAX

/**
 * struct cbmm_belief - what a region's touches have shown; all zero at first
 * @proven: base pages that runs have lately been seen to fill
 * @trust: how guesses that rested on no run have turned out
 * @missed: a run has broken off, or a guess was wrong
 */
struct cbmm_belief {
	u32 proven;
	s16 trust;
	u16 missed;
} __aligned(8);

/**
 * struct cbmm_density - all that is known of how a region fills
 * @belief: the evidence
 * @stated: what its row says, out of CBMM_CERTAIN; or CBMM_UNKNOWN
 * @bloat: the share that may be unused
 * @block: base pages in a huge one
 */
struct cbmm_density {
	struct cbmm_belief belief;
	u32 stated;
	u32 bloat;
	u32 block;
};

/* What a guess rested on */
enum cbmm_grounds {
	CBMM_BY_RUN,
	CBMM_BY_SCATTER,
	CBMM_BY_ROW,
	CBMM_BY_NEIGHBOUR,
	CBMM_BY_COPY,		/* no guess: promotion is filling it, or the process asked for it */
};

/* Are these grounds less than a run? */
static inline bool cbmm_thin_grounds(enum cbmm_grounds grounds)
{
	return grounds != CBMM_BY_RUN && grounds != CBMM_BY_COPY;
}

void cbmm_run_continued(struct cbmm_density *density, u32 folio_pages);
void cbmm_run_broken(struct cbmm_density *density, bool new_mapping);
void cbmm_guess_ended(struct cbmm_density *density, enum cbmm_grounds grounds, bool right);

u32 cbmm_step_earned(const struct cbmm_density *density);
bool cbmm_run_is_dense(const struct cbmm_density *density);
bool cbmm_heeds_neighbours(const struct cbmm_density *density);
u32 cbmm_dense_from(const struct cbmm_density *density);
bool cbmm_worth_reserving(const struct cbmm_density *density, enum cbmm_grounds grounds,
			  u32 written, u32 open_guesses);
bool cbmm_worth_the_stock(const struct cbmm_density *density, enum cbmm_grounds grounds,
			  u32 written);
bool cbmm_will_fill_block(u64 mapping_size, u64 latest_growth, u64 block_size);
bool cbmm_shared_block_is_dense(const struct cbmm_density *density, u32 blanks);

#endif /* _MM_ESTIMATOR_MODELS_DENSITY_H */
