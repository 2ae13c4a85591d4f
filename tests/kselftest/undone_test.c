// SPDX-License-Identifier: GPL-2.0
/* A block whose collapses are undone is left alone, for as long as that goes on. */
#include "fixture.h"

#define BLOCKS		4
#define LENGTH		(BLOCKS * BLOCK)
#define PURGED		(4 * PAGE)
/* Long enough for promotion to take the process for quiet */
#define PAUSE_US	200000
#define ROUNDS_A_SECOND	(1000000 / PAUSE_US)
/* Far more than the first wait, and far less than the longest */
#define PROMPT_SECONDS	5

/* Each of these splits the mapping of every block, and leaves its contents as they were. */

static void rewrite(char *start, size_t offset, size_t length)
{
	for (size_t end = offset + length; offset < end; offset += PAGE)
		*(size_t *)(start + offset) = ~offset;
}

static void purge_with(char *start, int advice)
{
	for (size_t offset = 0; offset < LENGTH; offset += BLOCK) {
		advise(start + offset, PURGED, advice);
		rewrite(start, offset, PURGED);
	}
}

static void purge(char *start)
{
	purge_with(start, MADV_DONTNEED);
}

static void purge_lazily(char *start)
{
	purge_with(start, MADV_FREE);
}

static void write_beside_a_child(char *start)
{
	pid_t child = fork_until_held();

	if (!child) {
		hold();
		_exit(0);
	}
	for (size_t offset = 0; offset < LENGTH; offset += BLOCK)
		rewrite(start, offset, PAGE);
	finish(child);
}

static void protect_briefly(char *start)
{
	for (size_t offset = 0; offset < LENGTH; offset += BLOCK) {
		if (mprotect(start + offset, PAGE, PROT_READ) ||
		    mprotect(start + offset, PAGE, PROT_READ | PROT_WRITE))
			die("mprotect: %m");
	}
	/* A fault elsewhere has the process surveyed. */
	unmap(dense_base_pages(PAGE), PAGE);
}

/* Returns how many promotions there were meanwhile, by copy or in place. */
static long keep_undoing(void (*undo)(char *), char *start, int seconds)
{
	long collapses = vmstat("cbmm_promoted");

	for (int i = 0; i < seconds * ROUNDS_A_SECOND; i++) {
		undo(start);
		usleep(PAUSE_US);
	}
	return vmstat("cbmm_promoted") - collapses;
}

static char *promoted_blocks(void)
{
	char *start = base_page_blocks(BLOCKS);

	load_latency("");
	if (!eventually(huge_bytes(start, LENGTH) == LENGTH))
		die("the blocks are not promoted");
	return start;
}

FIXTURE_VARIANT(scenario) { void (*undo)(char *start); };
CBMM_FIXTURE(scenario)
FIXTURE_VARIANT_ADD(scenario, purge) { purge };
FIXTURE_VARIANT_ADD(scenario, lazy_purge) { purge_lazily };
FIXTURE_VARIANT_ADD(scenario, frequent_fork) { write_beside_a_child };

/* The kernel sees these causes, so it need not collapse a block to find that they go on. */
TEST_F(scenario, collapses_die_away_and_resume)
{
	char *start = promoted_blocks();

	EXPECT_LE(keep_undoing(variant->undo, start, 3), 2 * BLOCKS);
	EXPECT_EQ(0, keep_undoing(variant->undo, start, 6));
	EXPECT_GT(decisions(0, "promote", "undone"), 0);

	sleep(PROMPT_SECONDS);
	EXPECT_EQ(LENGTH, huge_bytes(start, LENGTH));
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

CBMM_FIXTURE(undone)

TEST_F(undone, other_blocks_do_not_wait)
{
	char *start = promoted_blocks(), *quiet;

	set(CBMM "models/prezero", "0");
	keep_undoing(purge, start, 2);
	quiet = dense_blocks(1);
	EXPECT_EQ(1, keep_undoing(purge, start, PROMPT_SECONDS));
	EXPECT_STREQ("H", block_map(quiet, 1));
}

TEST_F(undone, khugepaged_waits_too)
{
	char *start = promoted_blocks();

	set(CBMM "models/promote", "0");
	for (int i = 0; i < 3; i++) {
		purge(start);
		run_khugepaged();
	}
	EXPECT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_GT(decisions(0, "khugepaged", "undone"), 0);
	eventually((let_collapse("khugepaged"), huge_bytes(start, LENGTH) == LENGTH));
	EXPECT_EQ(LENGTH, huge_bytes(start, LENGTH));
}

TEST_F_TIMEOUT(undone, wait_doubles_until_a_collapse_lasts, 8 * DEADLINE_SECONDS)
{
	char *start = promoted_blocks();

	/* After 1, 2, 4 and 8 seconds */
	EXPECT_LE(keep_undoing(protect_briefly, start, 20), 5 * BLOCKS);
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	protect_briefly(start);
	sleep(PROMPT_SECONDS);
	EXPECT_EQ(0, huge_bytes(start, LENGTH));

	/* The wait has a bound, which is within the deadline. */
	for (int i = 0; i < 2; i++) {
		EXPECT_BECOMES_HUGE(start, LENGTH, 100);
		protect_briefly(start);
	}
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);

	sleep(2 * LASTING_SECONDS);
	for (int i = 0; i < 2; i++) {
		protect_briefly(start);
		ASSERT_EQ(0, huge_bytes(start, LENGTH));
		sleep(PROMPT_SECONDS);
		EXPECT_EQ(LENGTH, huge_bytes(start, LENGTH));
	}
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

CBMM_FIXTURE_BOTH_COLLAPSERS(after_fork);

/* Fork leaves every page write-protected, which is not the same as shared. */
TEST_F(after_fork, blocks_that_are_only_read_are_collapsed)
{
	char *start = base_page_blocks(BLOCKS);
	pid_t child = fork_until_held();

	if (!child) {
		hold();
		_exit(0);
	}
	load_latency("");
	let_collapse(variant->point);
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	finish(child);
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
	eventually((let_collapse(variant->point), huge_bytes(start, LENGTH) == LENGTH));
	EXPECT_EQ(LENGTH, huge_bytes(start, LENGTH));
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

TEST_HARNESS_MAIN
