// SPDX-License-Identifier: GPL-2.0
/* Collapsing blocks after the fault: by promotion, and by khugepaged. */
#include "fixture.h"

CBMM_FIXTURE_ALWAYS_AND_MADVISE(collapse);

TEST_F(collapse, refused_block_is_promoted_with_its_data)
{
	long promoted = vmstat("cbmm_promoted");
	char *start;

	set(THP "enabled", variant->enabled);
	load("huge,mmap,%zu,%zu,10ms\n" COLLAPSE_ONLY, BLOCK, 3 * BLOCK);
	start = dense_blocks(4);
	EXPECT_EQ(2, decisions(0, "fault", "stall"));
	EXPECT_BECOMES_HUGE(start + BLOCK, 2 * BLOCK, 100);
	settle();
	EXPECT_STREQ(".HH.", block_map(start, 4));
	EXPECT_TRUE(intact(start, 4 * BLOCK, PAGE));
	EXPECT_EQ(promoted + 2, vmstat("cbmm_promoted"));
	EXPECT_EQ(0, read_number(CBMM "promote_queue"));
}

TEST_F(collapse, khugepaged_asks_the_estimator)
{
	char *start;

	set(THP "enabled", variant->enabled);
	set(CBMM "models/promote", "0");
	load("huge,mmap,0,%zu,10ms\nhuge,mmap,%zu,%zu,1us\n" COLLAPSE_ONLY,
	     2 * BLOCK, 2 * BLOCK, 3 * BLOCK);
	start = dense_blocks(4);
	advise(start, BLOCK / 2, MADV_DONTNEED);
	settle();
	ASSERT_STREQ("....", block_map(start, 4));

	/* Half empty, profitable, too costly, without a row */
	run_khugepaged();
	EXPECT_STREQ(".H..", block_map(start, 4));
	EXPECT_EQ(1, decisions(0, "khugepaged", "pays"));
	EXPECT_GT(decisions(0, "khugepaged", "bloat"), 0);
	EXPECT_GT(decisions(0, "khugepaged", "cost"), 0);
}

CBMM_FIXTURE(promote)

static void touch_percent(char *block, int percent)
{
	touch(block, BLOCK * percent / 100, PAGE);
}

TEST_F(promote, bloat_bounds_the_untouched_share)
{
	char *start;

	load(CARELESS COLLAPSE_ONLY "bloat,mmap,%zu,%zu,50%%\nbloat,mmap,%zu,,0%%",
	     2 * BLOCK, 4 * BLOCK, 4 * BLOCK);
	start = map_blocks(6);
	touch_percent(start, 88);
	touch_percent(start + BLOCK, 92);
	touch_percent(start + 2 * BLOCK, 48);
	touch_percent(start + 3 * BLOCK, 52);
	touch(start + 4 * BLOCK, BLOCK - PAGE, PAGE);
	touch_percent(start + 5 * BLOCK, 100);
	EXPECT_BECOMES_HUGE(start, 6 * BLOCK, 50);
	settle();
	run_khugepaged();
	EXPECT_STREQ(".H.H.H", block_map(start, 6));
}

TEST_F(promote, block_that_fills_much_later)
{
	char *start;

	load(CARELESS COLLAPSE_ONLY);
	start = sparse_blocks(2);
	for (int i = 0; i < 10; i++)
		settle();
	ASSERT_STREQ("..", block_map(start, 2));
	touch(start, 2 * BLOCK, PAGE);
	EXPECT_BECOMES_HUGE(start, 2 * BLOCK, 100);
}

TEST_F(promote, block_that_was_split)
{
	char *start;

	load(CARELESS);
	start = dense_blocks(1);
	settle();
	advise(start, PAGE, MADV_DONTNEED);
	ASSERT_STREQ(".", block_map(start, 1));
	touch(start, PAGE, PAGE);
	EXPECT_BECOMES_HUGE(start, BLOCK, 100);
	EXPECT_TRUE(intact(start, BLOCK, PAGE));
}

TEST_F(promote, process_that_never_stops_faulting)
{
	char *start, *scratch;
	int rounds = 0;

	load(CARELESS COLLAPSE_ONLY);
	start = dense_blocks(1);
	scratch = map(PAGE);
	while (!huge_bytes(start, BLOCK) && rounds++ < DEADLINE_SECONDS * 50) {
		touch(scratch, PAGE, PAGE);
		advise(scratch, PAGE, MADV_DONTNEED);
		usleep(20000);
	}
	EXPECT_STREQ("H", block_map(start, 1));
}

