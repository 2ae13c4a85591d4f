// SPDX-License-Identifier: GPL-2.0
/* The worked numbers of growth by steps: beliefs, steps, reviews, and promotion in place. */
#include <kunit/test.h>
#include <linux/math.h>
#include <linux/sizes.h>

#include "collapse.h"
#include "density.h"
#include "huge.h"
#include "prezero.h"
#include "promotion.h"
#include "sizes.h"
#include "step.h"
#include "take_back.h"

#define US	NSEC_PER_USEC
#define MS	NSEC_PER_MSEC
#define PERCENT	(CBMM_CERTAIN / 100)
/* 2 MiB of 4 KiB pages, whatever this kernel's sizes are */
#define BLOCK	512

static struct cbmm_density region(u32 stated, u32 proven)
{
	return (struct cbmm_density) {
		.belief.proven = proven,
		.stated = stated,
		.bloat = 10 * PERCENT,
		.block = BLOCK,
	};
}

static struct cbmm_estimate free_block(void)
{
	return (struct cbmm_estimate) {
		.in = {
			.supply = CBMM_SUPPLY_FREE,
			.size = SZ_2M,
			.pages = BLOCK,
			.max_untouched = 51,
			.worth_ns = 10 * MS,
			.stall_ns = CBMM_NO_LIMIT,
			.headroom = SZ_1G,
			.alloc_ns = 5 * US,
			.zero_ns = 100 * US,
			.unit_ns = 500,
		},
	};
}

static struct cbmm_estimate step_of_32(void)
{
	struct cbmm_estimate e = free_block();

	e.in.size = SZ_128K;
	e.in.pages = 32;
	e.in.untouched = 32;
	e.in.worth_ns = 0;
	e.in.alloc_ns = 1 * US;
	e.in.zero_ns = 32 * 600;
	return e;
}

static enum cbmm_reason verdict(enum cbmm_point point, struct cbmm_estimate *e)
{
	u64 limit;

	e->in.point = point;
	cbmm_models[point]->price(e);
	return cbmm_models[point]->judge(e, &limit);
}

static void end_guesses(struct cbmm_density *d, int count, enum cbmm_grounds grounds, bool right)
{
	while (count--)
		cbmm_guess_ended(d, grounds, right);
}

static void step_risks_a_share_of_what_is_proven(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 480);

	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), 480);
	d.belief.missed = true;
	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), 48);
}

static void short_job_is_dense_in_eight_faults(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 0);
	int faults;

	for (faults = 1; faults < BLOCK && !cbmm_run_is_dense(&d); faults++) {
		u32 earned = cbmm_step_earned(&d);

		cbmm_run_continued(&d, earned < CBMM_MIN_STEP ? 1 : earned);
	}
	KUNIT_EXPECT_EQ(test, faults, 8);
}

static void huge_page_proves_only_a_piece(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 0);

	cbmm_run_continued(&d, BLOCK);
	KUNIT_EXPECT_EQ(test, d.belief.proven, 1);

	d = region(CBMM_UNKNOWN, 480);
	cbmm_run_continued(&d, BLOCK);
	KUNIT_EXPECT_EQ(test, d.belief.proven, 480 + BLOCK / 8);

	d = region(CBMM_UNKNOWN, 480);
	d.belief.missed = true;
	cbmm_run_continued(&d, BLOCK);
	KUNIT_EXPECT_EQ(test, d.belief.proven, 480 + 48);

	d = region(CBMM_UNKNOWN, 8 * BLOCK - 1);
	cbmm_run_continued(&d, 32);
	KUNIT_EXPECT_EQ(test, d.belief.proven, 8 * BLOCK);
}

static void broken_run_halves_what_was_proven(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 480);

	cbmm_run_broken(&d, false);
	KUNIT_EXPECT_EQ(test, d.belief.proven, 240);
	KUNIT_EXPECT_TRUE(test, d.belief.missed);
	cbmm_run_broken(&d, true);
	KUNIT_EXPECT_EQ(test, d.belief.proven, 210);

	/* A run that had earned no step is no miss. */
	d = region(CBMM_UNKNOWN, CBMM_MIN_STEP - 1);
	cbmm_run_broken(&d, false);
	KUNIT_EXPECT_FALSE(test, d.belief.missed);
}

