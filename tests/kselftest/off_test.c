// SPDX-License-Identifier: GPL-2.0
/* In mode "off" nothing runs and nothing is kept, whatever is loaded. Boot with cbmm=off. */
#include "fixture.h"

#define BLOCKS	2
#define LENGTH	(BLOCKS * BLOCK)
#define REGIONS	"/proc/self/mm_regions"

static int threads(void)
{
	return has_kernel_thread("kpromoted") + has_kernel_thread("kprezerod0");
}

static int names(const char *start)
{
	return find_records(REGIONS, text("start=%p", start), NULL);
}

static long kernel_memory(void)
{
	return meminfo_bytes("SUnreclaim") + meminfo_bytes("VmallocUsed");
}

/* Not the usual fixture, which switches CBMM on. This must be the first load since boot. */
FIXTURE(booted_off) {};

FIXTURE_SETUP(booted_off)
{
	if (geteuid() || access(CBMM, F_OK) || !strstr(read_text(CBMM "mode"), "[off]") ||
	    vmstat("cbmm_profile_loaded"))
		SKIP(return, "needs root, cbmm=off, and no load since boot");
}

FIXTURE_TEARDOWN_PARENT(booted_off)
{
	end_test();
}

TEST_F(booted_off, first_load_starts_nothing_until_switched_on)
{
	long before;
	char *start;

	set(THP "enabled", "madvise");
	before = kernel_memory();
	load_latency_without_density("");
	/* The log of decisions alone is over 1 MiB. */
	EXPECT_LT(kernel_memory() - before, (long)MB / 2);
	start = dense_blocks(BLOCKS);
	map_blocks(BLOCKS);
	settle();
	EXPECT_EQ(0, threads());
	EXPECT_EQ(0, names(start));
	EXPECT_EQ(0, pool_pages(0));
	EXPECT_EQ(0, huge_bytes(start, LENGTH));

	set(CBMM "mode", "on");
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_EQ(1, names(map_blocks(BLOCKS)));
	EXPECT_TRUE(eventually(pool_pages(0) > 0));
	EXPECT_EQ(2, threads());
}

CBMM_FIXTURE(off)

TEST_F(off, stops_the_threads_and_empties_the_pool)
{
	const long blocks = 8;

	fill_pool(0, blocks);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(2, threads());
		set(CBMM "mode", "off");
		EXPECT_EQ(0, pool_pages(0));
		/* A thread that has been stopped is listed until it is reaped. */
		EXPECT_TRUE(eventually(!threads()));
		set(CBMM "mode", "on");
		EXPECT_TRUE(eventually(pool_pages(0) == blocks));
	}
}

TEST_F(off, promotion_that_was_due_waits_for_on)
{
	char *start = base_page_blocks(BLOCKS);

	set(THP "enabled", "madvise");
	load_latency("");
	set(CBMM "mode", "off");
	settle();
	EXPECT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_EQ(0, read_number(CBMM "promote_queue"));
	set(CBMM "mode", "on");
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

TEST_F(off, names_are_not_given_and_are_right_afterwards)
{
	char *kept, *gone, *meanwhile;

	set(THP "enabled", "madvise");
	load("huge,mmap:%zu:0,,,1s", LENGTH);
	kept = map_blocks(BLOCKS);
	gone = map_blocks(BLOCKS);
	ASSERT_EQ(1, names(gone));

	set(CBMM "mode", "off");
	meanwhile = map_blocks(BLOCKS);
	unmap(gone, LENGTH);
	EXPECT_EQ(0, names(meanwhile));

	set(CBMM "mode", "on");
	EXPECT_EQ(1, names(kept));
	EXPECT_EQ(0, names(gone));
	EXPECT_EQ(0, names(meanwhile));
	EXPECT_EQ(1, names(map_blocks(BLOCKS + 1)));
	EXPECT_STREQ("HH", touch_blocks(kept, BLOCKS));
}

static long all_decisions(void)
{
	FILE *file = open_records("/proc/vmstat");
	struct record record;
	long count = 0;

	while (next_record(file, "", &record)) {
		if (!strncmp(record.line, "cbmm_", 5) &&
		    (strstr(record.line, "_grant ") || strstr(record.line, "_decline ")))
			count += atol(strchr(record.line, ' '));
	}
	fclose(file);
	return count;
}

TEST_F(off, nothing_is_recorded_split_or_given_back)
{
	char *bloated, *thinned;
	long decided;

	join_cgroup("job");
	bloated = large_pages(LENGTH, BLOCK, MEDIUM);
	thinned = large_pages(BLOCK, BLOCK, PAGE);
	load_latency("eager,mmap,,,100%\nnode,any,,,0");
	set(CBMM "mode", "off");
	decided = all_decisions();

	advise(thinned + PAGE, BLOCK - PAGE, MADV_DONTNEED);
	sparse_blocks(1);
	settle();
	EXPECT_EQ(BLOCK, folio_size(thinned));
	reclaim("job", LENGTH);
	EXPECT_EQ(LENGTH, huge_bytes(bloated, LENGTH));
	EXPECT_EQ(decided, all_decisions());

	set(CBMM "mode", "on");
	reclaim("job", 2 * LENGTH);
	EXPECT_EQ(LENGTH / MEDIUM * PAGE, resident_bytes(bloated, LENGTH));
}

static void report_heap(void)
{
	printf("%s ", touch_blocks(align_up(grow_heap(2 * BLOCK), BLOCK), 1));
}

ROLE(switch_on)
{
	report_heap();
	write_text(CBMM "mode", "on");
	report_heap();
}

/* A row for the heap needs to know where the new program's heap is. */
TEST_F(off, profile_still_passes_through_fork_and_exec)
{
	set(THP "enabled", "madvise");
	set(CBMM "mode", "off");
	load("huge,heap,,,1s");
	EXPECT_STREQ(". H ", run_role(SELF, "switch_on"));
}

TEST_HARNESS_MAIN