/* Gives the @key of each promotion of this test, in order, and their number. */
static int read_promotions(const char *key, long *values, int most)
{
	FILE *file = open_records(DEBUGFS "decisions");
	struct record record;
	int count = 0;

	/* The test's processes are younger than those of any earlier test. */
	while (count < most && next_record(file, "point=promote verdict=grant", &record)) {
		if (field(&record, "pid") >= getpid())
			values[count++] = field(&record, key);
	}
	fclose(file);
	return count;
}

/* Starts a process that has filled @blocks with base pages, and has no profile yet. */
static pid_t start_filled(uid_t uid, char *start, size_t blocks)
{
	pid_t pid = fork_until_held();

	if (!pid) {
		become_user(uid);
		touch(start, blocks * BLOCK, PAGE);
		hold();
		_exit(0);
	}
	return pid;
}

TEST_F(promote, best_block_first)
{
	static const int benefits_ms[] = { 20, 160, 10, 80, 320, 40 };
	const int blocks = ARRAY_SIZE(benefits_ms);
	char rows[512] = "", *start;
	long order[blocks];

	set(THP "enabled", "madvise");
	start = dense_blocks(blocks);
	for (int i = 0; i < blocks; i++)
		strcat(rows, text("huge,addr,%p,%p,%dms\n", start + i * BLOCK,
				  start + (i + 1) * BLOCK, benefits_ms[i]));
	load_into(0, rows);
	EXPECT_BECOMES_HUGE(start, blocks * BLOCK, 100);

	ASSERT_EQ(blocks, read_promotions("benefit", order, blocks));
	for (int i = 1; i < blocks; i++)
		EXPECT_GT(order[i - 1], order[i]);
}

#define CONTEST_BLOCKS 8

/*
 * Two processes wait for promotion, the first with the lesser benefit. Returns
 * how many blocks it got among the first half of all promotions.
 */
static int lesser_share(struct __test_metadata *_metadata, uid_t lesser_user, uid_t greater_user)
{
	const size_t length = CONTEST_BLOCKS * BLOCK;
	char *start = map_blocks(CONTEST_BLOCKS);
	long order[CONTEST_BLOCKS];
	pid_t lesser, greater;
	int share = 0;

	set(THP "enabled", "madvise");
	/* So slow that both are queued before much is done */
	set_number(CBMM "promote_idle_percent", 1);
	lesser = start_filled(lesser_user, start, CONTEST_BLOCKS);
	greater = start_filled(greater_user, start, CONTEST_BLOCKS);
	load_into(lesser, "huge,any,,,20ms");
	load_into(greater, "huge,any,,,1s");
	EXPECT_TRUE(eventually(huge_bytes_of(lesser, start, length) == length &&
			       huge_bytes_of(greater, start, length) == length));

	ASSERT_EQ(CONTEST_BLOCKS, read_promotions("pid", order, CONTEST_BLOCKS));
	for (int i = 0; i < CONTEST_BLOCKS; i++)
		share += order[i] == lesser;
	return share;
}

TEST_F(promote, best_process_of_one_user_first)
{
	int share = lesser_share(_metadata, NOBODY, NOBODY);

	EXPECT_LE(share, 1);
}

TEST_F(promote, two_users_share_fairly)
{
	int share = lesser_share(_metadata, NOBODY, NOBODY - 1);

	EXPECT_GE(share, CONTEST_BLOCKS / 2 - 1);
	EXPECT_LE(share, CONTEST_BLOCKS / 2 + 1);
}

TEST_F(promote, no_budget_no_promotion)
{
	char *start;

	set_number(CBMM "promote_idle_percent", 0);
	set_number(CBMM "promote_busy_percent", 0);
	load(CARELESS COLLAPSE_ONLY);
	start = dense_blocks(2);
	settle();
	EXPECT_STREQ("..", block_map(start, 2));
	EXPECT_EQ(2, read_number(CBMM "promote_queue"));
	set_number(CBMM "promote_idle_percent", 50);
	EXPECT_BECOMES_HUGE(start, 2 * BLOCK, 100);
}

TEST_F(promote, cleared_profile_promotes_nothing)
{
	char *start;

	load(CARELESS COLLAPSE_ONLY);
	start = dense_blocks(2);
	load("clear");
	settle();
	EXPECT_STREQ("..", block_map(start, 2));
	EXPECT_EQ(0, read_number(CBMM "promote_queue"));
}

TEST_HARNESS_MAIN