static void runs_with_gaps_lose_their_steps(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 8 * BLOCK);

	/* Six pages of every seven */
	for (int run = 0; run < 10; run++) {
		cbmm_run_broken(&d, false);
		for (int page = 1; page < 6; page++)
			cbmm_run_continued(&d, 1);
	}
	KUNIT_EXPECT_LT(test, cbmm_step_earned(&d), CBMM_MIN_STEP);
}

static void run_must_be_longer_after_a_miss(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, BLOCK / 16 - 1);

	KUNIT_EXPECT_FALSE(test, cbmm_run_is_dense(&d));
	d.belief.proven++;
	KUNIT_EXPECT_TRUE(test, cbmm_run_is_dense(&d));

	d.belief.missed = true;
	d.belief.proven = 2 * BLOCK - 1;
	KUNIT_EXPECT_FALSE(test, cbmm_run_is_dense(&d));
	d.belief.proven++;
	KUNIT_EXPECT_TRUE(test, cbmm_run_is_dense(&d));
}

static void bar_rises_twice_as_fast_as_it_falls(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 0);

	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96);
	end_guesses(&d, 2, CBMM_BY_SCATTER, true);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 48);
	end_guesses(&d, 1, CBMM_BY_SCATTER, false);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96);
	end_guesses(&d, 2, CBMM_BY_SCATTER, false);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 192);
	end_guesses(&d, 1, CBMM_BY_SCATTER, false);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), CBMM_NEVER_DENSE);
}

static void trust_is_bounded_and_mends(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 0);

	end_guesses(&d, 100, CBMM_BY_SCATTER, true);
	end_guesses(&d, 2, CBMM_BY_SCATTER, false);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96);

	end_guesses(&d, 100, CBMM_BY_SCATTER, false);
	end_guesses(&d, 8, CBMM_BY_COPY, true);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96);

	/* Runs say nothing for pages that are touched in no order. */
	end_guesses(&d, 100, CBMM_BY_RUN, true);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96);
}

static void wrong_guess_counts_against_its_grounds(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 480);

	cbmm_guess_ended(&d, CBMM_BY_COPY, false);
	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), 480);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96);

	cbmm_guess_ended(&d, CBMM_BY_RUN, false);
	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), 12);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96);
}

static void row_sets_the_bar(struct kunit *test)
{
	struct cbmm_density d = region(90 * PERCENT, 0);

	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 0);
	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), BLOCK);
	KUNIT_EXPECT_TRUE(test, cbmm_run_is_dense(&d));
	d.stated--;
	KUNIT_EXPECT_GT(test, cbmm_dense_from(&d), BLOCK * 9 / 10);

	/* A row that says "sparse" is as good as a miss. */
	d = region(50 * PERCENT, 480);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 96 + BLOCK / 2);
	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), 48);
	KUNIT_EXPECT_FALSE(test, cbmm_run_is_dense(&d));
}

static void neighbour_counts_where_runs_break_until_it_misleads(struct kunit *test)
{
	struct cbmm_density density = region(CBMM_UNKNOWN, 16);

	KUNIT_EXPECT_FALSE(test, cbmm_heeds_neighbours(&density));
	cbmm_run_broken(&density, false);
	KUNIT_EXPECT_TRUE(test, cbmm_heeds_neighbours(&density));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_reserving(&density, CBMM_BY_NEIGHBOUR, 2, 0));
	KUNIT_EXPECT_FALSE(test, cbmm_worth_reserving(&density, CBMM_BY_NEIGHBOUR, 2, 160));
	cbmm_guess_ended(&density, CBMM_BY_NEIGHBOUR, false);
	KUNIT_EXPECT_FALSE(test, cbmm_heeds_neighbours(&density));
}

static void stale_row_is_overruled(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_CERTAIN, 0);

	cbmm_guess_ended(&d, CBMM_BY_RUN, false);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 192);
	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), 0);
	KUNIT_EXPECT_FALSE(test, cbmm_run_is_dense(&d));

	end_guesses(&d, 2, CBMM_BY_RUN, true);
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), 0);
}

