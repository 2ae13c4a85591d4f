// SPDX-License-Identifier: GPL-2.0
/* Which page faults get a huge page, and what overrides a profile. */
#include "fixture.h"

#define RUNS 20

CBMM_FIXTURE_ALWAYS_AND_MADVISE(fault);

/* With 2 MiB blocks: huge,mmap:256M,64M,128M,BENEFIT */
static void load_second_quarter(const char *benefit)
{
	load("huge,mmap:%zu,%zu,%zu,%s", 128 * BLOCK, 32 * BLOCK, 64 * BLOCK, benefit);
}

ROLE(touch_quarters)
{
	char *start = sparse_blocks(128);

	printf("address=%p inside=%zu all=%zu", start, huge_bytes(start + 32 * BLOCK, 32 * BLOCK),
	       total_huge_bytes());
}

TEST_F(fault, row_gives_exactly_its_range_under_aslr)
{
	long previous = 0;
	int moves = 0;

	set(THP "enabled", variant->enabled);
	set("/proc/sys/kernel/randomize_va_space", "2");
	load_second_quarter("10ms");
	for (int run = 0; run < RUNS; run++) {
		struct record result;

		strcpy(result.line, run_role(SELF, "touch_quarters"));
		EXPECT_EQ(32 * BLOCK, field(&result, "inside"));
		EXPECT_EQ(32 * BLOCK, field(&result, "all"));
		moves += field(&result, "address") != previous;
		previous = field(&result, "address");
	}
	EXPECT_GT(moves, RUNS / 2);
}

TEST_F(fault, small_benefit_gives_none_and_says_why)
{
	struct record record;
	char *start;

	set(THP "enabled", variant->enabled);
	load_second_quarter("1us");
	start = sparse_blocks(128);
	/* Full blocks, so that nothing but the cost stands against a collapse */
	touch(start + 32 * BLOCK, 4 * BLOCK, PAGE);
	EXPECT_EQ(0, huge_bytes(start, 128 * BLOCK));

	ASSERT_GE(find_records(DEBUGFS "decisions",
			       text("pid=%d address=%p point=fault verdict=decline reason=cost",
				    getpid(), start + 63 * BLOCK), &record), 1);
	EXPECT_EQ(1, field(&record, "row"));
	EXPECT_EQ(1000, field(&record, "benefit"));
	EXPECT_GE(field(&record, "cost"), 1000);

	settle();
	run_khugepaged();
	EXPECT_EQ(0, huge_bytes(start, 128 * BLOCK));
	EXPECT_GT(decisions(0, "khugepaged", "cost"), 0);
}

TEST_F(fault, advice_adds_no_benefit)
{
	char *start;

	set(THP "enabled", variant->enabled);
	load("huge,mmap,0,%zu,10ms", BLOCK);
	start = map_blocks(3);
	advise(start, 3 * BLOCK, MADV_HUGEPAGE);
	touch(start, 3 * BLOCK, PAGE);
	run_khugepaged();
	EXPECT_STREQ("H..", block_map(start, 3));
}

TEST_F(fault, profile_without_huge_rows_does_not_govern)
{
	set(THP "enabled", variant->enabled);
	load(COLLAPSE_ONLY "eager,heap,,,1%%");
	EXPECT_EQ(!strcmp(variant->enabled, "always"), gets_huge_page());
}

TEST_F(fault, declined_read_takes_no_memory)
{
	char *start;

	set(THP "enabled", variant->enabled);
	load("huge,any,,,0");
	start = map_blocks(2);
	read_pages(start, 2 * BLOCK);
	EXPECT_EQ(0, resident_bytes(start, 2 * BLOCK));
	touch(start, 2 * BLOCK, BLOCK);
	EXPECT_EQ(2 * PAGE, resident_bytes(start, 2 * BLOCK));
}

ROLE(read_a_block)
{
	char *start = map_blocks(1);
	long faults = page_faults();

	read_pages(start, BLOCK);
	printf(page_faults() - faults < 10 ? "few" : "many");
}

TEST_F(fault, zero_page_is_there_when_an_exe_row_comes_to_apply)
{
	if (BLOCK > 2 * MB)
		SKIP(return, "a huge zero page of this size is not worth holding");
	set(THP "enabled", variant->enabled);
	copy_self("/tmp/reader", 0755);
	load(COLLAPSE_ONLY "huge,any,,,1s\nexe,,,,/tmp/reader");
	EXPECT_STREQ("few", run_role("/tmp/reader", "read_a_block"));
	unlink("/tmp/reader");
}

TEST_F(fault, block_that_waits_for_collapse_is_read_in_one_fault)
{
	char *start = map_blocks(2);
	long faults;

	if (BLOCK > 2 * MB)
		SKIP(return, "a huge zero page of this size is not worth holding");
	set(THP "enabled", variant->enabled);
	load(COLLAPSE_ONLY "huge,any,,,1s");
	faults = page_faults();
	read_pages(start, 2 * BLOCK);
	EXPECT_LT(page_faults() - faults, 10);
	EXPECT_EQ(0, resident_bytes(start, 2 * BLOCK));

	touch(start, BLOCK + PAGE, PAGE);
	EXPECT_BECOMES_HUGE(start, BLOCK, 100);
	EXPECT_TRUE(intact(start, BLOCK + PAGE, PAGE));
	EXPECT_EQ(PAGE, resident_bytes(start + BLOCK, BLOCK));
}

