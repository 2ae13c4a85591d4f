// SPDX-License-Identifier: GPL-2.0
/* What each callback can change, and what no estimate can. */
#include <sys/mman.h>

#include "model.h"

MODEL_FIXTURE(limits)

static void adopt_with_enormous_benefit(void)
{
	model("load enormous");
	model("add " CGROUPS "main 0");
	touch(map(PAGE), PAGE, PAGE);
}

TEST_F(limits, vetoes_hold)
{
	char *start;

	set(CBMM "models/eager", "0");
	adopt_with_enormous_benefit();
	ASSERT_TRUE(gets_huge_page());

	start = map_blocks(2);
	advise(start, BLOCK, MADV_NOHUGEPAGE);
	touch(start, 2 * BLOCK, PAGE);
	settle();
	EXPECT_STREQ(".H", block_map(start, 2));

	set(THP "enabled", "never");
	start = dense_blocks(1);
	settle();
	EXPECT_STREQ(".", block_map(start, 1));
	set(THP "enabled", "madvise");

	set(CBMM "mode", "shadow");
	EXPECT_FALSE(gets_huge_page());
	EXPECT_GT(own_decisions("verdict=grant mode=shadow model=enormous", NULL), 0);
	set(CBMM "mode", "off");
	EXPECT_FALSE(gets_huge_page());
	set(CBMM "mode", "on");

	ASSERT_TRUE(gets_huge_page());
	ASSERT_EQ(0, prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	start = dense_blocks(1);
	settle();
	EXPECT_STREQ(".", block_map(start, 1));
}

TEST_F(limits, collapse_is_priced_and_stall_and_bloat_hold)
{
	char *sparse, *dense;

	set(CBMM "models/eager", "0");
	model("load enormous");
	load(WORTHLESS COLLAPSE_ONLY);
	sparse = sparse_blocks(1);
	dense = dense_blocks(1);
	EXPECT_GE(own_decisions("point=fault reason=stall model=enormous", NULL), 2);
	EXPECT_BECOMES_HUGE(dense, BLOCK, 100);
	settle();
	run_khugepaged();
	EXPECT_EQ(PAGE, resident_bytes(sparse, BLOCK));
	EXPECT_GT(own_decisions("point=promote verdict=grant model=enormous", NULL), 0);
	EXPECT_GT(own_decisions("point=khugepaged reason=bloat model=enormous", NULL), 0);
}

TEST_F(limits, a_write_that_the_verifier_misses_has_no_effect)
{
	const char *output = model("load indirect 2>&1 || true");

	if (strstr(output, "may write only the cost and the benefit"))
		SKIP(return, "this verifier does not miss it");
	load(WORTHLESS);
	ASSERT_TRUE(gets_huge_page());
	load(WORTHLESS COLLAPSE_ONLY);
	EXPECT_FALSE(gets_huge_page());
	EXPECT_GT(own_decisions("point=fault reason=stall model=indirect", NULL), 0);
}

TEST_F(limits, eager_is_priced_and_its_budget_holds)
{
	const size_t length = 4 * BLOCK;

	set(THP "enabled", "never");
	set_number(CBMM "eager_max_mb", 2 * BLOCK / MB);
	EXPECT_EQ(0, resident_bytes(overlay(reserve_blocks(4), length), length));
	adopt_with_enormous_benefit();
	EXPECT_EQ(2 * BLOCK, resident_bytes(overlay(reserve_blocks(4), length), length));
	EXPECT_GT(own_decisions("point=eager reason=budget model=enormous", NULL), 0);
	EXPECT_EQ(0, resident_bytes(map_with(NULL, length, PROT_READ | PROT_WRITE, MAP_STACK), length));
}

TEST_F(limits, prezero_is_priced)
{
	char *start;

	ASSERT_TRUE(eventually(!pool_pages(0)));
	model("load no_pool");
	load(CARELESS "stall,,,,%ld",
	     read_number(text(CBMM "node0/hugepages-%zukB/zero_ns", BLOCK / KB)) / 2);
	start = map_blocks(4);
	settle();
	EXPECT_EQ(0, pool_pages(0));
	EXPECT_STREQ(".", touch_blocks(start, 1));
	EXPECT_GT(find_records(DEBUGFS "decisions", "point=prezero reason=cost model=no_pool", NULL), 0);

	model("unload");
	ASSERT_TRUE(eventually(pool_pages(0)));
	EXPECT_STREQ("H", touch_blocks(start + BLOCK, 1));
}

TEST_F(limits, absurd_estimates_are_clamped_and_counted)
{
	long clamped = vmstat("cbmm_model_clamped");
	struct record record;
	char *start;

	model("load absurd");
	start = dense_blocks(1);
	load(CARELESS);
	EXPECT_TRUE(gets_huge_page());
	ASSERT_GT(own_decisions("point=fault verdict=grant model=absurd", &record), 0);
	EXPECT_EQ(1, field(&record, "cost"));
	EXPECT_EQ(HOUR_NS, field(&record, "benefit"));

	settle();
	EXPECT_STREQ(".", block_map(start, 1));
	ASSERT_GT(own_decisions("point=promote reason=cost model=absurd", &record), 0);
	EXPECT_EQ(HOUR_NS, field(&record, "cost"));
	EXPECT_GE(vmstat("cbmm_model_clamped"), clamped + 2);

	/* The largest estimate that is allowed is not absurd. */
	model("unload");
	model("load enormous");
	clamped = vmstat("cbmm_model_clamped");
	load(WORTHLESS);
	EXPECT_STREQ("H", touch_blocks(map_blocks(1), 1));
	EXPECT_EQ(clamped, vmstat("cbmm_model_clamped"));
}

TEST_HARNESS_MAIN
