// SPDX-License-Identifier: GPL-2.0
/* The worked numbers in the models' comments, and the limits that no benefit overrides. */
#include <kunit/test.h>
#include <linux/sizes.h>

#include "collapse.h"
#include "compaction.h"
#include "eager.h"
#include "give_back.h"
#include "huge.h"
#include "prezero.h"
#include "promotion.h"
#include "sizes.h"
#include "submodels.h"

#define US	NSEC_PER_USEC
#define MS	NSEC_PER_MSEC

/* A 2 MiB page of 4 KiB pages, whatever this kernel's sizes are. */
static struct cbmm_estimate huge_page(void)
{
	return (struct cbmm_estimate) {
		.in = {
			.supply = CBMM_SUPPLY_FREE,
			.size = SZ_2M,
			.pages = 512,
			.max_untouched = 51,
			.worth_ns = 10 * MS,
			.stall_ns = CBMM_NO_LIMIT,
			.headroom = SZ_1G,
			.alloc_ns = 5 * US,
			.zero_ns = 100 * US,
			.compact_ns = 2 * MS,
			.unit_ns = 500,
			.hold_ns = 50 * US,
		},
	};
}

static enum cbmm_reason ask(const struct cbmm_model *model, struct cbmm_estimate *e)
{
	u64 limit;

	model->price(e);
	return model->judge(e, &limit);
}

static void fault_costs_by_supply(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 108);
	KUNIT_EXPECT_EQ(test, e.benefit, 10 * MS);

	e.in.supply = CBMM_SUPPLY_POOL;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 3);

	e.in.supply = CBMM_SUPPLY_NONE;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_NO_FREE_PAGE);
}

static void benefit_must_exceed_cost(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	cbmm_fault_model.price(&e);
	e.in.worth_ns = e.cost;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_COST);
	e.in.worth_ns++;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
	e.in.worth_ns = 0;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_NO_ROW);

	/* Not even a pool page is free. */
	e.in.supply = CBMM_SUPPLY_POOL;
	e.in.worth_ns = 1 * US;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_COST);
}

static void stall_limits_the_wait(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();
	u64 limit = 0;

	e.in.stall_ns = 50 * US;
	cbmm_fault_model.price(&e);
	KUNIT_EXPECT_EQ(test, cbmm_fault_model.judge(&e, &limit), CBMM_REASON_STALL);
	KUNIT_EXPECT_EQ(test, limit, 50 * US);
	KUNIT_EXPECT_TRUE(test, cbmm_worth_prezeroing(&e));

	e.in.supply = CBMM_SUPPLY_POOL;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);

	e.in.stall_ns = 0;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_STALL);
	KUNIT_EXPECT_FALSE(test, cbmm_worth_prezeroing(&e));
}

static void fault_compacts_only_within_budget(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	e.in.supply = CBMM_SUPPLY_COMPACT;
	e.in.worth_ns = CBMM_MAX_NS;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_NO_FREE_PAGE);
	e.in.budget = 2 * MS - 1;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_NO_FREE_PAGE);
	e.in.budget = 2 * MS;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.share.compact, 2 * MS);
}

static void compaction_costs_more_as_blocks_get_rare(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	e.in.supply = CBMM_SUPPLY_COMPACT;
	e.in.budget = 3 * MS;
	e.in.blocks = 100000;
	e.in.freeable_blocks = 10000;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.share.compact, 2 * MS + 1 * US);
	e.in.freeable_blocks = 5;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_NO_FREE_PAGE);
	KUNIT_EXPECT_EQ(test, e.share.compact, 4 * MS);

	KUNIT_EXPECT_EQ(test, cbmm_compaction_supply(&e.in), CBMM_SUPPLY_COMPACT);
	e.in.freeable_blocks = 0;
	KUNIT_EXPECT_EQ(test, cbmm_compaction_supply(&e.in), CBMM_SUPPLY_NONE);
	e.in.blocks = 0;
	KUNIT_EXPECT_EQ(test, cbmm_compaction_supply(&e.in), CBMM_SUPPLY_COMPACT);
}

