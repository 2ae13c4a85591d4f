// SPDX-License-Identifier: GPL-2.0
/* A wrong guess about density is taken back soon, with no pressure, and is not repeated. */
#include <sys/uio.h>
#include <sys/wait.h>

#include "fixture.h"

#define BLOCKS		8
#define LENGTH		(BLOCKS * BLOCK)
/* For page tables, the test's own pages, and what each CPU charges in advance */
#define SLACK		(BLOCK / 2)
#define REVIEW_SECONDS	2

/* What base pages would take, and a little more than the default bloat */
static long allowance(size_t used)
{
	return used * 112 / 100 + SLACK;
}

static void start_job(const char *more_rows)
{
	join_cgroup("job");
	load_growing(more_rows);
}

/* Each of these says which pages are written, and they are in that order. */

static bool dense_then_sparse(size_t offset)
{
	return offset < LENGTH / 2 || !(offset % MEDIUM);
}

static bool dense_then_one_a_block(size_t offset)
{
	return offset < LENGTH / 2 || !(offset % BLOCK);
}

static bool half_of_each_block(size_t offset)
{
	return offset % BLOCK < BLOCK / 2;
}

/* Too short for a reservation, and just long enough for a step that overshoots */
static bool short_runs(size_t offset)
{
	return offset / PAGE % 64 < 18;
}

static bool random_30_percent(size_t offset)
{
	unsigned int seed = offset / PAGE * 2654435761U;

	return rand_r(&seed) % 100 < 30;
}

FIXTURE_VARIANT(pattern) { bool (*is_used)(size_t offset); enum order order; };
CBMM_FIXTURE(pattern)
FIXTURE_VARIANT_ADD(pattern, dense_then_sparse) { dense_then_sparse, UPWARDS };
FIXTURE_VARIANT_ADD(pattern, dense_then_one_a_block) { dense_then_one_a_block, UPWARDS };
FIXTURE_VARIANT_ADD(pattern, half_of_each_block) { half_of_each_block, UPWARDS };
FIXTURE_VARIANT_ADD(pattern, short_runs) { short_runs, UPWARDS };
FIXTURE_VARIANT_ADD(pattern, short_runs_downwards) { short_runs, DOWNWARDS };
FIXTURE_VARIANT_ADD(pattern, random_30_percent) { random_30_percent, SCATTERED };

static void follow_pattern(struct __test_metadata *_metadata,
			   const FIXTURE_VARIANT(pattern) * variant, useconds_t pause)
{
	size_t used = 0;
	char *start;

	start_job("");
	start = map_blocks(BLOCKS);
	for (size_t turn = 0; turn < LENGTH / PAGE; turn++) {
		if (variant->is_used(offset_in_order(variant->order, LENGTH, turn))) {
			touch_in_order(start, LENGTH, variant->order, turn, turn + 1);
			used += PAGE;
		}
		if (pause && !(turn % (BLOCK / PAGE)))
			usleep(pause);
	}
	sleep(REVIEW_SECONDS);
	EXPECT_LE(charge("job"), allowance(used));

	/* Nor does it come back. */
	settle();
	run_khugepaged();
	EXPECT_LE(charge("job"), allowance(used));
	for (size_t offset = 0; offset < LENGTH; offset += PAGE)
		ASSERT_EQ(variant->is_used(offset) ? ~offset : 0, *(size_t *)(start + offset));
}

TEST_F(pattern, ends_as_small_as_base_pages)
{
	follow_pattern(_metadata, variant, 0);
}

/* The pool has time to fill. */
TEST_F(pattern, ends_as_small_as_base_pages_with_pauses)
{
	follow_pattern(_metadata, variant, 50000);
}

/* Each of these gets a huge page for a block, and uses only GUESS_USED of it. */

#define GUESS_USED (BLOCK / 8)

static char *use_a_little(bool whole)
{
	char *block = map_blocks(1);

	touch(block, GUESS_USED, PAGE);
	if (folio_size(block) != BLOCK || !!huge_bytes(block, BLOCK) != whole)
		die("the block did not get a %s", whole ? "whole huge page" : "reservation");
	return block;
}

static char *stalled_reservation(void)
{
	set(CBMM "models/prezero", "0");
	start_job(BELIEVED_DENSE);
	return use_a_little(false);
}

static char *pool_page(void)
{
	fill_pool(0, 2);
	start_job(BELIEVED_DENSE);
	/* On a debugging kernel, that has used the pool up. */
	if (!eventually(pool_pages(0) == 2))
		die("the pool does not fill again");
	return use_a_little(true);
}

