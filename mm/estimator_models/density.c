// SPDX-License-Identifier: GPL-2.0
/*
 * How densely a region is used, as its faults show it.
 *
 * A page that is mapped before it is touched never faults, so every step hides some
 * evidence. What is left is where the next fault falls. If that is on the very next
 * page, the run has filled the step, and the step's pages count as proven. Any other
 * fault halves what was proven. So only runs that leave out less than about one page
 * in seven can keep a belief up.
 *
 * A step may risk the bloat row's share of what is proven: at 10%, a run of 480
 * pages earns steps of 48. Until a region's first miss it may risk all of it, so
 * that a short job gets to full speed in eight faults.
 *
 * Memory is dense enough for a reservation once two blocks are proven, or before the
 * first miss a sixteenth of one. Pages that are touched in no order prove nothing in
 * this way. There the count of a block's pages decides: 96 of 512, which is three
 * times one in each 64 KiB, and leaves four fifths of the faults to be saved. That
 * bar falls as such guesses prove right, and rises twice as fast as they prove wrong.
 *
 * An allocator that carves slabs fills block after block too, but in short runs, and
 * returns to the gaps later. So a run also counts as dense if a block beside it
 * holds data at 6 of 8 sampled pages, for as long as such guesses are not distrusted.
 *
 * A row that states a share sets the bar: to nothing if it leaves no more unused than
 * the bloat row allows, and otherwise to above that share.
 */
#include <linux/minmax.h>

#include "density.h"

#define MAX_PROVEN_BLOCKS	8
#define DENSE_RUN_BLOCKS	2
#define MAX_TRUST		4
#define MIN_TRUST		(-8)
/* No more may rest on thin evidence than could be taken back in two seconds. */
#define MAX_OPEN_GUESSES	160

static bool stated_dense(const struct cbmm_density *density)
{
	return density->stated != CBMM_UNKNOWN && density->stated + density->bloat >= CBMM_CERTAIN;
}

static bool row_holds(const struct cbmm_density *density)
{
	return stated_dense(density) && density->belief.trust >= 0;
}

static bool wary(const struct cbmm_density *density)
{
	return density->belief.missed || density->stated != CBMM_UNKNOWN;
}

/* The base pages that a touch may bring, if it continues a run. */
u32 cbmm_step_earned(const struct cbmm_density *density)
{
	u64 proven = density->belief.proven;

	if (!density->bloat)
		return 0;
	if (row_holds(density))
		return density->block;
	return wary(density) ? proven * density->bloat / CBMM_CERTAIN : proven;
}

/* A touch has followed on from a folio of @folio_pages. */
void cbmm_run_continued(struct cbmm_density *density, u32 folio_pages)
{
	/* How long a huge page's last piece was is not kept. */
	if (folio_pages >= density->block)
		folio_pages = clamp(cbmm_step_earned(density), 1U, density->block / 8);
	density->belief.proven = min(density->belief.proven + folio_pages,
				     MAX_PROVEN_BLOCKS * density->block);
}

/* The last run may have filled its own mapping, so moving to a new one tells less. */
void cbmm_run_broken(struct cbmm_density *density, bool new_mapping)
{
	struct cbmm_belief *belief = &density->belief;

	if (belief->proven >= CBMM_MIN_STEP)
		belief->missed = true;
	belief->proven = belief->proven * (new_mapping ? 7 : 4) / 8;
}

void cbmm_guess_ended(struct cbmm_density *density, enum cbmm_grounds grounds, bool right)
{
	struct cbmm_belief *belief = &density->belief;

	if (right) {
		/* Any full block mends distrust, or a region that no longer guesses never could. */
		if (belief->trust < (cbmm_thin_grounds(grounds) ? MAX_TRUST : 0))
			belief->trust++;
	} else if (grounds != CBMM_BY_COPY) {
		belief->proven /= 4;
		belief->missed = true;
		if (grounds != CBMM_BY_RUN || stated_dense(density))
			belief->trust = max(belief->trust - 2, MIN_TRUST);
	}
}

/* Will a run that has reached a block fill it? */
bool cbmm_run_is_dense(const struct cbmm_density *density)
{
	u32 needed = wary(density) ? DENSE_RUN_BLOCKS * density->block : density->block / 16;

	return density->bloat && (row_holds(density) || density->belief.proven >= needed);
}

/* Would a dense block beside a run tell more than the run does? */
bool cbmm_heeds_neighbours(const struct cbmm_density *density)
{
	return density->bloat && density->stated == CBMM_UNKNOWN && density->belief.missed &&
	       density->belief.trust >= 0 && !cbmm_run_is_dense(density);
}

/* With how many pages written, in any order, is a block believed to fill? */
u32 cbmm_dense_from(const struct cbmm_density *density)
{
	u32 bar = density->block * 3 / 16;
	int trust = density->belief.trust;

	if (!density->bloat || trust < MIN_TRUST / 2)
		return CBMM_NEVER_DENSE;
	if (row_holds(density))
		return 0;
	if (trust < 0)
		bar *= 2;
	else if (trust >= MAX_TRUST / 2)
		bar /= 2;
	if (density->stated != CBMM_UNKNOWN && !stated_dense(density))
		bar += (u64)density->block * density->stated / CBMM_CERTAIN;
	return bar;
}

/* The pages that a block has @written already would be held twice, until they are copied. */
bool cbmm_worth_reserving(const struct cbmm_density *density, enum cbmm_grounds grounds,
			  u32 written, u32 open_guesses)
{
	if (written > density->block / 2)
		return false;
	if (grounds == CBMM_BY_SCATTER && written < cbmm_dense_from(density))
		return false;
	return !cbmm_thin_grounds(grounds) || grounds == CBMM_BY_ROW ||
	       open_guesses < MAX_OPEN_GUESSES;
}

/* Pages that had to be made are scarce, and the process will soon reach an emptier block. */
bool cbmm_worth_the_stock(const struct cbmm_density *density, enum cbmm_grounds grounds,
			  u32 written)
{
	return written <= density->block / (grounds == CBMM_BY_SCATTER ? 4 : 8);
}

/* A mapping that has grown past a block in small steps will go on, over the rest of this one. */
bool cbmm_will_fill_block(u64 mapping_size, u64 latest_growth, u64 block_size)
{
	return latest_growth <= block_size && mapping_size > block_size;
}

/*
 * Shared memory cannot grow by steps, so a whole block rests on the row or on the block
 * behind the touch, where @blanks of the sampled pages hold no data.
 */
bool cbmm_shared_block_is_dense(const struct cbmm_density *density, u32 blanks)
{
	if (!density->bloat || density->belief.trust < 0)
		return false;
	return stated_dense(density) ||
	       (density->stated == CBMM_UNKNOWN && blanks <= CBMM_NEIGHBOUR_BLANKS);
}
