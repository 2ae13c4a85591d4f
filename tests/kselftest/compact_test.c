// SPDX-License-Identifier: GPL-2.0
/* Huge pages when no block is free. */
#include "fixture.h"

#define BLOCKS 8

CBMM_FIXTURE(fragmented)

TEST_F(fragmented, promotion_compacts_unless_switched_off)
{
	long migrated = vmstat("cbmm_compact_migrated"), stalls;
	char *start;

	fragment_memory(3 * BLOCKS * BLOCK, PAGE);
	stalls = vmstat("compact_stall");
	set(CBMM "models/compact", "0");
	load("huge,any,,,1s");
	start = dense_blocks(BLOCKS);
	settle();
	EXPECT_EQ(0, huge_bytes(start, BLOCKS * BLOCK));
	EXPECT_EQ(BLOCKS, decisions(0, "fault", "no-free-page"));

	set(CBMM "models/compact", "1");
	EXPECT_BECOMES_HUGE(start, BLOCKS * BLOCK, 100);
	EXPECT_TRUE(intact(start, BLOCKS * BLOCK, PAGE));
	EXPECT_GT(decisions(0, "compact", "pays"), 0);
	EXPECT_GT(vmstat("cbmm_compact_migrated"), migrated);
	EXPECT_EQ(stalls, vmstat("compact_stall"));
}

TEST_F(fragmented, fault_compacts_only_within_its_budget)
{
	long stalls;

	fragment_memory(3 * BLOCKS * BLOCK, PAGE);
	stalls = vmstat("compact_stall");
	set(CBMM "models/promote", "0");
	load("huge,any,,,1s");

	set_number(CBMM "fault_compact_us", 1);
	EXPECT_EQ(0, huge_bytes(sparse_blocks(BLOCKS), BLOCKS * BLOCK));
	EXPECT_EQ(stalls, vmstat("compact_stall"));

	set_number(CBMM "fault_compact_us", 500000);
	EXPECT_GT(huge_bytes(sparse_blocks(BLOCKS), BLOCKS * BLOCK), 0);
}

TEST_F(fragmented, fault_falls_back_to_a_smaller_size_that_pays)
{
	char *start;

	set_size_enabled(MEDIUM, "madvise");
	set_size_enabled(2 * MEDIUM, "madvise");
	fragment_memory(BLOCKS * BLOCK, 4 * MEDIUM);
	load("huge,any,,,1s\nhuge-%zuK,any,,,1ns\nhuge-%zuK,any,,,1ms",
	     2 * MEDIUM / KB, MEDIUM / KB);
	start = sparse_blocks(1);
	EXPECT_EQ(MEDIUM, folio_size(start));
}

TEST_HARNESS_MAIN