static void no_guess_without_room_for_bloat(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_CERTAIN, 8 * BLOCK);

	d.bloat = 0;
	KUNIT_EXPECT_EQ(test, cbmm_step_earned(&d), 0);
	KUNIT_EXPECT_FALSE(test, cbmm_run_is_dense(&d));
	KUNIT_EXPECT_EQ(test, cbmm_dense_from(&d), CBMM_NEVER_DENSE);
}

static void reserving_is_neither_early_nor_late(struct kunit *test)
{
	struct cbmm_density d = region(CBMM_UNKNOWN, 0);

	KUNIT_EXPECT_FALSE(test, cbmm_worth_reserving(&d, CBMM_BY_SCATTER, 95, 0));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_reserving(&d, CBMM_BY_SCATTER, 96, 0));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_the_stock(&d, CBMM_BY_SCATTER, 96));
	KUNIT_EXPECT_FALSE(test, cbmm_worth_the_stock(&d, CBMM_BY_RUN, 96));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_reserving(&d, CBMM_BY_RUN, BLOCK / 2, 0));
	KUNIT_EXPECT_FALSE(test, cbmm_worth_reserving(&d, CBMM_BY_RUN, BLOCK / 2 + 1, 0));

	/* Only thin evidence is rationed. */
	KUNIT_EXPECT_FALSE(test, cbmm_worth_reserving(&d, CBMM_BY_SCATTER, 96, 10000));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_reserving(&d, CBMM_BY_RUN, 0, 10000));
}

static void growing_mapping_will_fill_its_block(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, cbmm_will_fill_block(SZ_2M + SZ_128K, SZ_128K, SZ_2M));
	KUNIT_EXPECT_FALSE(test, cbmm_will_fill_block(SZ_2M, SZ_128K, SZ_2M));
	KUNIT_EXPECT_FALSE(test, cbmm_will_fill_block(SZ_8M, SZ_4M, SZ_2M));
}

static void step_saves_faults(struct kunit *test)
{
	struct cbmm_estimate e = step_of_32();

	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_STEP, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_CLOSEST_ULL(e.benefit, US), 77);
	KUNIT_EXPECT_EQ(test, DIV_ROUND_CLOSEST_ULL(e.cost, US), 21);

	e.in.alloc_ns = 60 * US;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_STEP, &e), CBMM_REASON_COST);
}

static void step_has_limits(struct kunit *test)
{
	struct cbmm_estimate e = step_of_32();
	u64 limit = 0;

	e.in.worth_ns = CBMM_MAX_NS;
	e.in.headroom = SZ_128K + SZ_1M;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_STEP, &e), CBMM_REASON_PAYS);
	e.in.headroom--;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_STEP, &e), CBMM_REASON_MEMORY);

	e = step_of_32();
	e.in.supply = CBMM_SUPPLY_COMPACT;
	e.in.budget = CBMM_NO_LIMIT;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_STEP, &e), CBMM_REASON_NO_FREE_PAGE);
	e.in.supply = CBMM_SUPPLY_STOCK;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_STEP, &e), CBMM_REASON_PAYS);

	/* The fault takes time too. */
	e = step_of_32();
	cbmm_step_model.price(&e);
	e.in.stall_ns = e.share.alloc;
	KUNIT_EXPECT_EQ(test, cbmm_step_model.judge(&e, &limit), CBMM_REASON_STALL);
	KUNIT_EXPECT_EQ(test, limit, e.in.stall_ns);
}

static void reservation_earns_a_huge_page_less_the_copy(struct kunit *test)
{
	struct cbmm_estimate e = free_block();

	e.in.untouched = BLOCK - 96;
	e.in.stall_ns = 50 * US;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_RESERVE, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.share.copy, 48 * US);
	KUNIT_EXPECT_EQ(test, e.cost / US, 8 + 81 + 48);
	KUNIT_EXPECT_EQ(test, (e.benefit - 10 * MS) / US, 81 + 749);

	/* Later steps zero it, so it is within a limit that the whole page is not. */
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_FAULT, &e), CBMM_REASON_STALL);
}

