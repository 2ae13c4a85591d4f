// SPDX-License-Identifier: GPL-2.0
/* huge-SIZE rows: the choice among page sizes. */
#include "fixture.h"

/* The smallest large folio that anonymous memory can have */
#define SMALLEST (4 * PAGE)

CBMM_FIXTURE(size)

static void offer_all_sizes(void)
{
	for (size_t size = SMALLEST; size < BLOCK; size *= 2)
		set_size_enabled(size, "madvise");
}

static size_t size_at_first_fault(void)
{
	return folio_size(sparse_blocks(1));
}

static long zero_ns(size_t size)
{
	return read_number(text(CBMM "node0/hugepages-%zukB/zero_ns", size / KB));
}

TEST_F(size, every_size)
{
	offer_all_sizes();
	for (size_t size = SMALLEST; size <= BLOCK; size *= 2) {
		char *start;

		load("huge-%zuK,mmap,%zu,%zu,10ms", size / KB, size, 2 * size);
		start = map_blocks(3);
		touch(start, 3 * size, size);
		EXPECT_EQ(PAGE, folio_size(start));
		EXPECT_EQ(size, folio_size(start + size));
		EXPECT_EQ(PAGE, folio_size(start + 2 * size));
		EXPECT_EQ(size + 2 * PAGE, resident_bytes(start, 3 * BLOCK));
		EXPECT_TRUE(intact(start, 3 * size, size));
	}
}

TEST_F(size, missing_size_is_refused)
{
	EXPECT_EQ(-EINVAL, try_load(0, text("huge-%zuK,any,,,1ms", 2 * PAGE / KB)));
	EXPECT_EQ(-EINVAL, try_load(0, text("huge-%zuK,any,,,1ms", 12 * PAGE / KB)));
	EXPECT_EQ(-EINVAL, try_load(0, text("huge-%zuK,any,,,1ms", 2 * BLOCK / KB)));
}

TEST_F(size, governed_process_gets_no_size_without_a_row)
{
	set_size_enabled(MEDIUM, "always");
	load("huge,any,,,0");
	EXPECT_EQ(PAGE, size_at_first_fault());
	load("huge-%zuK,any,,,1ns", MEDIUM / KB);
	EXPECT_EQ(PAGE, size_at_first_fault());
}

TEST_F(size, best_net_benefit_per_byte_wins)
{
	const char *rows = "huge-%zuK,any,,,%zuus\nhuge-%zuK,any,,,%zuus\nhuge,any,,,%zuus";
	const size_t sizes[] = { SMALLEST, MEDIUM, BLOCK };

	offer_all_sizes();
	/* Every size pays, and the largest has the greatest benefit in all. */
	for (int best = 0; best < ARRAY_SIZE(sizes); best++) {
		size_t us[ARRAY_SIZE(sizes)];

		for (int i = 0; i < ARRAY_SIZE(sizes); i++)
			us[i] = sizes[i] / KB * (i == best ? 30 : 10);
		load(rows, SMALLEST / KB, us[0], MEDIUM / KB, us[1], us[2]);
		EXPECT_EQ(sizes[best], size_at_first_fault());
	}
}

TEST_F(size, next_size_where_the_best_does_not_fit)
{
	char *start;

	offer_all_sizes();
	load("huge,any,,,1s\nhuge-%zuK,any,,,1ms", MEDIUM / KB);
	start = overlay(reserve_blocks(1), BLOCK / 2);
	touch(start, PAGE, PAGE);
	EXPECT_EQ(MEDIUM, folio_size(start));
}

TEST_F(size, read_takes_no_memory_where_no_large_page_fits)
{
	size_t written;
	char *start;

	set(THP "enabled", "madvise");
	offer_all_sizes();
	start = map_blocks(1);
	touch(start, BLOCK, MEDIUM);
	written = resident_bytes(start, BLOCK);
	ASSERT_EQ(BLOCK / MEDIUM * PAGE, written);
	load("huge-%zuK,any,,,1ms", MEDIUM / KB);
	read_pages(start, BLOCK);
	EXPECT_EQ(written, resident_bytes(start, BLOCK));
}

TEST_F(size, block_of_smaller_pages_is_promoted)
{
	char *start;

	offer_all_sizes();
	set(CBMM "models/prezero", "0");
	load("huge,any,,,1s\nhuge-%zuK,any,,,1ms\nstall,,,,%ld", MEDIUM / KB, zero_ns(BLOCK) / 2);
	start = map_blocks(2);
	touch(start, BLOCK / 2, PAGE);
	EXPECT_EQ(BLOCK / 2, bytes_in_folios(start, BLOCK, MEDIUM));
	touch(start, 2 * BLOCK, PAGE);
	EXPECT_BECOMES_HUGE(start, 2 * BLOCK, 100);
	EXPECT_TRUE(intact(start, 2 * BLOCK, PAGE));
}

TEST_F(size, costs_are_learned_for_each_size)
{
	const size_t size = 2 * MEDIUM;
	long before = zero_ns(size), other = zero_ns(2 * size);

	offer_all_sizes();
	load("huge-%zuK,any,,,10ms", size / KB);
	EXPECT_EQ(4 * BLOCK, bytes_in_folios(dense_blocks(4), 4 * BLOCK, size));
	EXPECT_NE(before, zero_ns(size));
	EXPECT_EQ(other, zero_ns(2 * size));
}

#define WORKLOAD_BLOCKS	64
#define FULL_EVERY	8

struct footprint {
	size_t huge, resident, touched, touched_in_large;
};

/* Uses an eighth of the blocks fully, and the rest only in their first MEDIUM. */
static struct footprint run_mixed_workload(void)
{
	const size_t length = WORKLOAD_BLOCKS * BLOCK;
	char *start = map_blocks(WORKLOAD_BLOCKS);
	struct footprint footprint = {};

	for (int i = 0; i < WORKLOAD_BLOCKS; i++) {
		size_t used = i % FULL_EVERY ? MEDIUM : BLOCK;
		char *block = start + i * BLOCK;

		touch(block, used, PAGE);
		footprint.touched += used;
		if (folio_size(block) >= used)
			footprint.touched_in_large += used;
	}
	settle();
	footprint.huge = huge_bytes(start, length);
	footprint.resident = resident_bytes(start, length);
	unmap(start, length);
	return footprint;
}

TEST_F(size, mixed_workload_gets_large_pages_without_bloat)
{
	struct footprint always, never, profiled;
	char rows[1024] = "";

	always = run_mixed_workload();
	set(THP "enabled", "never");
	never = run_mixed_workload();

	set(THP "enabled", "always");
	set_size_enabled(MEDIUM, "madvise");
	for (int i = 0; i < WORKLOAD_BLOCKS; i += FULL_EVERY)
		strcat(rows, text("huge,mmap,%zu,%zu,40ms\n", i * BLOCK, (i + 1) * BLOCK));
	load("%shuge-%zuK,mmap,,,500us", rows, MEDIUM / KB);
	profiled = run_mixed_workload();

	EXPECT_EQ(profiled.touched, profiled.touched_in_large);
	EXPECT_EQ(WORKLOAD_BLOCKS * BLOCK, always.huge);
	EXPECT_EQ(always.huge / FULL_EVERY, profiled.huge);
	EXPECT_LE(profiled.resident, never.resident * 105 / 100);
}

TEST_HARNESS_MAIN