static char *page_zeroed_in_the_fault(void)
{
	set(CBMM "models/prezero", "0");
	start_job(BELIEVED_DENSE "stall,any,,,1s");
	return use_a_little(true);
}

FIXTURE_VARIANT(guess) { char *(*make)(void); };
CBMM_FIXTURE(guess)
FIXTURE_VARIANT_ADD(guess, reservation) { stalled_reservation };
FIXTURE_VARIANT_ADD(guess, pool_page) { pool_page };
FIXTURE_VARIANT_ADD(guess, zeroed_in_the_fault) { page_zeroed_in_the_fault };

static bool keeps_its_bytes(const char *start)
{
	return intact(start, GUESS_USED, PAGE) && all_zero(start + GUESS_USED, BLOCK - GUESS_USED);
}

static void expect_taken_back(struct __test_metadata *_metadata, const char *start)
{
	EXPECT_GE(charge("job"), BLOCK);
	sleep(REVIEW_SECONDS);
	EXPECT_LE(charge("job"), allowance(GUESS_USED));
	EXPECT_LT(folio_size(start), BLOCK);
	EXPECT_LE(resident_bytes(start, BLOCK), 2 * GUESS_USED);
	EXPECT_TRUE(keeps_its_bytes(start));
}

TEST_F(guess, is_taken_back_and_explained)
{
	long taken = vmstat("cbmm_taken_back"), grants = vmstat("cbmm_take_back_grant");

	expect_taken_back(_metadata, variant->make());
	EXPECT_GT(vmstat("cbmm_taken_back"), taken);
	EXPECT_GT(vmstat("cbmm_take_back_grant"), grants);
	EXPECT_GT(decisions(0, "take-back", "bloat"), 0);
	EXPECT_GT(find_records(DEBUGFS "decisions",
			       text("pid=%d point=take-back verdict=grant reason=bloat", getpid()),
			       NULL), 0);
}

TEST_F(guess, is_followed_through_mremap)
{
	expect_taken_back(_metadata, move_mapping(variant->make(), BLOCK, BLOCK));
}

TEST_F(guess, is_followed_through_mremap_out_of_line)
{
	char *block = variant->make(), *moved = reserve_blocks(2) + BLOCK - GUESS_USED / 2;

	ASSERT_EQ(moved, mremap(block, BLOCK, BLOCK, MREMAP_MAYMOVE | MREMAP_FIXED, moved));
	expect_taken_back(_metadata, moved);
}

TEST_F(guess, is_taken_back_while_a_child_shares_it)
{
	char *block = variant->make();
	pid_t child = fork_until_held();

	if (!child) {
		hold();
		_exit(!keeps_its_bytes(block));
	}
	expect_taken_back(_metadata, block);
	EXPECT_EQ(0, finish(child));
}

/* As a daemon starts. The child takes no fault there that could draw attention to it. */
TEST_F(guess, is_followed_through_fork_when_the_parent_exits)
{
	pid_t *daemon = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parent;

	ASSERT_NE(MAP_FAILED, daemon);
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	parent = fork();
	if (!parent) {
		char *block = variant->make();
		pid_t child = fork();

		if (child) {
			*daemon = child;
			_exit(0);
		}
		sleep(2 * REVIEW_SECONDS);
		_exit(!keeps_its_bytes(block));
	}
	ASSERT_EQ(0, finish(parent));
	EXPECT_GE(charge("job"), BLOCK);
	sleep(REVIEW_SECONDS);
	EXPECT_LE(charge("job"), allowance(GUESS_USED));
	EXPECT_EQ(0, finish(*daemon));
}

TEST_F(guess, is_kept_while_it_fills)
{
	char *block = variant->make();
	unsigned long frame = page_frame(block);

	/* For some seconds, in which there are many reviews */
	for (size_t used = GUESS_USED; used <= BLOCK; used += BLOCK / 64) {
		touch(block, used, PAGE);
		usleep(40000);
	}
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(maps_frames(block, frame));
}

TEST_F(guess, is_kept_if_nearly_all_is_used)
{
	char *block = variant->make();
	unsigned long frame = page_frame(block);

	touch(block, BLOCK / 16 * 15, PAGE);
	settle();
	EXPECT_STREQ("H", block_map(block, 1));
	EXPECT_TRUE(maps_frames(block, frame));
}

TEST_F(guess, is_kept_after_madv_collapse)
{
	char *block = variant->make();

	advise(block, BLOCK, MADV_COLLAPSE);
	sleep(REVIEW_SECONDS);
	EXPECT_STREQ("H", block_map(block, 1));
	EXPECT_TRUE(keeps_its_bytes(block));
}

