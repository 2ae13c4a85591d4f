// SPDX-License-Identifier: GPL-2.0
/* khugepaged's collapse into the smaller sizes, under huge-SIZE rows. */
#include "fixture.h"

#define USED		(4 * MEDIUM)
#define TAG		7

CBMM_FIXTURE(small)

/* A block in base pages: four full runs, and one that lacks its last page */
static char *partly_used_block(void)
{
	char *start = map_blocks(1);

	set(THP "enabled", "madvise");
	set_size_enabled(MEDIUM, "madvise");
	park_khugepaged();
	fill_words(start, USED + MEDIUM - PAGE, TAG);
	return start;
}

static void collapse_under(const char *more_rows, const char *worth)
{
	load("%shuge-%zuK,any,,,%s", more_rows, MEDIUM / KB, worth);
	/* Any such advice takes the pages from this CPU's batch to the LRU. */
	advise(map(PAGE), PAGE, MADV_COLD);
	settle();
	run_khugepaged();
}

static size_t collapsed(const char *start)
{
	return bytes_in_folios(start, BLOCK, MEDIUM);
}

TEST_F(small, full_runs_are_collapsed_and_no_hole_is_filled)
{
	char *start = partly_used_block();

	ASSERT_EQ(0, collapsed(start));
	collapse_under("", "1ms");
	EXPECT_EQ(USED, collapsed(start));
	EXPECT_EQ(USED + MEDIUM - PAGE, resident_bytes(start, BLOCK));
	EXPECT_TRUE(holds(start, USED + MEDIUM - PAGE, TAG));
	EXPECT_GE(decisions(0, "khugepaged", "pays"), 4);
}

TEST_F(small, also_where_the_block_is_too_sparse_for_a_huge_page)
{
	char *start = partly_used_block();

	collapse_under("huge,any,,,1s\n", "1ms");
	EXPECT_EQ(USED, collapsed(start));
	EXPECT_EQ(0, huge_bytes(start, BLOCK));
}

TEST_F(small, also_where_sysfs_allows_no_huge_page)
{
	char *start = partly_used_block();

	fill_words(start, BLOCK, TAG);
	set_size_enabled(BLOCK, "never");
	collapse_under("huge,any,,,1s\n", "1ms");
	EXPECT_EQ(BLOCK, collapsed(start));
	EXPECT_TRUE(holds(start, BLOCK, TAG));
}

TEST_F(small, a_full_block_becomes_a_huge_page_instead)
{
	char *start = partly_used_block();

	fill_words(start, BLOCK, TAG);
	set(CBMM "models/promote", "0");
	collapse_under("huge,any,,,1s\n", "1ms");
	EXPECT_EQ(BLOCK, huge_bytes(start, BLOCK));
}

TEST_F(small, not_unless_it_pays)
{
	char *start = partly_used_block();

	collapse_under("", "1us");
	EXPECT_EQ(0, collapsed(start));
	EXPECT_GE(decisions(0, "khugepaged", "cost"), 1);
}

TEST_F(small, not_in_shadow_mode)
{
	char *start = partly_used_block();

	set(CBMM "mode", "shadow");
	collapse_under("", "1ms");
	EXPECT_EQ(0, collapsed(start));
}

TEST_F(small, not_while_a_child_shares_the_pages)
{
	char *start = partly_used_block();
	pid_t child = fork_until_held();

	if (!child) {
		hold();
		_exit(0);
	}
	collapse_under("", "1ms");
	EXPECT_EQ(0, collapsed(start));
	finish(child);
	run_khugepaged();
	EXPECT_EQ(USED, collapsed(start));
}

TEST_F(small, not_over_a_page_that_was_given_up)
{
	char *start = partly_used_block();

	advise(start + MEDIUM, PAGE, MADV_FREE);
	collapse_under("", "1ms");
	EXPECT_EQ(USED - MEDIUM, collapsed(start));
	EXPECT_EQ(PAGE, folio_size(start + MEDIUM));
}

TEST_F(small, an_idle_run_is_left_and_does_not_stop_the_others)
{
	char *start = partly_used_block();

	advise(start, MEDIUM, MADV_COLD);
	collapse_under("", "1ms");
	EXPECT_EQ(PAGE, folio_size(start));
	EXPECT_EQ(USED - MEDIUM, collapsed(start));
}

TEST_F(small, a_process_that_prices_no_page_is_left_to_khugepaged)
{
	char *start = partly_used_block();

	load("eager,heap,,,100%%");
	set_size_enabled(BLOCK, "never");
	advise(start, BLOCK, MADV_HUGEPAGE);
	advise(map(PAGE), PAGE, MADV_COLD);
	run_khugepaged();
	EXPECT_GE(collapsed(start), USED);
}

TEST_HARNESS_MAIN
