// SPDX-License-Identifier: GPL-2.0
/* Memory that a process has freed, lazily or not, is neither kept nor made used again. */
#include "fixture.h"

#define BLOCKS	4
#define LENGTH	(BLOCKS * BLOCK)
/* For page tables, the test's own pages, and what each CPU charges in advance */
#define SLACK	(BLOCK / 2)
/* By when the charge must have followed a release */
#define UNCHARGE_SECONDS 5

CBMM_FIXTURE(scenario)

/* A garbage collector frees lazily, and counts on getting that memory when it needs more. */
TEST_F(scenario, lazy_free)
{
	const size_t blocks = 25, freed = BLOCK * 40 / 512, more = 15 * BLOCK / 2;
	char *start;

	join_cgroup("job");
	write_text(CGROUPS "job/memory.max", text("%zu", 32 * BLOCK));
	load_latency("");
	start = dense_blocks(blocks);
	EXPECT_BECOMES_HUGE(start, blocks * BLOCK, 100);

	for (size_t i = 0; i < blocks; i++)
		advise(start + (i + 1) * BLOCK - freed, freed, MADV_FREE);
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < blocks; i++)
			read_pages(start + i * BLOCK, BLOCK - freed);
		settle();
	}
	run_khugepaged();
	EXPECT_EQ(0, huge_bytes(start, blocks * BLOCK));

	touch(map(more), more, PAGE);
	EXPECT_EQ(0, read_key(CGROUPS "job/memory.events", "oom"));
	EXPECT_TRUE(intact(start, BLOCK - freed, PAGE));
}

/* Calls @release on all but every 25th page, and returns how much that leaves. */
static size_t thin_out(char *start, size_t length, void (*release)(char *, size_t))
{
	size_t kept = 0;

	for (size_t offset = 0; offset < length; offset += 25 * PAGE, kept += PAGE) {
		size_t end = offset + 25 * PAGE < length ? offset + 25 * PAGE : length;

		if (end > offset + PAGE)
			release(start + offset + PAGE, end - offset - PAGE);
	}
	return kept;
}

static bool survivors_intact(const char *start, size_t length)
{
	for (size_t offset = 0; offset < length; offset += 25 * PAGE) {
		if (*(const size_t *)(start + offset) != ~offset)
			return false;
	}
	return true;
}

static void discard(char *start, size_t length)
{
	advise(start, length, MADV_DONTNEED);
}

static void overwrite(char *start, size_t length)
{
	touch(start, length, PAGE);
}

/* The resident set falls, and the container is still charged for all of it. */
TEST_F(scenario, freed_and_charged)
{
	const size_t blocks = 16, length = blocks * BLOCK;
	size_t kept;
	char *start;

	join_cgroup("job");
	load_latency("");
	start = dense_blocks(blocks);
	EXPECT_BECOMES_HUGE(start, length, 100);
	kept = thin_out(start, length, discard);
	sleep(UNCHARGE_SECONDS);
	EXPECT_EQ(kept, resident_bytes(start, length));
	EXPECT_LE(charge("job"), kept + SLACK);
	EXPECT_TRUE(survivors_intact(start, length));
}

FIXTURE_VARIANT(large_page) { bool huge; };
CBMM_FIXTURE(large_page)
FIXTURE_VARIANT_ADD(large_page, huge) { true };
FIXTURE_VARIANT_ADD(large_page, multi_size) { false };

#define SIZE (variant->huge ? BLOCK : MEDIUM)

static char *fill_job(size_t size)
{
	char *start;

	join_cgroup("job");
	start = large_pages(LENGTH, size, PAGE);
	/* Still governed, but no collapse can free the old pages in the split's place. */
	load("huge,any,,,0");
	return start;
}

static void expect_uncharged(struct __test_metadata *_metadata, char *start, size_t kept)
{
	sleep(UNCHARGE_SECONDS);
	EXPECT_LE(charge("job"), kept + SLACK);
	EXPECT_TRUE(survivors_intact(start, LENGTH));
}