static void memory_is_a_cost_and_then_a_limit(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	e.in.headroom = SZ_32M;
	KUNIT_EXPECT_EQ(test, cbmm_memory_cost(&e.in, 512), 0);
	e.in.headroom = SZ_8M;
	KUNIT_EXPECT_EQ(test, cbmm_memory_cost(&e.in, 512), 768 * US);
	e.in.worth_ns = 500 * US;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_COST);

	e.in.worth_ns = CBMM_MAX_NS;
	e.in.headroom = SZ_4M;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
	e.in.headroom--;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_MEMORY);
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_MEMORY);
}

/* As a BPF model could leave it: free, and worth everything. */
static void limits_do_not_depend_on_the_price(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();
	u64 limit;

	e.in.supply = CBMM_SUPPLY_COMPACT;
	cbmm_fault_model.price(&e);
	e.cost = 1;
	e.benefit = CBMM_MAX_NS;
	KUNIT_EXPECT_EQ(test, cbmm_fault_model.judge(&e, &limit), CBMM_REASON_NO_FREE_PAGE);
	e.in.budget = CBMM_NO_LIMIT;
	e.in.stall_ns = 1 * MS;
	KUNIT_EXPECT_EQ(test, cbmm_fault_model.judge(&e, &limit), CBMM_REASON_STALL);
	e.in.unsuitable = true;
	KUNIT_EXPECT_EQ(test, cbmm_fault_model.judge(&e, &limit), CBMM_REASON_MAPPING);
}

static void sizes_compare_per_byte(struct kunit *test)
{
	struct cbmm_estimate huge = { .in.pages = 512, .cost = 100 * US, .benefit = 420 * US };
	struct cbmm_estimate small = { .in.pages = 16, .cost = 5 * US, .benefit = 15 * US };

	KUNIT_EXPECT_FALSE(test, cbmm_pays_better(&small, &huge));
	KUNIT_EXPECT_FALSE(test, cbmm_pays_better(&huge, &small));
	small.benefit++;
	KUNIT_EXPECT_TRUE(test, cbmm_pays_better(&small, &huge));

	/* The largest benefit on the largest page, 512 MiB of 64 KiB, does not overflow. */
	huge.in.pages = 8192;
	small.benefit = CBMM_MAX_NS;
	huge.benefit = CBMM_MAX_NS;
	KUNIT_EXPECT_TRUE(test, cbmm_pays_better(&small, &huge));
}

static void collapse_costs(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 8 + 256);

	e.in.supply = CBMM_SUPPLY_COMPACT;
	e.in.cpu_busy = true;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 2264);
	e.in.worth_ns = 1 * MS;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_COST);
	e.in.cpu_busy = false;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 314);

	e = huge_page();
	e.in.zeroed_by_alloc = true;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost / US, 8 + 100 + 256);
}

static void collapse_takes_the_process_at_its_word(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	e.in.worth_ns = CBMM_MAX_NS;
	e.in.swapped = 1;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_SWAPPED);

	e.in.swapped = 0;
	e.in.untouched = 1;
	e.in.freed = 1;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_FREED);
	/* Writing to the freed pages would be enough, or would not. */
	e.in.untouched = 500;
	e.in.freed = 449;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_FREED);
	e.in.freed = 448;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_BLOAT);
}

static void undone_collapse_is_a_cost_that_fades(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();
	u64 limit = 0;

	e.in.patience_ns = 1000 * MS;
	e.in.quiet_ns = 999 * MS;
	cbmm_collapse_model.price(&e);
	KUNIT_EXPECT_EQ(test, e.share.undo, 10 * MS);
	/* As a BPF model could leave it */
	e.cost = 1;
	KUNIT_EXPECT_EQ(test, cbmm_collapse_model.judge(&e, &limit), CBMM_REASON_UNDONE);
	KUNIT_EXPECT_EQ(test, limit, 1000 * MS);

	e.in.quiet_ns = 1010 * MS;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_UNDONE);
	e.in.quiet_ns = 1500 * MS;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.share.undo, 5 * MS);
	e.in.quiet_ns = 2000 * MS;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.share.undo, 0);
}

static void patience_doubles_until_a_collapse_lasts(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_next_patience(0, 200 * MS), 1000 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_patience(1000 * MS, 9999 * MS), 2000 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_patience(32000 * MS, 0), 32000 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_patience(32000 * MS, 10000 * MS), 0);
}