static void step_fits_in_the_stall(struct kunit *test)
{
	u32 pages = cbmm_step_within(100 * US, 0, 1 * US, SZ_4K);

	KUNIT_EXPECT_GE(test, pages, 40);
	KUNIT_EXPECT_LT(test, pages, 80);
	KUNIT_EXPECT_EQ(test, cbmm_step_within(120 * US, 0, 1 * US, SZ_4K), pages + 15);
	KUNIT_EXPECT_EQ(test, cbmm_step_within(100 * US, 5 * US, 1 * US, SZ_4K), pages - 5);

	KUNIT_EXPECT_EQ(test, cbmm_step_within(0, 0, 1 * US, SZ_4K), 0);
	KUNIT_EXPECT_EQ(test, cbmm_step_within(100 * US, 1 * MS, 1 * US, SZ_4K), 0);
	KUNIT_EXPECT_EQ(test, cbmm_step_within(CBMM_NO_LIMIT, 0, 1 * US, SZ_4K), 128);
	KUNIT_EXPECT_EQ(test, cbmm_step_within(CBMM_NO_LIMIT, 0, 1 * US, SZ_64K), 8);
}

static void piece_ends_where_no_stride_foresees(struct kunit *test)
{
	for (u32 random = 0; random < 8; random++) {
		KUNIT_EXPECT_EQ(test, cbmm_piece_length(48, 32, BLOCK, random), 32 - random % 4);
		KUNIT_EXPECT_EQ(test, cbmm_piece_length(32, 48, BLOCK, random), 32 - random % 4);
		/* It leaves no sliver, and always has the page that was touched. */
		KUNIT_EXPECT_EQ(test, cbmm_piece_length(48, 32, 32, random), 32);
		KUNIT_EXPECT_EQ(test, cbmm_piece_length(0, 32, BLOCK, random), 1);
		KUNIT_EXPECT_GE(test, cbmm_piece_length(2, 32, BLOCK, random), 1);
	}
}

static void review_waits_while_a_block_fills(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, cbmm_still_filling(CBMM_REVIEW_SAMPLES, CBMM_UNREVIEWED, 0));
	KUNIT_EXPECT_TRUE(test, cbmm_still_filling(1, 2, 0));
	KUNIT_EXPECT_FALSE(test, cbmm_still_filling(2, 2, 100));

	KUNIT_EXPECT_TRUE(test, cbmm_still_filling(0, CBMM_UNREVIEWED, 100));
	KUNIT_EXPECT_FALSE(test, cbmm_still_filling(0, 0, 100));
	KUNIT_EXPECT_FALSE(test, cbmm_still_filling(0, CBMM_UNREVIEWED, 0));
}

static void guess_is_right_within_the_bloat_row(struct kunit *test)
{
	struct cbmm_use use = { .held = BLOCK, .zeroes = 51 };

	KUNIT_EXPECT_EQ(test, cbmm_unused_allowed(&use, 10 * PERCENT), 51);
	KUNIT_EXPECT_EQ(test, cbmm_judge_guess(&use, 10 * PERCENT, 0), CBMM_RIGHT);
	use.unmapped = 1;
	use.vacant = 1;
	KUNIT_EXPECT_EQ(test, cbmm_judge_guess(&use, 10 * PERCENT, 0), CBMM_WRONG);

	/* 512 MiB of 64 KiB pages does not overflow. */
	use.held = 8192;
	KUNIT_EXPECT_EQ(test, cbmm_unused_allowed(&use, CBMM_CERTAIN), 8192);
}

static void pages_are_held_twice_only_for_a_while(struct kunit *test)
{
	struct cbmm_use use = { .held = BLOCK, .unmapped = 96, .vacant = 51 };

	KUNIT_EXPECT_EQ(test, cbmm_judge_guess(&use, 10 * PERCENT, 0), CBMM_RIGHT_BUT_WAITING);
	KUNIT_EXPECT_EQ(test, cbmm_judge_guess(&use, 10 * PERCENT, 100), CBMM_RIGHT_BUT_STRANDED);
	use.vacant++;
	KUNIT_EXPECT_EQ(test, cbmm_judge_guess(&use, 10 * PERCENT, 0), CBMM_WRONG);
}

