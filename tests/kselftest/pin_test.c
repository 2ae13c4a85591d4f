// SPDX-License-Identifier: GPL-2.0
/* A long-term pin is the last chance for a huge page, and the last to give one back. */
#include "fixture.h"

#define BLOCKS	4
#define LENGTH	(BLOCKS * BLOCK)
/* For page tables, the test's own pages, and what each CPU charges in advance */
#define SLACK	(BLOCK / 2)

FIXTURE_VARIANT(pin) { int how; };
CBMM_FIXTURE(pin)
FIXTURE_VARIANT_ADD(pin, fast) { 0 };
FIXTURE_VARIANT_ADD(pin, locked) { PIN_LOCKED };

/* A virtual machine's memory, or a buffer for RDMA, is pinned before it is touched. */
TEST_F(pin, untouched_memory_gets_huge_pages)
{
	const size_t blocks = 32, length = blocks * BLOCK;
	char *start;

	/* So that the kernel knows a huge fault to be a stall */
	unmap(large_pages(length / 2, BLOCK, BLOCK), length / 2);
	load_latency("");
	start = map_blocks(blocks);
	pin(start, length, variant->how);
	EXPECT_GE(huge_percent(start, length), 95);
	EXPECT_TRUE(all_zero(start + length - BLOCK, BLOCK));
}

static void expect_only_whole_blocks_huge(struct __test_metadata *_metadata, int how)
{
	char *start;

	join_cgroup("job");
	start = map_blocks(BLOCKS);
	/* Time for the pool to fill */
	settle();
	pin(start + BLOCK / 2, LENGTH - BLOCK, how);
	EXPECT_STREQ(".HH.", block_map(start, BLOCKS));
	EXPECT_EQ(LENGTH - BLOCK, resident_bytes(start, LENGTH));
	EXPECT_LE(charge("job"), LENGTH - BLOCK + SLACK);
}

TEST_F(pin, only_whole_blocks_with_a_pool)
{
	load_latency("");
	expect_only_whole_blocks_huge(_metadata, variant->how);
}

TEST_F(pin, only_whole_blocks_with_no_wait_allowed)
{
	load_latency(COLLAPSE_ONLY);
	expect_only_whole_blocks_huge(_metadata, variant->how);
}

TEST_F(pin, only_whole_blocks_with_any_wait_allowed)
{
	load("huge,any,,,1s");
	expect_only_whole_blocks_huge(_metadata, variant->how);
}

/* It must get pages of its own, or it would miss the process's later writes. */
TEST_F(pin, read_only_takes_no_more_than_it_covers)
{
	load_latency("");
	expect_only_whole_blocks_huge(_metadata, variant->how | PIN_READ_ONLY);
}

TEST_F(pin, heeds_rows_and_advice)
{
	char *start = map_blocks(3);

	advise(start + BLOCK, BLOCK, MADV_NOHUGEPAGE);
	load_latency(text("huge,addr,%p,%p,0", start, start + BLOCK));
	pin(start, 3 * BLOCK, variant->how);
	EXPECT_STREQ("..H", block_map(start, 3));
}

TEST_F(pin, splits_an_underused_page_that_it_covers_in_part)
{
	const size_t used = 2 * BLOCK / MEDIUM * PAGE;
	char *start;

	join_cgroup("job");
	start = large_pages(3 * BLOCK, BLOCK, MEDIUM);
	load_latency("");
	pin(start + BLOCK - PAGE, BLOCK + 2 * PAGE, variant->how);
	EXPECT_STREQ(".H.", block_map(start, 3));
	EXPECT_EQ(PAGE, folio_size(start + BLOCK - PAGE));
	EXPECT_EQ(PAGE, folio_size(start + 2 * BLOCK));
	EXPECT_LE(charge("job"), BLOCK + used + SLACK);
	EXPECT_TRUE(intact(start, 3 * BLOCK, MEDIUM));
}

TEST_F(pin, keeps_a_used_page_that_it_covers_in_part)
{
	char *start = large_pages(2 * BLOCK, BLOCK, PAGE);

	/* Zeroes inside the pin could not be given back anyway. */
	memset(start + BLOCK, 0, BLOCK / 2);
	load_latency("");
	pin(start + BLOCK / 2, BLOCK, variant->how);
	EXPECT_STREQ("HH", block_map(start, 2));
}

TEST_F(pin, without_a_profile_is_as_on_stock)
{
	char *start;

	fill_pool(0, 1);
	start = map_blocks(2);
	touch(start, PAGE, PAGE);
	pin(start + BLOCK / 2, BLOCK, variant->how);
	EXPECT_STREQ("HH", block_map(start, 2));
}

CBMM_FIXTURE(fast_pin)

/* Promotion has not come yet, and afterwards the pages cannot be replaced. */
TEST_F(fast_pin, collapses_the_blocks_that_were_just_filled)
{
	char *start;

	load_latency(COLLAPSE_ONLY);
	start = dense_blocks(BLOCKS);
	ASSERT_STREQ("....", block_map(start, BLOCKS));
	pin(start + PAGE, LENGTH - 2 * PAGE, 0);
	EXPECT_STREQ(".HH.", block_map(start, BLOCKS));
	EXPECT_EQ(2, decisions(0, "pin", "pays"));
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

TEST_HARNESS_MAIN