static void pin_uses_all_of_a_block(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	e.in.point = CBMM_POINT_PIN;
	e.in.untouched = 511;
	e.in.max_untouched = 511;
	e.in.headroom = SZ_4M;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.benefit, 10 * MS);
	KUNIT_EXPECT_EQ(test, e.share.memory, 0);
}

static void collapse_adds_no_bloat(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();
	u64 limit = 0;

	e.in.untouched = 51;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	e.in.untouched = 52;
	cbmm_collapse_model.price(&e);
	KUNIT_EXPECT_EQ(test, cbmm_collapse_model.judge(&e, &limit), CBMM_REASON_BLOAT);
	KUNIT_EXPECT_EQ(test, limit, 51 * SZ_4K);

	e.in.max_untouched = 511;
	e.in.untouched = 384;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.benefit, 2500 * US);
	KUNIT_EXPECT_EQ(test, e.share.zero, 75 * US);
	KUNIT_EXPECT_EQ(test, e.share.copy, 64 * US);

	e.in.shared = 1;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_collapse_model, &e), CBMM_REASON_SHARED);
}

static void eager_weighs_the_chance(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	e.in.unit_ns = 1500;
	e.in.budget = SZ_2M;
	e.in.chance = CBMM_CERTAIN;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_eager_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.benefit, 512 * 2 * US);
	KUNIT_EXPECT_GT(test, e.cost, 0);

	e.in.chance = CBMM_CERTAIN / 100 * 42;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_eager_model, &e), CBMM_REASON_COST);
	e.in.chance = CBMM_CERTAIN / 100 * 43;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_eager_model, &e), CBMM_REASON_PAYS);
	e.in.headroom = SZ_8M;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_eager_model, &e), CBMM_REASON_COST);

	e.in.chance = CBMM_CERTAIN;
	e.in.budget = SZ_1M;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_eager_model, &e), CBMM_REASON_BUDGET);
	e.in.headroom = SZ_2M;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_eager_model, &e), CBMM_REASON_MEMORY);
}

static void prezero_follows_demand(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_prezero_count(0, 0, 32, 100), 0);
	KUNIT_EXPECT_EQ(test, cbmm_prezero_count(10, 4, 32, 100), 6);
	KUNIT_EXPECT_EQ(test, cbmm_prezero_count(10, 20, 32, 100), 0);
	KUNIT_EXPECT_EQ(test, cbmm_prezero_count(1000, 4, 32, 100), 28);
	KUNIT_EXPECT_EQ(test, cbmm_prezero_count(1000, 4, 32, 3), 3);
}

static void prezero_pays_only_when_idle(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	KUNIT_EXPECT_EQ(test, ask(&cbmm_prezero_model, &e), CBMM_REASON_MEMORY);
	e.in.count = 8;
	/* Even though the thread zeroes faster than a fault would. */
	e.in.unit_ns = 50 * US;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_prezero_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.benefit, 8 * 105 * US);
	e.in.cpu_busy = true;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_prezero_model, &e), CBMM_REASON_COST);
	e.in.supply = CBMM_SUPPLY_NONE;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_prezero_model, &e), CBMM_REASON_NO_FREE_PAGE);
}

static void populating_may_stall(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	e.in.stall_ns = 50 * US;
	e.in.populating = true;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
	e.in.stall_ns = 0;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_STALL);
	e.in.pinning = true;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_fault_model, &e), CBMM_REASON_PAYS);
}

static void sizes_stay_within_a_range(struct kunit *test)
{
	const unsigned long orders = BIT(9) | BIT(4) | BIT(2);

	KUNIT_EXPECT_EQ(test, cbmm_orders_within(orders, 600, 512, 1023), orders);
	KUNIT_EXPECT_EQ(test, cbmm_orders_within(orders, 600, 513, 1023), BIT(4) | BIT(2));
	KUNIT_EXPECT_EQ(test, cbmm_orders_within(orders, 600, 512, 1022), BIT(4) | BIT(2));
	KUNIT_EXPECT_EQ(test, cbmm_orders_within(orders, 600, 600, 603), BIT(2));
	KUNIT_EXPECT_EQ(test, cbmm_orders_within(orders, 600, 600, 602), 0);
}

