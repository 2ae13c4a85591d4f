// SPDX-License-Identifier: GPL-2.0
/* Under "huge,any,,,auto", huge pages go to the blocks that are in use. */
#include "fixture.h"

#define BLOCKS		12
#define HALF		(BLOCKS * BLOCK)
/* Several passes fall into each window of sampling. */
#define PAUSE_US	20000
#define SWEEPS_MS	5000
/* More than can be made of what hugetlb does not take */
#define SINK_BLOCKS	80

CBMM_FIXTURE(learn)

struct use {
	const char *start;
	size_t length;
	size_t stride;
};

static long now_ms(void)
{
	return clock_ns(CLOCK_MONOTONIC) / 1000000;
}

static void go_through(const struct use *uses)
{
	for (; uses->start; uses++)
		for (size_t offset = 0; offset < uses->length; offset += uses->stride)
			read_pages(uses->start + offset, 1);
	usleep(PAUSE_US);
}

#define USES(...)	((const struct use []) { __VA_ARGS__, {} })
#define ALL_OF(half)	{ half, HALF, PAGE }

static void use_for(long ms, const struct use *uses)
{
	for (long end = now_ms() + ms; now_ms() < end;)
		go_through(uses);
}

/* Returns the huge share of the first of @uses, once that is 90% or the time is up. */
static int use_until_huge(long ms, const struct use *uses)
{
	long end = now_ms() + ms;

	while (now_ms() < end && huge_percent(uses->start, uses->length) < 90)
		use_for(200, uses);
	return huge_percent(uses->start, uses->length);
}

static int blocks_sampled(void)
{
	return find_records("/proc/self/mm_blocks", "", NULL);
}

TEST_F(learn, only_the_half_in_use_is_copied)
{
	char *used = base_page_blocks(2 * BLOCKS), *idle = used + HALF;
	unsigned long frames[BLOCKS];

	for (int i = 0; i < BLOCKS; i++)
		frames[i] = page_frame(idle + i * BLOCK);
	load(AUTO);
	EXPECT_GE(use_until_huge(10000, USES(ALL_OF(used))), 90);
	use_for(SWEEPS_MS, USES(ALL_OF(used)));

	for (int i = 0; i < BLOCKS; i++)
		EXPECT_EQ(frames[i], page_frame(idle + i * BLOCK));
	EXPECT_GE(decisions(0, "promote", "cold"), BLOCKS);

	EXPECT_GE(use_until_huge(10000, USES(ALL_OF(idle))), 90);
	/* Nothing was scarce, so the first half keeps what it has. */
	use_for(SWEEPS_MS, USES(ALL_OF(idle)));
	EXPECT_EQ(100, huge_percent(used, HALF));
	EXPECT_TRUE(intact(used, 2 * HALF, PAGE));
}

TEST_F(learn, row_with_a_time_is_not_sampled)
{
	char *fixed = base_page_blocks(2 * BLOCKS), *learned = fixed + HALF;

	load("huge,addr,%p,%p,1s\n" AUTO, fixed, learned);
	EXPECT_BECOMES_HUGE(fixed, HALF, 100);
	ASSERT_TRUE(eventually(blocks_sampled() >= BLOCKS));
	settle();
	EXPECT_EQ(0, huge_bytes(learned, HALF));
	EXPECT_EQ(0, find_records("/proc/self/mm_blocks", text("address=%p", fixed), NULL));
}

/* That costs no copy, so it need not be earned. */
TEST_F(learn, new_memory_grows_into_huge_pages_though_it_is_then_idle)
{
	char *start;

	load_growing("huge,any,,,auto");
	start = dense_blocks(BLOCKS);
	EXPECT_BECOMES_HUGE(start, HALF, 90);
}

/* Among equals the lower address would go first. */
TEST_F(learn, busiest_blocks_go_first)
{
	char *lukewarm = base_page_blocks(2 * BLOCKS), *hot = lukewarm + HALF;
	const struct use *uses = USES({ lukewarm, HALF, 2 * PAGE }, ALL_OF(hot));

	set(CBMM "promote_idle_percent", "1");
	load("huge,any,,,auto");
	for (long end = now_ms() + 10000; now_ms() < end && huge_bytes(lukewarm, 2 * HALF) < HALF / 2;)
		go_through(uses);
	EXPECT_GT(huge_bytes(hot, HALF), 0);
	EXPECT_EQ(0, huge_bytes(lukewarm, HALF));
	/* There a copy costs more than the others are worth. */
	if (!debugging_kernel())
		EXPECT_GE(use_until_huge(10000, uses), 90);
}