static void sparse_memory_gets_no_huge_page(struct kunit *test)
{
	struct cbmm_estimate e = free_block();

	e.in.worth_ns = CBMM_MAX_NS;
	e.in.grows = true;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_FAULT, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_TRUE(test, cbmm_worth_prezeroing(&e));

	e.in.sparse = true;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_FAULT, &e), CBMM_REASON_SPARSE);
	KUNIT_EXPECT_FALSE(test, cbmm_repays_page(&e));
	KUNIT_EXPECT_FALSE(test, cbmm_worth_prezeroing(&e));
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_PROMOTE, &e), CBMM_REASON_SPARSE);
	KUNIT_EXPECT_TRUE(test, cbmm_may_pass(&e, CBMM_REASON_SPARSE, false));
}

static void huge_zero_page_leaves_no_room_for_steps(struct kunit *test)
{
	struct cbmm_estimate e = free_block();

	cbmm_fault_model.price(&e);
	KUNIT_EXPECT_TRUE(test, cbmm_zero_page_will_do(&e, false));
	e.in.grows = true;
	KUNIT_EXPECT_FALSE(test, cbmm_zero_page_will_do(&e, false));
}

static void growth_asks_little_of_the_pool(struct kunit *test)
{
	struct cbmm_inputs in = { .grows = true };

	KUNIT_EXPECT_EQ(test, cbmm_pool_ahead(&in, 0), 1);
	KUNIT_EXPECT_EQ(test, cbmm_pool_ahead(&in, 100), 3);
	KUNIT_EXPECT_EQ(test, cbmm_pool_ahead(&in, 100000), 8);
	in.grows = false;
	KUNIT_EXPECT_EQ(test, cbmm_pool_ahead(&in, 100), 0);
}

static void collapse_in_place_needs_no_copy_or_memory(struct kunit *test)
{
	struct cbmm_estimate e = free_block();

	e.in.headroom = 0;
	e.in.zeroed_by_alloc = true;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_PROMOTE, &e), CBMM_REASON_MEMORY);

	e.in.supply = CBMM_SUPPLY_IN_PLACE;
	e.in.in_place = BLOCK;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_PROMOTE, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 3);
	e.in.in_place = BLOCK - 96;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_PROMOTE, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 3 + 48);

	e.in.shared = 1;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_PROMOTE, &e), CBMM_REASON_SHARED);
}

static void collapse_in_pieces_zeroes_nothing_twice(struct kunit *test)
{
	struct cbmm_estimate e = free_block();

	e.in.zeroed_by_alloc = true;
	e.in.grows = true;
	KUNIT_EXPECT_EQ(test, verdict(CBMM_POINT_PROMOTE, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 8 + 256);
}

static void promotion_goes_by_short_steps(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_survey_work(false), CBMM_SURVEY_STEP_WORK);
	KUNIT_EXPECT_EQ(test, cbmm_survey_work(true), CBMM_CENSUS_WORK);
	KUNIT_EXPECT_LT(test, cbmm_max_unsettled_ms(true), cbmm_max_unsettled_ms(false));
	KUNIT_EXPECT_EQ(test, cbmm_turn_ns(false), 0);
	KUNIT_EXPECT_GT(test, cbmm_turn_ns(true), 0);
	KUNIT_EXPECT_LT(test, cbmm_turn_ns(true) + CBMM_PIECE_NS, 200 * US);

	KUNIT_EXPECT_EQ(test, cbmm_piece_pages(CBMM_PIECE_NS / 10), 10);
	KUNIT_EXPECT_EQ(test, cbmm_piece_pages(1), CBMM_MAX_PIECE);
	KUNIT_EXPECT_EQ(test, cbmm_piece_pages(1 * MS), CBMM_MIN_PIECE);
}

static void own_promotion_takes_a_tenth(struct kunit *test)
{
	/* Even a step that does nothing has cost an interrupt. */
	KUNIT_EXPECT_GT(test, cbmm_own_rest(0), 0);
	KUNIT_EXPECT_EQ(test, cbmm_own_rest(30 * US) - cbmm_own_rest(0), 300 * US);

	KUNIT_EXPECT_EQ(test, cbmm_own_nap(1600 * US), 1700 * US);
	KUNIT_EXPECT_EQ(test, cbmm_own_nap(1), 50 * US);
}