static void size_that_pays_is_preferred(struct kunit *test)
{
	struct cbmm_estimate huge = { .in.pages = 512, .benefit = 512 * US };
	struct cbmm_estimate small = { .in.pages = 16, .benefit = 15 * US };
	const enum cbmm_reason pays = CBMM_REASON_PAYS, cost = CBMM_REASON_COST;

	KUNIT_EXPECT_FALSE(test, cbmm_prefers(&small, pays, &huge, pays));
	KUNIT_EXPECT_TRUE(test, cbmm_prefers(&small, pays, &huge, cost));
	KUNIT_EXPECT_FALSE(test, cbmm_prefers(&small, cost, &huge, CBMM_REASON_STALL));
	KUNIT_EXPECT_TRUE(test, cbmm_prefers(&small, cost, &huge, CBMM_REASON_NO_ROW));
	small.benefit = 17 * US;
	KUNIT_EXPECT_TRUE(test, cbmm_prefers(&small, pays, &huge, pays));
	KUNIT_EXPECT_FALSE(test, cbmm_prefers(&small, cost, &huge, pays));
}

static void refused_read_may_get_the_zero_page(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	cbmm_fault_model.price(&e);
	KUNIT_EXPECT_TRUE(test, cbmm_zero_page_will_do(&e, false));
	KUNIT_EXPECT_FALSE(test, cbmm_zero_page_will_do(&e, true));
	e.benefit = 105 * US;
	KUNIT_EXPECT_FALSE(test, cbmm_zero_page_will_do(&e, false));
	KUNIT_EXPECT_TRUE(test, cbmm_zero_page_affordable(SZ_2M));
	KUNIT_EXPECT_FALSE(test, cbmm_zero_page_affordable(SZ_32M));

	KUNIT_EXPECT_EQ(test, cbmm_orders_left(true, true, BIT(9)), CBMM_ZERO_PAGE_ONLY);
	KUNIT_EXPECT_EQ(test, cbmm_orders_left(true, false, BIT(9)), 0);
	KUNIT_EXPECT_EQ(test, cbmm_orders_left(false, true, BIT(9)), BIT(9));
}

static void give_back_has_two_strengths(struct kunit *test)
{
	const enum cbmm_pressure gentle = CBMM_PRESSURE_GENTLE, last = CBMM_PRESSURE_LAST;

	KUNIT_EXPECT_FALSE(test, cbmm_reclaim_struggles(7, 12));
	KUNIT_EXPECT_TRUE(test, cbmm_reclaim_struggles(6, 12));
	KUNIT_EXPECT_EQ(test, cbmm_give_back_work(gentle) / CBMM_GIVE_BACK_STEP, 512);
	KUNIT_EXPECT_EQ(test, cbmm_give_back_work(last), LONG_MAX);

	KUNIT_EXPECT_TRUE(test, cbmm_may_give_back(gentle, true, false));
	KUNIT_EXPECT_FALSE(test, cbmm_may_give_back(gentle, true, true));
	KUNIT_EXPECT_TRUE(test, cbmm_may_give_back(last, true, true));
	KUNIT_EXPECT_FALSE(test, cbmm_may_give_back(last, false, false));

	KUNIT_EXPECT_FALSE(test, cbmm_worth_giving_back(gentle, 512, 51, CBMM_DEFAULT_BLOAT));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_giving_back(gentle, 512, 52, CBMM_DEFAULT_BLOAT));
	KUNIT_EXPECT_FALSE(test, cbmm_worth_giving_back(gentle, 512, 511, CBMM_CERTAIN));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_giving_back(gentle, 1, 1, CBMM_CERTAIN));
	KUNIT_EXPECT_TRUE(test, cbmm_worth_giving_back(last, 512, 1, CBMM_CERTAIN));
	KUNIT_EXPECT_FALSE(test, cbmm_worth_giving_back(last, 512, 0, 0));
}

