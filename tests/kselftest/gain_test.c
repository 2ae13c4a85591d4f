// SPDX-License-Identifier: GPL-2.0
/* mm_gain and memory.stat agree with what happened to the pages. */
#include "fixture.h"

#define BLOCKS	16
#define LENGTH	(BLOCKS * BLOCK)
/* The program's own data, stack and heap */
#define SLACK	(BLOCK / 2)

CBMM_FIXTURE(gain)

static long gain(const char *key)
{
	struct record record;

	if (!find_records("/proc/self/mm_gain", "", &record))
		die("mm_gain is empty");
	return field(&record, key);
}

#define EXPECT_ABOUT(expected, seen, slack) do {	\
	long seen_ = (seen);				\
							\
	EXPECT_GE(seen_, (long)((expected) - (slack)));	\
	EXPECT_LE(seen_, (long)((expected) + (slack)));	\
} while (0)

TEST_F(gain, is_empty_without_a_profile)
{
	EXPECT_STREQ("", read_text("/proc/self/mm_gain"));
}

TEST_F(gain, counts_the_faults_that_steps_avoid)
{
	long faults, pages = LENGTH / PAGE;
	char *start;

	load_growing("");
	start = map_blocks(BLOCKS);
	faults = page_faults();
	touch(start, LENGTH, PAGE);
	faults = page_faults() - faults;
	ASSERT_LT(faults, pages / 2);
	EXPECT_ABOUT(pages - faults, gain("pages_ahead"), pages / 50);

	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_EQ(total_huge_bytes(), gain("huge"));
	EXPECT_ABOUT(BLOCKS, gain("stalls_avoided"), 1);
	EXPECT_GT(gain("background_us"), 0);
	EXPECT_ABOUT(0, gain("zeroes") + gain("reserved"), SLACK);
}

TEST_F(gain, sees_the_memory_that_huge_pages_add)
{
	load("huge,mmap,,,1s");
	ASSERT_EQ(LENGTH, huge_bytes(sparse_blocks(BLOCKS), LENGTH));
	EXPECT_ABOUT(LENGTH, gain("zeroes"), LENGTH / 8);
	EXPECT_ABOUT(LENGTH, gain("resident"), SLACK);
}

TEST_F(gain, tells_hot_memory_from_cold)
{
	char *start = base_page_blocks(BLOCKS);

	load(AUTO);
	for (int pass = 0; pass < 400; pass++) {
		read_pages(start, LENGTH / 4);
		usleep(20000);
	}
	ASSERT_EQ(LENGTH / 4, huge_bytes(start, LENGTH));
	EXPECT_EQ(LENGTH / 4, gain("hot_huge"));
	EXPECT_ABOUT(LENGTH / 4, gain("hot"), SLACK);
	EXPECT_GT(gain("walks_saved_us"), 0);
}

TEST_F(gain, fallback_row_is_no_match)
{
	char *start = base_page_blocks(BLOCKS);

	load("huge,addr,%p,%p,0\nhuge,any,,,1ns", start, start + BLOCK);
	EXPECT_EQ(BLOCK, gain("matched"));
	load("huge,any,,,1ns");
	EXPECT_ABOUT(LENGTH, gain("matched"), SLACK);
}

TEST_F(gain, cgroup_keeps_the_counts_of_those_that_have_exited)
{
	pid_t pid = fork();

	if (!pid) {
		join_cgroup("job");
		load("huge,mmap,,,1s");
		_exit(huge_bytes(dense_blocks(BLOCKS), LENGTH) != LENGTH);
	}
	ASSERT_EQ(0, finish(pid));
	EXPECT_TRUE(eventually(read_key(cgroup_path("job", "memory.stat"), "cbmm_pages_ahead") ==
			       LENGTH / PAGE - BLOCKS));
	EXPECT_EQ(0, read_key(cgroup_path("main", "memory.stat"), "cbmm_pages_ahead"));
}

ROLE(dropped)
{
	printf("%ld %d\n", gain("dropped"), gets_huge_page());
}

TEST_F(gain, tells_of_a_profile_that_an_exec_dropped)
{
	long before = vmstat("cbmm_profile_dropped");

	set(THP "enabled", "madvise");
	copy_self(SCRATCH "setuid", 04755);
	become_user(NOBODY);
	load("huge,any,,,1s");
	EXPECT_STREQ("0 1", run_role(SELF, "dropped"));
	EXPECT_STREQ("1 0", run_role(SCRATCH "setuid", "dropped"));
	EXPECT_EQ(before + 1, vmstat("cbmm_profile_dropped"));
}

TEST_HARNESS_MAIN
