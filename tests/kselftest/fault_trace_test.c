// SPDX-License-Identifier: GPL-2.0
/* Each kind of fault appears in the cbmm:fault event and in the histograms. */
#include "fixture.h"

enum cause {
	HUGE		= 0x001,
	MULTI_SIZE	= 0x002,
	POOL		= 0x004,
	ZERO_PAGE	= 0x008,
	COW		= 0x010,
	FALLBACK	= 0x020,
	COMPACTION	= 0x040,
	RECLAIM		= 0x080,
	HUGE_FAILED	= 0x100,
};

CBMM_FIXTURE(trace)

/* Traces this process's faults in a range, however short, if they pass @filter. */
static void trace_range(const char *start, size_t length, const char *filter)
{
	set_number(CBMM "fault_threshold_us", 0);
	start_trace("fault", text("common_pid == %d && address >= %p && address < %p && %s",
				  getpid(), start, start + length, filter));
}

static int faults_on_touch(char *start, size_t length, size_t stride, const char *filter)
{
	trace_range(start, length, filter);
	touch(start, length, stride);
	return traced_events();
}

TEST_F(trace, plain_fault_has_no_cause)
{
	EXPECT_EQ(3, faults_on_touch(map(3 * PAGE), 3 * PAGE, PAGE, "causes == 0 && total_ns > 0"));
}

TEST_F(trace, huge)
{
	char *start = map_blocks(2);

	EXPECT_EQ(2, faults_on_touch(start, 2 * BLOCK, BLOCK,
				     text("causes == %d && alloc_ns > 0 && clear_ns > 0", HUGE)));
	EXPECT_STREQ("HH", block_map(start, 2));
}

TEST_F(trace, multi_size)
{
	char *start = map_blocks(1);

	set_size_enabled(BLOCK, "never");
	set_size_enabled(MEDIUM, "always");
	EXPECT_EQ(2, faults_on_touch(start, 2 * MEDIUM, PAGE, text("causes == %d", MULTI_SIZE)));
	EXPECT_EQ(MEDIUM, folio_size(start));
}

TEST_F(trace, pool)
{
	char *start = map_blocks(1);

	fill_pool(0, 2);
	load(CARELESS);
	EXPECT_EQ(1, faults_on_touch(start, BLOCK, BLOCK,
				     text("causes == %d", HUGE | POOL)));
	EXPECT_STREQ("H", block_map(start, 1));
}

TEST_F(trace, zero_page)
{
	char *start = map_blocks(2);

	advise(start + BLOCK, BLOCK, MADV_NOHUGEPAGE);
	trace_range(start, 2 * BLOCK, text("causes == %d", ZERO_PAGE));
	/* The huge zero page, and then the small one */
	read_pages(start, BLOCK + PAGE);
	EXPECT_EQ(2, traced_events());
	EXPECT_EQ(0, resident_bytes(start, 2 * BLOCK));
}

TEST_F(trace, copy_on_write)
{
	char *start = map(PAGE);
	unsigned long shared;

	touch(start, PAGE, PAGE);
	shared = page_frame(start);
	if (!fork_until_held()) {
		hold();
		_exit(0);
	}
	EXPECT_EQ(1, faults_on_touch(start, PAGE, PAGE, text("causes == %d", COW)));
	EXPECT_NE(shared, page_frame(start));
}

TEST_F(trace, fallback_failure_and_compaction)
{
	char *start = map_blocks(5);

	fragment_memory(16 * BLOCK, PAGE);
	EXPECT_EQ(1, faults_on_touch(start, BLOCK, BLOCK,
				     text("causes == %d", FALLBACK | HUGE_FAILED)));
	EXPECT_STREQ(".", block_map(start, 1));

	advise(start + BLOCK, 4 * BLOCK, MADV_HUGEPAGE);
	EXPECT_GT(faults_on_touch(start + BLOCK, 4 * BLOCK, BLOCK,
				  text("causes & %d", COMPACTION)), 0);
}

TEST_F(trace, reclaim_for_the_cgroup)
{
	char *spare, *start = map_blocks(2);

	set(THP "enabled", "madvise");
	join_cgroup("tight");
	spare = dense_blocks(2);
	advise(spare, 2 * BLOCK, MADV_FREE);
	write_text(CGROUPS "tight/memory.max", text("%zu", 3 * BLOCK));
	EXPECT_GT(faults_on_touch(start, 2 * BLOCK, PAGE, text("causes & %d", RECLAIM)), 0);
	EXPECT_LT(resident_bytes(spare, 2 * BLOCK), 2 * BLOCK);
}

TEST_F(trace, threshold_hides_shorter_faults)
{
	char *start = map_blocks(2);

	trace_range(start, 2 * BLOCK, "total_ns > 0");
	set_number(CBMM "fault_threshold_us", 1000000);
	EXPECT_STREQ("H", touch_blocks(start, 1));
	EXPECT_EQ(0, traced_events());
	set_number(CBMM "fault_threshold_us", 1);
	EXPECT_STREQ("H", touch_blocks(start + BLOCK, 1));
	EXPECT_EQ(1, traced_events());
}

static long histogram_count(const char *cause)
{
	struct record record;

	if (!find_records(DEBUGFS "faults", text("cause=%s", cause), &record))
		return 0;
	return field(&record, "count");
}

TEST_F(trace, histograms_count_while_they_are_on)
{
	long huge = histogram_count("huge"), all = histogram_count("all");
	long in_buckets = 0, most = 0;
	struct record record;

	set(CBMM "fault_histograms", "1");
	ASSERT_STREQ("HHH", touch_blocks(map_blocks(3), 3));
	set(CBMM "fault_histograms", "0");
	ASSERT_STREQ("H", touch_blocks(map_blocks(1), 1));
	EXPECT_EQ(huge + 3, histogram_count("huge"));
	EXPECT_GE(histogram_count("all"), all + 3);

	ASSERT_EQ(1, find_records(DEBUGFS "faults", "cause=huge", &record));
	for (char *at = record.line; (at = strstr(at, " lt_"));) {
		long bound = strtol(at + strlen(" lt_"), &at, 10);
		long count = atol(at + 1);

		in_buckets += count;
		most += count * bound;
	}
	EXPECT_EQ(huge + 3, in_buckets);
	EXPECT_LT(field(&record, "total"), most);
	EXPECT_GE(field(&record, "total"), most / 2);
}

TEST_HARNESS_MAIN