static void promotion_asks_again_if_that_may_help(struct kunit *test)
{
	struct cbmm_estimate e = { .cost = 300 * US, .benefit = 200 * US };

	KUNIT_EXPECT_TRUE(test, cbmm_may_pass(&e, CBMM_REASON_SHARED, false));
	KUNIT_EXPECT_FALSE(test, cbmm_may_pass(&e, CBMM_REASON_BLOAT, true));
	KUNIT_EXPECT_FALSE(test, cbmm_may_pass(&e, CBMM_REASON_COST, false));
	KUNIT_EXPECT_TRUE(test, cbmm_may_pass(&e, CBMM_REASON_COST, true));
	e.share.compact = 101 * US;
	KUNIT_EXPECT_TRUE(test, cbmm_may_pass(&e, CBMM_REASON_COST, false));

	KUNIT_EXPECT_EQ(test, cbmm_next_retry_ms(0, false), 250);
	KUNIT_EXPECT_EQ(test, cbmm_next_retry_ms(250, false), 500);
	KUNIT_EXPECT_EQ(test, cbmm_next_retry_ms(16000, false), 16000);
	KUNIT_EXPECT_EQ(test, cbmm_next_retry_ms(16000, true), 250);
}

static void promotion_takes_turns_and_rests(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, cbmm_has_turn(15 * MS, 5 * MS));
	KUNIT_EXPECT_FALSE(test, cbmm_has_turn(15 * MS + 1, 5 * MS));
	KUNIT_EXPECT_EQ(test, cbmm_rest_owed(2 * MS, 1), 198 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_rest_owed(2 * MS, 100), 0);
	KUNIT_EXPECT_EQ(test, cbmm_next_nap(200 * US, 19800 * US, 0), 10 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_nap(2 * MS, 198 * MS, 0), 2 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_nap(2 * MS, 198 * MS, 2 * MS), 10 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_nap(2 * MS, 198 * MS, 100 * MS), 50 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_next_nap(2 * MS, 198 * MS, 190 * MS), 8 * MS);
}

static void promotion_takes_work_before_surveys(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_lane_of(0, false, true), CBMM_LANE_NEWCOMERS);
	KUNIT_EXPECT_EQ(test, cbmm_lane_of(5 * MS, true, false), CBMM_LANE_NEWCOMERS);
	KUNIT_EXPECT_EQ(test, cbmm_lane_of(12 * MS, true, true), CBMM_LANE_BLOCKS);
	KUNIT_EXPECT_EQ(test, cbmm_lane_of(12 * MS, false, true), CBMM_LANE_SURVEYS);
	KUNIT_EXPECT_EQ(test, cbmm_lane_of(0, false, false), CBMM_LANE_SURVEYS);
	KUNIT_EXPECT_EQ(test, cbmm_lane_charge(CBMM_LANE_SURVEYS, 1 * US),
			cbmm_lane_charge(CBMM_LANE_BLOCKS, 12 * US));
	KUNIT_EXPECT_FALSE(test, cbmm_survey_has_repaid(1 * MS, 11 * MS));
	KUNIT_EXPECT_TRUE(test, cbmm_survey_has_repaid(1 * MS, 12 * MS));

	KUNIT_EXPECT_EQ(test, cbmm_next_quiet_ms(0, false), 250);
	KUNIT_EXPECT_EQ(test, cbmm_next_quiet_ms(250, false), 1000);
	KUNIT_EXPECT_EQ(test, cbmm_next_quiet_ms(16000, false), 16000);
	KUNIT_EXPECT_EQ(test, cbmm_next_quiet_ms(16000, true), 0);
}

static struct cbmm_estimate block_to_supply(u64 headroom)
{
	struct cbmm_estimate e = huge_page();

	e.in.droppable = 400;
	e.in.chance = cbmm_refault_chance(0, 1000 * MS, 100000, 0);
	e.in.headroom = headroom;
	e.in.cpu_busy = true;
	e.in.unit_ns = 5 * US;
	e.in.drop_ns = 1 * US;
	return e;
}

static void supply_drops_cache_only_for_room(struct kunit *test)
{
	struct cbmm_estimate e = block_to_supply(SZ_1G);

	KUNIT_EXPECT_EQ(test, ask(&cbmm_supply_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, cbmm_pages_to_drop(&e.in), 0);
	KUNIT_EXPECT_EQ(test, e.cost, 2560 * US);
	e.in.unit_ns = 12 * US;
	KUNIT_EXPECT_EQ(test, cbmm_pages_to_drop(&e.in), 400);

	e = block_to_supply(SZ_1M);
	KUNIT_EXPECT_EQ(test, ask(&cbmm_supply_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, e.cost, 4960 * US);
	KUNIT_EXPECT_FALSE(test, cbmm_only_makes_room(&e.in));
	e.in.headroom = 0;
	KUNIT_EXPECT_TRUE(test, cbmm_only_makes_room(&e.in));
	KUNIT_EXPECT_GT(test, cbmm_block_rank(&e.in), 4960 * US);
	e.in.droppable = 0;
	e.in.worth_ns = CBMM_MAX_NS;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_supply_model, &e), CBMM_REASON_MEMORY);
}