static void own_promotion_spends_savings_on_the_stock(struct kunit *test)
{
	u64 savings = 100 * US;

	KUNIT_EXPECT_EQ(test, cbmm_piece_saves(40, 0), 72 * US);
	KUNIT_EXPECT_EQ(test, cbmm_piece_saves(40, 1 * US), 112 * US);

	KUNIT_EXPECT_EQ(test, cbmm_refill_rest(60 * US, &savings), 65 * US);
	KUNIT_EXPECT_EQ(test, savings, 35 * US);
	KUNIT_EXPECT_EQ(test, cbmm_refill_rest(60 * US, &savings), cbmm_own_rest(60 * US));
	KUNIT_EXPECT_EQ(test, savings, 35 * US);
}

static void shared_block_rests_on_the_one_behind_or_the_row(struct kunit *test)
{
	struct cbmm_density unknown = region(CBMM_UNKNOWN, 0), dense = region(95 * PERCENT, 0);
	struct cbmm_density half = region(50 * PERCENT, 0);

	KUNIT_EXPECT_TRUE(test, cbmm_shared_block_is_dense(&unknown, 2));
	KUNIT_EXPECT_FALSE(test, cbmm_shared_block_is_dense(&unknown, 3));
	KUNIT_EXPECT_TRUE(test, cbmm_shared_block_is_dense(&dense, 8));
	KUNIT_EXPECT_FALSE(test, cbmm_shared_block_is_dense(&half, 0));

	cbmm_guess_ended(&dense, CBMM_BY_NEIGHBOUR, false);
	cbmm_guess_ended(&dense, CBMM_BY_COPY, true);
	KUNIT_EXPECT_FALSE(test, cbmm_shared_block_is_dense(&dense, 0));
	cbmm_guess_ended(&dense, CBMM_BY_COPY, true);
	KUNIT_EXPECT_TRUE(test, cbmm_shared_block_is_dense(&dense, 0));
}

static struct kunit_case cbmm_growth_cases[] = {
	KUNIT_CASE(step_risks_a_share_of_what_is_proven),
	KUNIT_CASE(short_job_is_dense_in_eight_faults),
	KUNIT_CASE(huge_page_proves_only_a_piece),
	KUNIT_CASE(broken_run_halves_what_was_proven),
	KUNIT_CASE(runs_with_gaps_lose_their_steps),
	KUNIT_CASE(run_must_be_longer_after_a_miss),
	KUNIT_CASE(bar_rises_twice_as_fast_as_it_falls),
	KUNIT_CASE(trust_is_bounded_and_mends),
	KUNIT_CASE(wrong_guess_counts_against_its_grounds),
	KUNIT_CASE(row_sets_the_bar),
	KUNIT_CASE(neighbour_counts_where_runs_break_until_it_misleads),
	KUNIT_CASE(stale_row_is_overruled),
	KUNIT_CASE(no_guess_without_room_for_bloat),
	KUNIT_CASE(reserving_is_neither_early_nor_late),
	KUNIT_CASE(growing_mapping_will_fill_its_block),
	KUNIT_CASE(step_saves_faults),
	KUNIT_CASE(step_has_limits),
	KUNIT_CASE(reservation_earns_a_huge_page_less_the_copy),
	KUNIT_CASE(step_fits_in_the_stall),
	KUNIT_CASE(piece_ends_where_no_stride_foresees),
	KUNIT_CASE(review_waits_while_a_block_fills),
	KUNIT_CASE(guess_is_right_within_the_bloat_row),
	KUNIT_CASE(pages_are_held_twice_only_for_a_while),
	KUNIT_CASE(sparse_memory_gets_no_huge_page),
	KUNIT_CASE(huge_zero_page_leaves_no_room_for_steps),
	KUNIT_CASE(growth_asks_little_of_the_pool),
	KUNIT_CASE(collapse_in_place_needs_no_copy_or_memory),
	KUNIT_CASE(collapse_in_pieces_zeroes_nothing_twice),
	KUNIT_CASE(promotion_goes_by_short_steps),
	KUNIT_CASE(own_promotion_takes_a_tenth),
	KUNIT_CASE(own_promotion_spends_savings_on_the_stock),
	KUNIT_CASE(shared_block_rests_on_the_one_behind_or_the_row),
	{}
};

static struct kunit_suite cbmm_growth_suite = {
	.name = "cbmm_growth",
	.test_cases = cbmm_growth_cases,
};
kunit_test_suite(cbmm_growth_suite);
