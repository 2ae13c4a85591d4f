// SPDX-License-Identifier: GPL-2.0
/*
 * When a guess has proved wrong.
 *
 * A block is reviewed every 200 ms. It is left alone while it takes steps, or while
 * its pages of zeroes grow fewer. So the verdict comes at most 400 ms after the last
 * touch: the guess was right if no more is unused than the bloat row allows.
 */
#include <linux/minmax.h>

#include "take_back.h"

/* Reviews for which a block that has filled may hold some pages twice */
#define MAX_WAITS	6

/* A step sets @at_last_review to CBMM_UNREVIEWED. A block that looks full needs no more time. */
bool cbmm_still_filling(u32 zero_samples, u32 at_last_review, u32 vacant)
{
	return zero_samples < at_last_review && (zero_samples || vacant);
}

/* @bloat is out of CBMM_CERTAIN. */
u32 cbmm_unused_allowed(const struct cbmm_use *use, u32 bloat)
{
	return (u64)use->held * bloat / CBMM_CERTAIN;
}

enum cbmm_outcome cbmm_judge_guess(const struct cbmm_use *use, u32 bloat, u32 waits)
{
	u32 allowed = cbmm_unused_allowed(use, bloat);

	if (use->zeroes + use->unmapped <= allowed)
		return CBMM_RIGHT;
	if (use->zeroes + min(use->unmapped, use->vacant) > allowed)
		return CBMM_WRONG;
	return waits < MAX_WAITS ? CBMM_RIGHT_BUT_WAITING : CBMM_RIGHT_BUT_STRANDED;
}