/* Full blocks of base pages, which lie among locked ones: their pageblocks cannot be emptied. */
static char *blocks_among_locked_pages(size_t blocks)
{
	size_t length = blocks * BLOCK;
	char *start = map_blocks(blocks), *holes = map(length), *locked = map(length / 8);

	if (mlock2(locked, length / 8, MLOCK_ONFAULT))
		die("mlock2: %m");
	leave_free(2 * length + length / 8 + 32 * MB);
	for (size_t offset = 0; offset < length; offset += PAGE) {
		*(size_t *)(start + offset) = ~offset;
		holes[offset] = 1;
		locked[offset / 8] = 1;
	}
	unmap(holes, length);
	return start;
}

/* Returns a half of base pages. Other memory has taken every huge page that can be made. */
static char *leave_no_block_to_make(void)
{
	size_t length = SINK_BLOCKS * BLOCK, taken;
	char *half, *sink;

	set(THP "enabled", "madvise");
	set(SYSCTL_VM "compact_unevictable_allowed", "0");
	half = blocks_among_locked_pages(BLOCKS + SINK_BLOCKS);
	sink = half + HALF;
	load("huge,addr,%p,%p,1s", sink, sink + length);
	do {
		taken = huge_bytes(sink, length);
		usleep(SWEEPS_MS * 1000);
	} while (huge_bytes(sink, length) > taken);
	if (taken == length)
		die("huge pages are not scarce");
	return half;
}

static char *huge_half(void)
{
	char *start = dense_blocks(BLOCKS);

	if (huge_bytes(start, HALF) != HALF)
		die("no huge pages to begin with");
	return start;
}

TEST_F(learn, scarce_pages_follow_a_change_of_phase)
{
	char *first, *second;

	if (debugging_kernel())
		SKIP(return, "here an exchange costs more than any block is worth");
	first = huge_half();
	second = leave_no_block_to_make();
	load("huge,addr,%p,%p,auto\nhuge,addr,%p,%p,auto\ndensity,any,,,auto", first, first + HALF,
	     second, second + HALF);
	/* While both are in use, there is nothing to gain by an exchange. */
	use_for(2 * SWEEPS_MS, USES(ALL_OF(first), ALL_OF(second)));
	ASSERT_EQ(100, huge_percent(first, HALF));
	ASSERT_LT(huge_percent(second, HALF), 25);

	EXPECT_GE(use_until_huge(30000, USES(ALL_OF(second))), 90);
	EXPECT_LE(huge_percent(first, HALF), 50);
	EXPECT_GE(use_until_huge(30000, USES(ALL_OF(first))), 90);
	EXPECT_TRUE(intact(first, HALF, PAGE));
	EXPECT_TRUE(intact(second, HALF, PAGE));
}

static long referenced_kib(void)
{
	return read_key("/proc/self/smaps_rollup", "Referenced:");
}

/* smaps asks as reclaim does. */
TEST_F(learn, sampling_neither_hides_nor_invents_a_use)
{
	long touched, cleared;

	base_page_blocks(BLOCKS);
	huge_half();
	set(CBMM "models/promote", "0");
	touched = referenced_kib();
	load(AUTO);
	ASSERT_TRUE(eventually(blocks_sampled() >= 2 * BLOCKS));
	usleep(SWEEPS_MS * 1000);
	EXPECT_GE(referenced_kib(), touched);

	write_text("/proc/self/clear_refs", "1");
	usleep(SWEEPS_MS * 1000);
	cleared = referenced_kib();
	EXPECT_LT(cleared * KB, BLOCK / 2);
}

TEST_F(learn, use_that_was_sampled_does_not_outlast_madv_free)
{
	char *start = base_page_blocks(BLOCKS);

	/* The fault itself may have marked them. */
	write_text("/proc/self/clear_refs", "1");
	set(CBMM "models/promote", "0");
	load(AUTO);
	use_for(SWEEPS_MS, USES(ALL_OF(start)));
	ASSERT_GE(blocks_sampled(), BLOCKS);
	advise(start, HALF, MADV_FREE);
	EXPECT_LT(referenced_kib() * KB, BLOCK);
}

TEST_F(learn, unmapped_blocks_are_forgotten)
{
	char *start = base_page_blocks(BLOCKS);

	load(AUTO);
	EXPECT_GE(use_until_huge(10000, USES(ALL_OF(start))), 90);
	unmap(start, HALF);
	EXPECT_EQ(0, find_records("/proc/self/mm_blocks", text("address=%p", start), NULL));
}

TEST_F(learn, stops_in_mode_off_and_goes_on_afterwards)
{
	char *start = base_page_blocks(BLOCKS);
	long before;

	load(AUTO);
	ASSERT_TRUE(eventually(blocks_sampled() >= BLOCKS));
	set(CBMM "mode", "off");
	settle();
	before = vmstat("cbmm_background_us");
	use_for(SWEEPS_MS, USES(ALL_OF(start)));
	EXPECT_EQ(before, vmstat("cbmm_background_us"));
	EXPECT_EQ(0, huge_bytes(start, HALF));

	set(CBMM "mode", "on");
	EXPECT_GE(use_until_huge(10000, USES(ALL_OF(start))), 90);
}

TEST_HARNESS_MAIN