static void supply_drops_cache_for_memory_that_grows(struct kunit *test)
{
	struct cbmm_estimate e = block_to_supply(SZ_1G);
	u64 rank;

	e.in.grows = true;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_supply_model, &e), CBMM_REASON_PAYS);
	KUNIT_EXPECT_EQ(test, cbmm_pages_to_drop(&e.in), 400);
	KUNIT_EXPECT_EQ(test, e.cost, 4960 * US);

	/* The search prefers cache to pages that must be moved. */
	rank = cbmm_block_rank(&e.in);
	e.in.droppable = 500;
	KUNIT_EXPECT_LT(test, cbmm_block_rank(&e.in), rank);
}

static void supply_takes_turns_as_long_as_a_stall(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_supply_turn_ns(50 * US), 50 * US);
	KUNIT_EXPECT_EQ(test, cbmm_supply_turn_ns(0), CBMM_LEAST_TURN_NS);
	KUNIT_EXPECT_EQ(test, cbmm_supply_turn_ns(CBMM_NO_LIMIT), CBMM_SUPPLY_TURN_NS);
	KUNIT_EXPECT_EQ(test, cbmm_pages_within(50 * US, 6 * US, CBMM_MOVE_PIECE), 8);
	KUNIT_EXPECT_EQ(test, cbmm_pages_within(50 * US, 0, CBMM_MOVE_PIECE), CBMM_MOVE_PIECE);
	KUNIT_EXPECT_EQ(test, cbmm_pages_within(50 * US, 1 * MS, CBMM_MOVE_PIECE), CBMM_LEAST_PIECE);
}

static void supply_costs_more_as_cache_is_missed(struct kunit *test)
{
	struct cbmm_estimate e = block_to_supply(SZ_1M);

	e.in.chance = cbmm_refault_chance(500, 1000 * MS, 100000, 0);
	KUNIT_EXPECT_EQ(test, ask(&cbmm_supply_model, &e), CBMM_REASON_COST);
	KUNIT_EXPECT_EQ(test, e.cost, 12960 * US);
	/* An idle CPU does not make up for it. */
	e.in.cpu_busy = false;
	KUNIT_EXPECT_EQ(test, ask(&cbmm_supply_model, &e), CBMM_REASON_COST);

	KUNIT_EXPECT_EQ(test, cbmm_refault_chance(500, 1000 * MS, 100000, CBMM_CERTAIN / 5),
			CBMM_CERTAIN / 2);
	KUNIT_EXPECT_EQ(test, cbmm_refault_chance(U64_MAX, 1, 100000, 0), CBMM_CERTAIN);
	KUNIT_EXPECT_EQ(test, cbmm_refault_chance(5, 0, 0, 0), CBMM_CERTAIN / 10);
}

static void pool_is_capped_and_shrinks_by_halves(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, cbmm_pool_cap(SZ_64M, SZ_4G), SZ_64M);
	KUNIT_EXPECT_EQ(test, cbmm_pool_cap(SZ_64M, SZ_512M), SZ_32M);
	KUNIT_EXPECT_EQ(test, cbmm_pool_keeps(4, 20, 32, false), 20);
	KUNIT_EXPECT_EQ(test, cbmm_pool_keeps(4, 20, 32, true), 12);
	KUNIT_EXPECT_EQ(test, cbmm_pool_keeps(100, 20, 8, false), 8);
	KUNIT_EXPECT_EQ(test, cbmm_prezero_backoff(0, false), 100 * US);
	KUNIT_EXPECT_EQ(test, cbmm_prezero_backoff(3000 * MS, false), 4000 * MS);
	KUNIT_EXPECT_EQ(test, cbmm_prezero_backoff(3000 * MS, true), 0);
}

