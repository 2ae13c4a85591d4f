// SPDX-License-Identifier: GPL-2.0
/* What was swapped out stays out, and what was never used takes no swap. */
#include "fixture.h"

#define BLOCKS	4
#define LENGTH	(BLOCKS * BLOCK)
/* Of each block */
#define COLD	(4 * PAGE)

#define NEEDS_SWAP() do {						\
	if (!getenv("CBMM_SWAP_DISK"))					\
		SKIP(return, "needs CBMM_SWAP_DISK");			\
} while (0)

static long swap_charge(void)
{
	return read_number(CGROUPS "job/memory.swap.current");
}

CBMM_FIXTURE_BOTH_COLLAPSERS(swapped);

TEST_F_TIMEOUT(swapped, pages_stay_out_until_the_process_wants_them, NO_TIMEOUT)
{
	char *start;

	NEEDS_SWAP();
	use_swap();
	join_cgroup("job");
	start = base_page_blocks(BLOCKS);
	load_latency("");
	let_collapse(variant->point);
	ASSERT_STREQ("HHHH", block_map(start, BLOCKS));
	/* Or the blocks would be held back merely because their collapse was undone. */
	sleep(2 * LASTING_SECONDS);

	for (int i = 0; i < BLOCKS; i++) {
		advise(start + i * BLOCK, COLD, MADV_PAGEOUT);
		read_pages(start + i * BLOCK + COLD, BLOCK - COLD);
	}
	ASSERT_EQ(BLOCKS * COLD, swapped_bytes(start, LENGTH));
	/* A fault elsewhere has the process surveyed. */
	dense_base_pages(PAGE);
	let_collapse(variant->point);
	EXPECT_EQ(BLOCKS * COLD, swapped_bytes(start, LENGTH));
	EXPECT_EQ(BLOCKS * COLD, swap_charge());
	EXPECT_GT(decisions(0, variant->point, "swapped"), 0);

	/* All of one block's by reading, all of one's by writing, and all but one of a third's */
	read_pages(start + BLOCK, COLD);
	for (size_t offset = 0; offset < COLD; offset += PAGE)
		start[2 * BLOCK + offset + PAGE / 2] = 1;
	read_pages(start + 3 * BLOCK, COLD - PAGE);
	eventually((let_collapse(variant->point), huge_percent(start, LENGTH) >= 50));
	EXPECT_STREQ(".HH.", block_map(start, BLOCKS));
	EXPECT_EQ(COLD + PAGE, swapped_bytes(start, LENGTH));
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

FIXTURE_VARIANT(never_used) { bool advised; };
CBMM_FIXTURE(never_used)
FIXTURE_VARIANT_ADD(never_used, pageout) { true };
FIXTURE_VARIANT_ADD(never_used, reclaim) { false };

TEST_F_TIMEOUT(never_used, pages_take_no_swap, NO_TIMEOUT)
{
	const size_t used = LENGTH / MEDIUM * PAGE;
	char *start;

	NEEDS_SWAP();
	/* For a disk that spins, the kernel splits every huge page anyway. */
	set(text("/sys/class/block/%s/queue/rotational", basename(getenv("CBMM_SWAP_DISK"))), "0");
	use_swap();
	join_cgroup("job");
	start = large_pages(LENGTH, BLOCK, MEDIUM);
	/* So that it is not give-back that splits them */
	load_latency("bloat,,,,100%");
	set(CBMM "models/promote", "0");

	if (variant->advised)
		advise(start, LENGTH, MADV_PAGEOUT);
	else
		eventually((reclaim("job", LENGTH), !resident_bytes(start, LENGTH)));
	EXPECT_EQ(0, resident_bytes(start, LENGTH));
	EXPECT_EQ(used, swapped_bytes(start, LENGTH));
	EXPECT_LE(swap_charge(), 2 * used);
	EXPECT_TRUE(intact(start, LENGTH, MEDIUM));
}

TEST_F_TIMEOUT(never_used, eager_pages_take_no_swap, NO_TIMEOUT)
{
	const size_t length = BLOCK, used = length / MEDIUM * PAGE;
	char *start;

	NEEDS_SWAP();
	use_swap();
	join_cgroup("job");
	load("huge,any,,,0\n" ALL_EAGER);
	start = map(length);
	touch(start, length, MEDIUM);
	ASSERT_EQ(length, resident_bytes(start, length));

	if (variant->advised)
		advise(start, length, MADV_PAGEOUT);
	else
		eventually((reclaim("job", length), !resident_bytes(start, length)));
	EXPECT_EQ(used, swapped_bytes(start, length));
	EXPECT_TRUE(intact(start, length, MEDIUM));
}

CBMM_FIXTURE(swap_cache)

/* It comes back whole and in order, but the cache's references rule out a remap. */
TEST_F_TIMEOUT(swap_cache, huge_page_that_is_read_back_is_promoted, NO_TIMEOUT)
{
	char *block;

	NEEDS_SWAP();
	/* Only solid-state swap takes a huge page whole. */
	set(text("/sys/block%s/queue/rotational", strrchr(getenv("CBMM_SWAP_DISK"), '/')), "0");
	use_swap();
	block = large_pages(BLOCK, BLOCK, PAGE);
	load_latency_without_density("");
	advise(block, BLOCK, MADV_PAGEOUT);
	ASSERT_EQ(BLOCK, swapped_bytes(block, BLOCK));
	read_pages(block, BLOCK);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(intact(block, BLOCK, PAGE));
}

TEST_HARNESS_MAIN