TEST_F(large_page, discarded_part_is_uncharged)
{
	char *start = fill_job(SIZE);

	expect_uncharged(_metadata, start, thin_out(start, LENGTH, discard));
}

TEST_F(large_page, unmapped_part_is_uncharged)
{
	char *start = fill_job(SIZE);

	expect_uncharged(_metadata, start, thin_out(start, LENGTH, unmap));
}

/* The last mapping of most of each page goes with the child, long after the parent's faults. */
TEST_F(large_page, copied_part_is_uncharged_when_the_child_exits)
{
	char *start = fill_job(SIZE);
	pid_t child = fork_until_held();

	if (!child) {
		hold();
		_exit(!intact(start, LENGTH, PAGE));
	}
	thin_out(start, LENGTH, overwrite);
	settle();
	ASSERT_GT(charge("job"), LENGTH * 3 / 2);
	ASSERT_EQ(0, finish(child));
	expect_uncharged(_metadata, start, LENGTH);
}

/* A large page has one dirty bit, so one write would take back the whole advice. */
TEST_F(large_page, write_takes_back_one_lazily_freed_page)
{
	char *start = fill_job(SIZE);

	advise(start, LENGTH, MADV_FREE);
	touch(start, LENGTH, SIZE);
	reclaim("job", LENGTH);
	EXPECT_EQ(LENGTH / SIZE * PAGE, resident_bytes(start, LENGTH));
	EXPECT_LE(charge("job"), LENGTH / SIZE * PAGE + SLACK);
	EXPECT_TRUE(intact(start, LENGTH, SIZE));
}

CBMM_FIXTURE(no_profile)

/* Both processes' pages wait on the same queue, which is their cgroup's. */
TEST_F(no_profile, partly_unmapped_page_waits_for_pressure)
{
	pid_t neighbour;
	char *start;

	neighbour = fork_until_held();
	if (!neighbour) {
		start = large_pages(BLOCK, BLOCK, PAGE);
		hold();
		thin_out(start, BLOCK, discard);
		sleep(UNCHARGE_SECONDS);
		_exit(folio_size(start) != PAGE);
	}
	start = dense_blocks(1);
	thin_out(start, BLOCK, discard);
	EXPECT_EQ(0, finish(neighbour));
	EXPECT_EQ(BLOCK, folio_size(start));
}

TEST_F(no_profile, lazy_free_splits_nothing)
{
	char *start;

	fill_pool(0, 1);
	start = dense_blocks(1);
	advise(start, BLOCK, MADV_FREE);
	EXPECT_STREQ("H", block_map(start, 1));
}

CBMM_FIXTURE_BOTH_COLLAPSERS(lazily_freed);

TEST_F(lazily_freed, page_holds_its_block_until_rewritten_or_reclaimed)
{
	char *start;

	join_cgroup("job");
	start = base_page_blocks(3);
	advise(start, PAGE, MADV_FREE);
	advise(start + BLOCK, PAGE, MADV_FREE);
	load_latency("");
	let_collapse(variant->point);
	EXPECT_STREQ("..H", block_map(start, 3));
	EXPECT_GT(decisions(0, variant->point, "freed"), 0);

	/* Neither of these is a fault, where hardware keeps the dirty bit. */
	touch(start, PAGE, PAGE);
	eventually((let_collapse(variant->point), huge_bytes(start, BLOCK)));
	EXPECT_STREQ("H.H", block_map(start, 3));
	EXPECT_TRUE(intact(start, BLOCK, PAGE));

	reclaim("job", PAGE);
	eventually((let_collapse(variant->point), huge_bytes(start + BLOCK, BLOCK)));
	EXPECT_STREQ("HHH", block_map(start, 3));
	EXPECT_TRUE(all_zero(start + BLOCK, PAGE));
}

TEST_HARNESS_MAIN