static void pool_is_shared_among_users(struct kunit *test)
{
	const struct cbmm_pool_use all = { 200, 40 }, greedy = { 100, 30 }, new = { 100, 0 };

	KUNIT_EXPECT_FALSE(test, cbmm_pool_offers(12, 32, greedy, all));
	KUNIT_EXPECT_TRUE(test, cbmm_pool_offers(13, 32, greedy, all));
	KUNIT_EXPECT_TRUE(test, cbmm_pool_offers(1, 32, new, all));
	KUNIT_EXPECT_TRUE(test, cbmm_pool_offers(1, 32, greedy, greedy));
	KUNIT_EXPECT_FALSE(test, cbmm_pool_offers(0, 32, greedy, greedy));
}

static void pool_is_missed_only_by_who_could_use_it(struct kunit *test)
{
	struct cbmm_estimate e = huge_page();

	cbmm_fault_model.price(&e);
	KUNIT_EXPECT_TRUE(test, cbmm_missed_pool(&e, CBMM_REASON_STALL));
	KUNIT_EXPECT_FALSE(test, cbmm_missed_pool(&e, CBMM_REASON_OTHER_SIZE));
	e.in.pinning = true;
	KUNIT_EXPECT_FALSE(test, cbmm_missed_pool(&e, CBMM_REASON_PAYS));
}

static void eager_call_ends_when_out_of_room(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, cbmm_ends_eager_call(CBMM_REASON_COST));
	KUNIT_EXPECT_FALSE(test, cbmm_ends_eager_call(CBMM_REASON_MAPPING));
	KUNIT_EXPECT_TRUE(test, cbmm_ends_eager_call(CBMM_REASON_MEMORY));
	KUNIT_EXPECT_TRUE(test, cbmm_ends_eager_call(CBMM_REASON_BUDGET));
}

static struct kunit_case cbmm_models_cases[] = {
	KUNIT_CASE(fault_costs_by_supply),
	KUNIT_CASE(benefit_must_exceed_cost),
	KUNIT_CASE(stall_limits_the_wait),
	KUNIT_CASE(fault_compacts_only_within_budget),
	KUNIT_CASE(compaction_costs_more_as_blocks_get_rare),
	KUNIT_CASE(memory_is_a_cost_and_then_a_limit),
	KUNIT_CASE(limits_do_not_depend_on_the_price),
	KUNIT_CASE(sizes_compare_per_byte),
	KUNIT_CASE(collapse_costs),
	KUNIT_CASE(collapse_adds_no_bloat),
	KUNIT_CASE(collapse_takes_the_process_at_its_word),
	KUNIT_CASE(undone_collapse_is_a_cost_that_fades),
	KUNIT_CASE(patience_doubles_until_a_collapse_lasts),
	KUNIT_CASE(pin_uses_all_of_a_block),
	KUNIT_CASE(eager_weighs_the_chance),
	KUNIT_CASE(prezero_follows_demand),
	KUNIT_CASE(prezero_pays_only_when_idle),
	KUNIT_CASE(populating_may_stall),
	KUNIT_CASE(sizes_stay_within_a_range),
	KUNIT_CASE(size_that_pays_is_preferred),
	KUNIT_CASE(refused_read_may_get_the_zero_page),
	KUNIT_CASE(give_back_has_two_strengths),
	KUNIT_CASE(promotion_asks_again_if_that_may_help),
	KUNIT_CASE(promotion_takes_turns_and_rests),
	KUNIT_CASE(promotion_takes_work_before_surveys),
	KUNIT_CASE(supply_drops_cache_only_for_room),
	KUNIT_CASE(supply_drops_cache_for_memory_that_grows),
	KUNIT_CASE(supply_takes_turns_as_long_as_a_stall),
	KUNIT_CASE(supply_costs_more_as_cache_is_missed),
	KUNIT_CASE(pool_is_capped_and_shrinks_by_halves),
	KUNIT_CASE(pool_is_shared_among_users),
	KUNIT_CASE(pool_is_missed_only_by_who_could_use_it),
	KUNIT_CASE(eager_call_ends_when_out_of_room),
	{}
};

static struct kunit_suite cbmm_models_suite = {
	.name = "cbmm_models",
	.test_cases = cbmm_models_cases,
};
kunit_test_suite(cbmm_models_suite);