TEST_F(guess, is_kept_after_madv_populate_write)
{
	char *block = variant->make();

	advise(block, BLOCK, MADV_POPULATE_WRITE);
	touch(block + GUESS_USED, BLOCK - GUESS_USED, 2 * PAGE);
	touch(block + BLOCK / 16 * 15, BLOCK / 16, PAGE);
	sleep(REVIEW_SECONDS);
	EXPECT_EQ(BLOCK, resident_bytes(block, BLOCK));
	EXPECT_EQ(BLOCK, folio_size(block));
}

TEST_F(guess, is_not_spared_by_populating_one_page)
{
	char *block = variant->make();

	advise(block, PAGE, MADV_POPULATE_WRITE);
	expect_taken_back(_metadata, block);
}

/* A long-term pin would split the page itself. Closing the result lets go. */
static int hold_in_pipe(char *page)
{
	struct iovec piece = { page, PAGE };
	int ends[2];

	if (pipe(ends) || vmsplice(ends[1], &piece, 1, 0) < 0 || close(ends[1]))
		die("vmsplice: %m");
	return ends[0];
}

TEST_F(guess, is_taken_back_once_it_is_let_go)
{
	char *block = variant->make();
	int holder = hold_in_pipe(block);

	sleep(1);
	ASSERT_EQ(BLOCK, folio_size(block));
	close(holder);
	sleep(REVIEW_SECONDS);
	EXPECT_LE(resident_bytes(block, BLOCK), 2 * GUESS_USED);
	EXPECT_LT(folio_size(block), BLOCK);
}

TEST_F(guess, is_not_reviewed_for_ever_while_it_is_held)
{
	char *block = variant->make();
	long reviews;

	hold_in_pipe(block);
	sleep(2 * REVIEW_SECONDS);
	reviews = decisions(0, "take-back", "bloat");
	EXPECT_GT(reviews, 0);
	sleep(REVIEW_SECONDS);
	EXPECT_EQ(reviews, decisions(0, "take-back", "bloat"));
	EXPECT_TRUE(keeps_its_bytes(block));
}

CBMM_FIXTURE(take_back)

TEST_F(take_back, spares_map_populate)
{
	char *start;

	set(CBMM "models/prezero", "0");
	start_job(BELIEVED_DENSE "stall,any,,,1s");
	start = map_with(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_POPULATE);
	touch(start, LENGTH, BLOCK);
	sleep(REVIEW_SECONDS);
	EXPECT_EQ(LENGTH, resident_bytes(start, LENGTH));
	EXPECT_GE(charge("job"), LENGTH);
}

TEST_F(take_back, spares_a_populated_part_of_a_block)
{
	char *block;
	long faults;

	start_job("");
	block = map_blocks(1);
	advise(block, BLOCK / 2, MADV_POPULATE_WRITE);
	sleep(REVIEW_SECONDS);
	EXPECT_EQ(BLOCK / 2, resident_bytes(block, BLOCK));
	faults = page_faults();
	touch(block, BLOCK / 2, PAGE);
	EXPECT_LT(page_faults() - faults, 8);
}

TEST_F(take_back, spares_what_bloat_allows)
{
	char *block;

	set(CBMM "models/prezero", "0");
	start_job(BELIEVED_DENSE "stall,any,,,1s\nbloat,any,,,90%");
	block = use_a_little(true);
	settle();
	EXPECT_STREQ("H", block_map(block, 1));
	EXPECT_GT(decisions(0, "take-back", "used"), 0);
}

TEST_F(take_back, spares_a_profile_without_the_row)
{
	char *block = large_pages(BLOCK, BLOCK, BLOCK);

	settle();
	EXPECT_STREQ("H", block_map(block, 1));
}

TEST_F(take_back, lowers_the_belief)
{
	char *start, *later;

	set(CBMM "models/prezero", "0");
	start_job(BELIEVED_DENSE);
	start = map_blocks(2 * BLOCKS);
	later = start + LENGTH;
	touch(start, LENGTH, BLOCK);
	ASSERT_EQ(BLOCK, folio_size(start));
	sleep(REVIEW_SECONDS);

	touch(later, LENGTH, BLOCK);
	EXPECT_EQ(BLOCKS * PAGE, resident_bytes(later, LENGTH));
	EXPECT_LE(charge("job"), allowance(2 * BLOCKS * PAGE));
}

TEST_F(take_back, block_that_fills_after_all_becomes_huge)
{
	char *block = stalled_reservation();

	expect_taken_back(_metadata, block);
	touch(block, BLOCK, PAGE);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(intact(block, BLOCK, PAGE));
}

TEST_HARNESS_MAIN
