// SPDX-License-Identifier: GPL-2.0
/* Collapsing blocks after the fault: by promotion, and by khugepaged. */
#include <sys/uio.h>
#include <time.h>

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

TEST_F(promote, lazily_freed_pages_count_as_untouched)
{
	char *start;

	load(CARELESS);
	start = dense_blocks(3);
	advise(start + PAGE, BLOCK - PAGE, MADV_FREE);
	advise(start + BLOCK + PAGE, BLOCK - PAGE, MADV_FREE);
	/* Split too, but still in use */
	advise(start + 2 * BLOCK, PAGE, MADV_FREE);
	ASSERT_STREQ("...", block_map(start, 3));
	touch(start + 2 * BLOCK, BLOCK, PAGE);
	EXPECT_BECOMES_HUGE(start + 2 * BLOCK, BLOCK, 100);
	settle();
	run_khugepaged();
	EXPECT_STREQ("..H", block_map(start, 3));
}

/* The batch holds a reference, and nothing else here would drain it. */
TEST_F(promote, page_that_waits_in_an_lru_batch)
{
	char *start;

	pin_to_cpu(0);
	load(CARELESS COLLAPSE_ONLY);
	start = dense_blocks(1);
	advise(start, PAGE, MADV_COLD);
	EXPECT_BECOMES_HUGE(start, BLOCK, 100);
}

/* As one does whose write to swap ends late. The retries are far apart by then. */
TEST_F(promote, page_that_enters_an_lru_batch_after_a_long_wait)
{
	char *start;

	pin_to_cpu(0);
	start = base_page_blocks(1);
	advise(start, PAGE, MADV_FREE);
	load(CARELESS COLLAPSE_ONLY);
	settle();
	ASSERT_STREQ(".", block_map(start, 1));

	touch(start, PAGE, PAGE);
	advise(start + PAGE, PAGE, MADV_COLD);
	EXPECT_BECOMES_HUGE(start, BLOCK, 100);
}

/* More than the promoter keeps track of at once */
#define PINNED_BLOCKS 300

TEST_F(promote, pinned_blocks_do_not_hold_up_lesser_ones)
{
	char *pinned, *lesser;
	int ends[2];

	set(THP "enabled", "madvise");
	pinned = sparse_blocks(PINNED_BLOCKS);
	lesser = sparse_blocks(2);
	ASSERT_EQ(0, pipe(ends));
	ASSERT_GT(fcntl(ends[1], F_SETPIPE_SZ, PINNED_BLOCKS * PAGE), 0);
	for (int i = 0; i < PINNED_BLOCKS; i++) {
		struct iovec page = { pinned + i * BLOCK, PAGE };

		ASSERT_EQ(PAGE, vmsplice(ends[1], &page, 1, SPLICE_F_NONBLOCK));
	}

	load("huge,addr,%p,%p,1s\nhuge,addr,%p,%p,800ms\nbloat,,,,100%%",
	     pinned, pinned + PINNED_BLOCKS * BLOCK, lesser, lesser + 2 * BLOCK);
	EXPECT_BECOMES_HUGE(lesser, 2 * BLOCK, 100);
	EXPECT_EQ(0, huge_bytes(pinned, PINNED_BLOCKS * BLOCK));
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

/* More than a newcomer gets ahead of its turn */
#define FEW_BLOCKS	20
/* Far more than one user's turn */
#define MANY_BLOCKS	96

/*
 * A process with many blocks competes with one that came first, with a few
 * blocks of less benefit. Returns how many the former got before the latter was
 * done.
 */
static int promoted_ahead(struct __test_metadata *_metadata, uid_t modest_user, uid_t greedy_user)
{
	const size_t few = FEW_BLOCKS * BLOCK, many = MANY_BLOCKS * BLOCK;
	char *start = map_blocks(MANY_BLOCKS);
	long order[FEW_BLOCKS + MANY_BLOCKS];
	int count = ARRAY_SIZE(order);
	pid_t modest, greedy;

	set_size_enabled(BLOCK, "madvise");
	/* Only to fill them sooner */
	set_size_enabled(BLOCK / 2, "always");
	/* So slow that both are queued before much is done */
	set_number(CBMM "promote_idle_percent", 1);
	modest = start_filled(modest_user, start, FEW_BLOCKS);
	greedy = start_filled(greedy_user, start, MANY_BLOCKS);
	load_into(modest, "huge,any,,,20ms");
	load_into(greedy, "huge,any,,,1s");
	EXPECT_TRUE(eventually(huge_bytes_of(modest, start, few) == few &&
			       huge_bytes_of(greedy, start, many) == many));

	ASSERT_EQ(count, read_promotions("pid", order, count));
	while (order[count - 1] == greedy)
		count--;
	return count - FEW_BLOCKS;
}

TEST_F(promote, best_process_of_one_user_first)
{
	int ahead = promoted_ahead(_metadata, NOBODY, NOBODY);

	EXPECT_EQ(MANY_BLOCKS, ahead);
}

TEST_F(promote, two_users_take_turns)
{
	int ahead = promoted_ahead(_metadata, NOBODY, NOBODY - 1);

	EXPECT_LE(ahead, MANY_BLOCKS / 2);
}

/* A slow machine cannot fail this: it bounds the work, not the wait. */
TEST_F(promote, keeps_to_its_share_of_the_cpu)
{
	const long percent = 2, blocks = 32;
	clockid_t promoter;
	long used, elapsed;
	char *start;

	set_size_enabled(BLOCK, "madvise");
	set_number(CBMM "promote_idle_percent", percent);
	start = dense_blocks(blocks);
	ASSERT_EQ(0, clock_getcpuclockid(find_kernel_thread("kpromoted"), &promoter));
	elapsed = clock_ns(CLOCK_MONOTONIC);
	used = clock_ns(promoter);
	load(CARELESS);
	EXPECT_TRUE(eventually(read_number(CBMM "promote_queue") > 0));
	EXPECT_BECOMES_HUGE(start, blocks * BLOCK, 100);
	used = clock_ns(promoter) - used;
	elapsed = clock_ns(CLOCK_MONOTONIC) - elapsed;
	EXPECT_LE(used, elapsed * (percent + 1) / 100);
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
