// SPDX-License-Identifier: GPL-2.0
/* Hibernation, as far as freezing all tasks, finds the pool empty. */
#include "fixture.h"

#define POOL_BLOCKS 4

CBMM_FIXTURE(hibernate)

TEST_F(hibernate, threads_freeze_and_the_pool_is_filled_anew)
{
	long released, hits;
	char *start;

	if (access("/sys/power/pm_test", F_OK) || !strstr(read_text("/sys/power/state"), "disk"))
		SKIP(return, "needs CONFIG_HIBERNATION and CONFIG_PM_DEBUG");

	fill_pool(0, POOL_BLOCKS);
	released = vmstat("cbmm_pool_released");
	/* Thaws again by itself, and writes no image. */
	set("/sys/power/pm_test", "freezer");
	ASSERT_EQ(0, try_write("/sys/power/state", "disk"));
	EXPECT_GE(vmstat("cbmm_pool_released"), released + POOL_BLOCKS);

	/* The first demand has lapsed by now. */
	fill_pool(0, POOL_BLOCKS);
	load("huge,mmap,,,1s");
	hits = vmstat("cbmm_pool_hit");
	start = map_blocks(1);
	EXPECT_TRUE(all_zero(start, BLOCK));
	EXPECT_STREQ("H", block_map(start, 1));
	EXPECT_EQ(hits + 1, vmstat("cbmm_pool_hit"));
}

TEST_HARNESS_MAIN
