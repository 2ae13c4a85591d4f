// SPDX-License-Identifier: GPL-2.0
/* The records of decisions: procfs, debugfs, the trace event and vmstat. */
#include "fixture.h"

#define MM_DECISIONS	"/proc/self/mm_decisions"
#define FLOOD_BLOCKS	4
#define MAX_FLOODS	64

CBMM_FIXTURE(record)

/* Two grants by row 1, three declines by row 2 and one without a row */
static char *decide_six_blocks(struct __test_metadata *_metadata)
{
	char *start;

	set(CBMM "models/prezero", "0");
	set(CBMM "models/promote", "0");
	load("huge,mmap,0,%zu,10ms\nhuge,mmap,%zu,%zu,1us", 2 * BLOCK, 2 * BLOCK, 5 * BLOCK);
	start = map_blocks(6);
	EXPECT_STREQ("HH....", touch_blocks(start, 6));
	return start;
}

TEST_F(record, mm_decisions_counts_by_row)
{
	char *start = decide_six_blocks(_metadata);

	EXPECT_EQ(1, find_records(MM_DECISIONS, "mode=on rows=2 applies=1 governed=1", NULL));
	EXPECT_EQ(1, find_records(MM_DECISIONS,
				  text("row=1 point=fault grant=2 decline=0 reasons=pays:2 address=%p",
				       start + BLOCK), NULL));
	EXPECT_EQ(1, find_records(MM_DECISIONS, "row=2 grant=0 decline=3 reasons=cost:3", NULL));
	EXPECT_EQ(1, find_records(MM_DECISIONS, "row=0 decline=1 reasons=no-row:1", NULL));
}

TEST_F(record, counts_start_again_at_fork_and_load)
{
	pid_t child;

	decide_six_blocks(_metadata);
	child = fork();
	if (!child)
		_exit(decisions(0, "fault", "pays"));
	EXPECT_EQ(0, finish(child));
	EXPECT_EQ(2, decisions(0, "fault", "pays"));
	load(CARELESS);
	EXPECT_EQ(0, decisions(0, "fault", "pays"));
}

TEST_F(record, debugfs_gives_the_inputs)
{
	char *start = decide_six_blocks(_metadata);
	struct record grant;

	ASSERT_EQ(1, find_records(DEBUGFS "decisions",
				  text("pid=%d address=%p point=fault verdict=grant reason=pays",
				       getpid(), start), &grant));
	EXPECT_EQ(BLOCK, field(&grant, "size"));
	EXPECT_EQ(10000000, field(&grant, "benefit"));
	EXPECT_STREQ("builtin", field_text(&grant, "model"));
	EXPECT_STREQ("free", field_text(&grant, "supply"));
	EXPECT_GT(field(&grant, "zero"), 0);
	EXPECT_GT(field(&grant, "took"), 0);
	EXPECT_EQ(field(&grant, "cost"),
		  field(&grant, "alloc") + field(&grant, "zero") + field(&grant, "memory"));
}

static long total(const char *words)
{
	struct record record;

	return find_records(DEBUGFS "stats", words, &record) ? field(&record, "count") : 0;
}

TEST_F(record, totals_in_vmstat_and_stats)
{
	long grants = vmstat("cbmm_fault_grant"), declines = vmstat("cbmm_fault_decline");
	long too_costly = total("point=fault verdict=decline reason=cost");
	long loads = vmstat("cbmm_profile_loaded");

	decide_six_blocks(_metadata);
	EXPECT_EQ(grants + 2, vmstat("cbmm_fault_grant"));
	EXPECT_EQ(declines + 4, vmstat("cbmm_fault_decline"));
	EXPECT_EQ(loads + 1, vmstat("cbmm_profile_loaded"));
	EXPECT_EQ(too_costly + 3, total("point=fault verdict=decline reason=cost"));
}

TEST_F(record, trace_event)
{
	start_trace("decision",
		    text("tgid == %d && size == %zu && row == 2 && benefit == 1000 && %s",
			 getpid(), BLOCK,
			 "point == \"fault\" && verdict == \"decline\" && reason == \"cost\""));
	decide_six_blocks(_metadata);
	EXPECT_EQ(3, traced_events());
}

TEST_F(record, odd_name_stays_one_word)
{
	struct record record;

	ASSERT_EQ(0, prctl(PR_SET_NAME, "a pid=1\\\n\xff%s"));
	decide_six_blocks(_metadata);
	ASSERT_EQ(6, find_records(DEBUGFS "decisions", text("pid=%d point=fault", getpid()),
				  &record));
	EXPECT_STREQ("a\\040pid\\0751\\134\\012\\377%s", field_text(&record, "comm"));
}

static long stats_field(const char *key)
{
	struct record record;

	snprintf(record.line, sizeof(record.line), "%s", read_text(DEBUGFS "stats"));
	return field(&record, key);
}

TEST_F(record, flood_overwrites_the_oldest_and_counts_them)
{
	char *oldest = decide_six_blocks(_metadata), *newest;
	long records = stats_field("records"), lost = stats_field("lost");

	/* A decision for each base page, until more were lost than were ever made before */
	set_size_enabled(MEDIUM, "madvise");
	load("huge-%zuK,any,,,1ns", MEDIUM / KB);
	for (int i = 0; i < MAX_FLOODS && stats_field("lost") <= records; i++)
		unmap(dense_blocks(FLOOD_BLOCKS), FLOOD_BLOCKS * BLOCK);
	load(CARELESS);
	newest = sparse_blocks(1);
	load("clear");

	EXPECT_GT(stats_field("lost"), lost);
	EXPECT_EQ(stats_field("records") - stats_field("lost"),
		  find_records(DEBUGFS "decisions", "", NULL));
	EXPECT_EQ(0, find_records(DEBUGFS "decisions",
				  text("pid=%d address=%p", getpid(), oldest), NULL));
	EXPECT_EQ(1, find_records(DEBUGFS "decisions",
				  text("pid=%d address=%p verdict=grant", getpid(), newest), NULL));
}

TEST_HARNESS_MAIN