TEST_F(fault, read_only_mapping_takes_no_memory)
{
	char *start;

	set(THP "enabled", variant->enabled);
	load(CARELESS);
	start = map_with(NULL, 2 * BLOCK, PROT_READ, 0);
	read_pages(start, 2 * BLOCK);
	settle();
	EXPECT_EQ(0, resident_bytes(start, 2 * BLOCK));
}

CBMM_FIXTURE(price)

TEST_F(price, block_is_worth_the_mean_of_its_pages)
{
	struct record record;

	load("huge,mmap,0,%zu,40ms\nhuge,mmap,%zu,%zu,8ms", BLOCK / 4, BLOCK / 4, BLOCK / 2);
	EXPECT_STREQ("H.", touch_blocks(map_blocks(2), 2));
	ASSERT_EQ(1, find_records(proc_path(0, "mm_decisions"), "row=1 point=fault", &record));
	EXPECT_EQ(12000000, field(&record, "benefit"));
}

TEST_F(price, stall_row_bounds_the_wait_in_its_region)
{
	set(CBMM "models/prezero", "0");
	set(CBMM "models/promote", "0");
	load(CARELESS "stall,mmap,0,%zu,1us\nstall,mmap,%zu,%zu,0\nstall,mmap,%zu,%zu,1s",
	     BLOCK, BLOCK, 2 * BLOCK, 2 * BLOCK, 3 * BLOCK);
	EXPECT_STREQ("..HH", touch_blocks(map_blocks(4), 4));
	EXPECT_EQ(2, decisions(0, "fault", "stall"));
}

TEST_F(price, huge_page_needs_headroom_in_the_cgroup)
{
	join_cgroup("small");
	write_text(CGROUPS "small/memory.max", text("%zu", BLOCK * 3 / 2));
	load(CARELESS);
	EXPECT_STREQ(".", touch_blocks(map_blocks(1), 1));
	EXPECT_EQ(1, decisions(0, "fault", "memory"));
	write_text(CGROUPS "small/memory.max", text("%zu", 8 * BLOCK));
	EXPECT_STREQ("H", touch_blocks(map_blocks(1), 1));
}

TEST_F(price, headroom_heeds_the_parent_cgroup)
{
	load(CARELESS);
	write_text(CGROUPS "memory.max",
		   text("%zu", read_number(CGROUPS "memory.current") + BLOCK * 5 / 4));
	EXPECT_STREQ(".", touch_blocks(map_blocks(1), 1));
}

CBMM_FIXTURE(request)

TEST_F(request, collapse_needs_no_benefit)
{
	char *start;

	load("huge,any,,,0");
	start = map_blocks(2);
	ASSERT_STREQ("..", touch_blocks(start, 2));
	advise(start, BLOCK, MADV_COLLAPSE);
	EXPECT_STREQ("H.", block_map(start, 2));
	EXPECT_TRUE(intact(start, 2 * BLOCK, BLOCK));
}

TEST_F(request, populate_and_mlock_need_no_benefit)
{
	char *populated, *locked;

	load("huge,any,,,0\neager,any,,,0%%");
	populated = map_with(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_POPULATE);
	locked = map_blocks(1);
	ASSERT_EQ(0, mlock(locked, BLOCK));
	EXPECT_EQ(BLOCK, resident_bytes(populated, BLOCK));
	EXPECT_EQ(BLOCK, resident_bytes(locked, BLOCK));
}

FIXTURE_VARIANT(veto) {
	void (*forbid)(char *start, size_t length);
};

CBMM_FIXTURE(veto)

static void forbid_by_advice(char *start, size_t length)
{
	advise(start, length, MADV_NOHUGEPAGE);
}

static void forbid_by_prctl(char *start, size_t length)
{
	if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		die("prctl: %m");
}

static void forbid_by_sysfs(char *start, size_t length)
{
	set_size_enabled(MEDIUM, "inherit");
	set(THP "enabled", "never");
}

static void forbid_by_size(char *start, size_t length)
{
	set_size_enabled(MEDIUM, "never");
	set_size_enabled(BLOCK, "never");
}

FIXTURE_VARIANT_ADD(veto, madv_nohugepage) { forbid_by_advice };
FIXTURE_VARIANT_ADD(veto, prctl) { forbid_by_prctl };
FIXTURE_VARIANT_ADD(veto, sysfs_never) { forbid_by_sysfs };
FIXTURE_VARIANT_ADD(veto, size_never) { forbid_by_size };

TEST_F(veto, wins_at_fault_and_later)
{
	char *start;

	set_size_enabled(MEDIUM, "madvise");
	load("huge,any,,,1s\nhuge-%zuK,any,,,1ms", MEDIUM / KB);
	ASSERT_TRUE(gets_huge_page());
	start = map_blocks(2);
	variant->forbid(start, 2 * BLOCK);
	touch(start, 2 * BLOCK, PAGE);
	settle();
	EXPECT_EQ(2 * BLOCK, bytes_in_folios(start, 2 * BLOCK, PAGE));
}

TEST_F(veto, wins_over_a_queued_promotion)
{
	char *start;

	load(CARELESS COLLAPSE_ONLY);
	start = dense_blocks(2);
	variant->forbid(start, 2 * BLOCK);
	settle();
	EXPECT_STREQ("..", block_map(start, 2));
}

TEST_HARNESS_MAIN
