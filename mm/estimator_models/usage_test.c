// SPDX-License-Identifier: GPL-2.0
/* The worked numbers of learned benefits. */
#include <kunit/test.h>
#include <linux/sizes.h>

#include "collapse.h"
#include "promotion.h"
#include "usage.h"

#define US	NSEC_PER_USEC
#define MS	NSEC_PER_MSEC
/* 2 MiB of 4 KiB pages, whatever this kernel's sizes are */
#define BLOCK	512

static struct cbmm_usage after(struct cbmm_usage usage, u32 used)
{
	cbmm_saw_base_pages(&usage, CBMM_SAMPLES, used, BLOCK);
	return usage;
}

static struct cbmm_usage first(u32 used)
{
	return after((struct cbmm_usage) {}, used);
}

static void worth_follows_the_pages_used(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(first(0)), 0);
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(first(1)), 960 * US);
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(first(8)) / MS, 10);
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(first(16)) / (100 * US), 519);
}

static void belief_follows_a_change_of_phase(struct kunit *test)
{
	struct cbmm_usage usage = after(first(16), 0);

	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(usage) / MS, 20);
	KUNIT_EXPECT_FALSE(test, cbmm_is_cold(after(usage, 0)));
	usage = after(after(usage, 0), 0);
	KUNIT_EXPECT_TRUE(test, cbmm_is_cold(usage));
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(after(usage, 16)) / MS, 31);
}

static void huge_page_keeps_its_worth_while_it_is_used(struct kunit *test)
{
	struct cbmm_usage promoted = first(16), born_huge = {};

	cbmm_saw_huge_page(&born_huge, true, 10 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(born_huge), 10 * MS);
	for (int i = 0; i < CBMM_COLD_AFTER; i++) {
		KUNIT_EXPECT_EQ(test, cbmm_usage_worth(promoted) / MS, 51);
		cbmm_saw_huge_page(&promoted, false, 10 * MS);
	}
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(promoted), 0);
	cbmm_saw_huge_page(&promoted, true, 10 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_usage_worth(promoted) / MS, 51);
}

/* However slowly the worth rises to it */
static void passing_the_bar_is_news(struct kunit *test)
{
	struct cbmm_usage none = {}, nearly_empty = {}, warm = after(after(first(0), 16), 16);

	KUNIT_EXPECT_TRUE(test, cbmm_usage_is_news(none, first(0), CBMM_NO_LIMIT));
	KUNIT_EXPECT_FALSE(test, cbmm_usage_is_news(first(0), warm, 45 * MS));
	KUNIT_EXPECT_TRUE(test, cbmm_usage_is_news(warm, after(warm, 16), 45 * MS));
	cbmm_saw_base_pages(&nearly_empty, 2, 0, BLOCK);
	KUNIT_EXPECT_FALSE(test, cbmm_usage_is_known(nearly_empty));
	KUNIT_EXPECT_TRUE(test, cbmm_usage_is_news(nearly_empty, after(nearly_empty, 0), CBMM_NO_LIMIT));
}

static void sweeps_come_to_every_page(struct kunit *test)
{
	DECLARE_BITMAP(seen, BLOCK) = {};

	for (u32 sweep = 0; sweep < 4 * BLOCK / CBMM_SAMPLES; sweep++)
		for (u32 sample = 0; sample < CBMM_SAMPLES; sample++)
			__set_bit(cbmm_sample_index(sample, sweep, BLOCK), seen);
	KUNIT_EXPECT_TRUE(test, bitmap_full(seen, BLOCK));
}

static void sampling_rests(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_next_turn_ms(80 * US, true), CBMM_WINDOW_MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_turn_ms(80 * US, false), 32);
	KUNIT_EXPECT_EQ(test, cbmm_next_turn_ms(MS, true), 400);
	KUNIT_EXPECT_EQ(test, cbmm_next_sweep_ms(3200, true, true), 0);
	KUNIT_EXPECT_EQ(test, cbmm_next_sweep_ms(3200, false, true), 3200);
	KUNIT_EXPECT_EQ(test, cbmm_next_sweep_ms(3200, false, false), 6400);
}

static enum cbmm_reason reason_of(const struct cbmm_model *model, struct cbmm_estimate *e)
{
	u64 limit;

	model->price(e);
	return model->judge(e, &limit);
}

static void copy_has_to_be_earned(struct kunit *test)
{
	struct cbmm_estimate e = {
		.in = {
			.supply = CBMM_SUPPLY_FREE,
			.size = SZ_2M,
			.pages = BLOCK,
			.headroom = SZ_1G,
			.unit_ns = 3 * US,
			.worth_ns = 10 * MS,
			.unsampled = true,
		},
	};

	KUNIT_EXPECT_EQ(test, reason_of(&cbmm_collapse_model, &e), CBMM_REASON_UNSAMPLED);
	e.in.unsampled = false;
	e.in.sampled = true;
	KUNIT_EXPECT_EQ(test, reason_of(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	e.in.worth_ns = 0;
	KUNIT_EXPECT_EQ(test, reason_of(&cbmm_collapse_model, &e), CBMM_REASON_COLD);
	KUNIT_EXPECT_FALSE(test, cbmm_may_pass(&e, CBMM_REASON_COLD, false));
}

static void demotion_pays_for_a_move_and_a_copy(struct kunit *test)
{
	struct cbmm_estimate e = {
		.in = { .pages = BLOCK, .compact_ns = 4 * MS, .unit_ns = 3 * US, .worth_ns = 5 * MS },
	};

	KUNIT_EXPECT_EQ(test, reason_of(&cbmm_demote_model, &e), CBMM_REASON_COST);
	e.in.worth_ns = 6 * MS;
	KUNIT_EXPECT_EQ(test, reason_of(&cbmm_demote_model, &e), CBMM_REASON_PAYS);
}

static struct kunit_case cbmm_usage_cases[] = {
	KUNIT_CASE(worth_follows_the_pages_used),
	KUNIT_CASE(belief_follows_a_change_of_phase),
	KUNIT_CASE(huge_page_keeps_its_worth_while_it_is_used),
	KUNIT_CASE(passing_the_bar_is_news),
	KUNIT_CASE(sweeps_come_to_every_page),
	KUNIT_CASE(sampling_rests),
	KUNIT_CASE(copy_has_to_be_earned),
	KUNIT_CASE(demotion_pays_for_a_move_and_a_copy),
	{}
};

static struct kunit_suite cbmm_usage_suite = {
	.name = "cbmm_usage",
	.test_cases = cbmm_usage_cases,
};
kunit_test_suite(cbmm_usage_suite);
