// SPDX-License-Identifier: GPL-2.0
/*
 * The two strengths of give-back. Ordinary reclaim takes only the bloat that a
 * profile does not allow. The last resort takes any page of zeroes.
 */
#include "fixture.h"

#define BLOCKS	4
#define LENGTH	(BLOCKS * BLOCK)
/* Of bloated memory */
#define USED	(LENGTH / MEDIUM * PAGE)
/* For page tables, the test's own pages, and what each CPU charges in advance */
#define SLACK	(BLOCK / 2)
#define ANY_BLOAT "bloat,,,,100%"

/* Huge pages with one page in sixteen used */
static char *bloat(size_t length)
{
	/* The pool would be reclaimed first, and promotion would hide a split. */
	set(CBMM "models/prezero", "0");
	set(CBMM "models/promote", "0");
	return large_pages(length, BLOCK, MEDIUM);
}

static long oom_events(const char *cgroup)
{
	return read_key(cgroup_path(cgroup, "memory.events"), "oom");
}

static void reclaim_proactively(const char *cgroup)
{
	reclaim(cgroup, 4 * LENGTH);
}

static void lower_for_a_moment(const char *cgroup, const char *file, size_t bytes)
{
	write_text(cgroup_path(cgroup, file), text("%zu", bytes));
	write_text(cgroup_path(cgroup, file), "max");
}

static void lower_high(const char *cgroup)
{
	lower_for_a_moment(cgroup, "memory.high", USED + SLACK);
}

static void lower_max(const char *cgroup)
{
	lower_for_a_moment(cgroup, "memory.max", USED + SLACK);
}

static void run_kswapd(const char *cgroup)
{
	press_node(0);
	for (int i = 0; i < 3; i++) {
		wake_kswapd(0);
		settle();
	}
	relieve_node(0);
}

FIXTURE_VARIANT(gentle) { void (*squeeze)(const char *cgroup); };
CBMM_FIXTURE(gentle)
FIXTURE_VARIANT_ADD(gentle, memory_reclaim) { reclaim_proactively };
FIXTURE_VARIANT_ADD(gentle, memory_high) { lower_high };
FIXTURE_VARIANT_ADD(gentle, kswapd) { run_kswapd };

/* There is no swap, so each of these fails to get what it asks for. That is no emergency. */
TEST_F(gentle, reclaim_takes_only_what_bloat_forbids)
{
	char *full, *allowed, *bloated;

	join_cgroup("job");
	allowed = bloat(LENGTH);
	bloated = bloat(LENGTH);
	full = large_pages(LENGTH, BLOCK, PAGE);
	for (int i = 0; i < BLOCKS; i++)
		memset(full + i * BLOCK, 0, PAGE);
	load_latency(text("bloat,addr,%p,%p,95%%", allowed, allowed + LENGTH));

	variant->squeeze("job");
	EXPECT_EQ(LENGTH, huge_bytes(full, LENGTH));
	EXPECT_EQ(LENGTH, huge_bytes(allowed, LENGTH));
	EXPECT_EQ(USED, resident_bytes(bloated, LENGTH));
	EXPECT_LE(charge("job"), 2 * LENGTH + USED + SLACK);
	EXPECT_TRUE(intact(bloated, LENGTH, MEDIUM));
}

FIXTURE_VARIANT(protected) { const char *file; bool absolute; };
CBMM_FIXTURE(protected)
FIXTURE_VARIANT_ADD(protected, min) { "memory.min", true };
FIXTURE_VARIANT_ADD(protected, low) { "memory.low", false };

TEST_F(protected, cgroup_is_spared)
{
	/* Whichever way the search goes, it meets a protected one first. */
	static const char * const cgroups[] = { "first", "exposed", "last" };

	for (int i = 0; i < ARRAY_SIZE(cgroups); i++) {
		if (fork_until_held())
			continue;
		join_cgroup(cgroups[i]);
		bloat(LENGTH);
		load_latency("");
		hold();
		_exit(0);
	}
	write_text(cgroup_path("first", variant->file), "max");
	write_text(cgroup_path("last", variant->file), "max");

	/* memory.low yields when nothing else is left, so ask for no more than there is. */
	reclaim(".", variant->absolute ? 3 * LENGTH : LENGTH / 2);
	EXPECT_GE(charge("first"), LENGTH);
	EXPECT_GE(charge("last"), LENGTH);
	EXPECT_LE(charge("exposed"), LENGTH / 2 + SLACK);
}

FIXTURE_VARIANT(moved) { void (*squeeze)(const char *cgroup); const char *rows; };
CBMM_FIXTURE(moved)
FIXTURE_VARIANT_ADD(moved, gentle) { reclaim_proactively, "" };
FIXTURE_VARIANT_ADD(moved, last_resort) { lower_max, ANY_BLOAT };

/* Pages stay charged to the cgroup in which they were touched. */
TEST_F(moved, each_cgroup_gets_its_own_pages_back)
{
	char *old, *new;

	join_cgroup("old");
	old = bloat(LENGTH);
	join_cgroup("new");
	new = bloat(LENGTH);
	load_latency(variant->rows);

	variant->squeeze("new");
	EXPECT_LE(charge("new"), USED + SLACK);
	EXPECT_EQ(LENGTH, huge_bytes(old, LENGTH));

	/* That round has passed these pages over. */
	variant->squeeze("old");
	EXPECT_LE(charge("old"), USED + SLACK);
	EXPECT_EQ(0, oom_events("."));
	EXPECT_TRUE(intact(old, LENGTH, MEDIUM));
	EXPECT_TRUE(intact(new, LENGTH, MEDIUM));
}

TEST_F(moved, cgroup_that_was_left_gets_its_pages_back)
{
	char *start;

	join_cgroup("old");
	start = bloat(LENGTH);
	load_latency(variant->rows);
	join_cgroup("new");
	variant->squeeze("old");
	EXPECT_LE(charge("old"), USED + SLACK);
	EXPECT_EQ(0, oom_events("old"));
	EXPECT_TRUE(intact(start, LENGTH, MEDIUM));
}

CBMM_FIXTURE(last_resort)

/* Bloat that the profile allows, and that ordinary reclaim has already looked at */
static char *allowed_bloat(size_t length)
{
	char *start;

	write_text("/proc/self/oom_score_adj", "1000");
	join_cgroup("job");
	start = bloat(length);
	load_latency(ANY_BLOAT);
	reclaim_proactively("job");
	return start;
}

TEST_F(last_resort, before_a_charge_fails)
{
	char *start = allowed_bloat(LENGTH);

	ASSERT_EQ(LENGTH, huge_bytes(start, LENGTH));
	write_text(CGROUPS "job/memory.max", text("%zu", LENGTH + SLACK));
	dense_base_pages(LENGTH * 7 / 8);
	EXPECT_EQ(0, oom_events("job"));
	EXPECT_TRUE(intact(start, LENGTH, MEDIUM));
}

TEST_F(last_resort, before_a_lowered_limit_kills)
{
	char *start = allowed_bloat(LENGTH);

	ASSERT_EQ(LENGTH, huge_bytes(start, LENGTH));
	/* Protection is against reclaim, and not a reason to be killed. */
	write_text(CGROUPS "job/memory.min", "max");
	lower_for_a_moment(".", "memory.max", charge(".") - LENGTH / 2);
	EXPECT_EQ(0, oom_events("."));
	EXPECT_LE(resident_bytes(start, LENGTH), LENGTH / 2 + SLACK);
	EXPECT_TRUE(intact(start, LENGTH, MEDIUM));
}

TEST_F(last_resort, before_the_machine_runs_out)
{
	char *start = allowed_bloat(2 * LENGTH);
	long kills = vmstat("oom_kill");

	ASSERT_EQ(2 * LENGTH, huge_bytes(start, 2 * LENGTH));
	leave_free(LENGTH);
	dense_base_pages(meminfo_bytes("MemFree") + LENGTH / 2);
	EXPECT_EQ(kills, vmstat("oom_kill"));
	EXPECT_LT(resident_bytes(start, 2 * LENGTH), 2 * LENGTH);
	EXPECT_TRUE(intact(start, 2 * LENGTH, MEDIUM));
}

/* With min_ttl_ms it is kswapd that kills, as soon as it finds only young pages. */
TEST_F(last_resort, before_min_ttl_kills)
{
	const size_t length = 4 * LENGTH, step = BLOCK / 16;
	long kills = vmstat("oom_kill"), runs;
	size_t more;
	char *start;

	if (access(MGLRU, F_OK))
		SKIP(return, "needs CONFIG_LRU_GEN");
	set(MGLRU "enabled", "y");
	write_text("/proc/self/oom_score_adj", "1000");
	wake_kswapd(0);
	start = bloat(length);
	load_latency(ANY_BLOAT);
	leave_free(2 * LENGTH);
	more = meminfo_bytes("MemFree") + LENGTH / 2;
	runs = vmstat("pageoutrun");
	set_number(MGLRU "min_ttl_ms", 24 * 3600 * 1000);

	/* Slowly, so that kswapd comes before direct reclaim */
	for (size_t filled = 0; filled < more; filled += step) {
		dense_base_pages(step);
		usleep(10000);
	}
	set_number(MGLRU "min_ttl_ms", 0);
	EXPECT_GT(vmstat("pageoutrun"), runs);
	EXPECT_EQ(kills, vmstat("oom_kill"));
	EXPECT_LT(resident_bytes(start, length), length);
	EXPECT_TRUE(intact(start, length, MEDIUM));
}

FIXTURE_VARIANT(passed_by) { bool pinned; };
CBMM_FIXTURE(passed_by)
FIXTURE_VARIANT_ADD(passed_by, while_pinned) { true };
FIXTURE_VARIANT_ADD(passed_by, before_mremap) { false };

/* A search goes upwards, and stops as soon as it has enough. */
TEST_F(passed_by, last_resort_comes_back)
{
	char *upper, *lower;
	int pinned = -1;

	join_cgroup("job");
	upper = bloat(LENGTH);
	lower = bloat(LENGTH);
	ASSERT_LT(lower, upper);
	load_latency(ANY_BLOAT);
	if (variant->pinned)
		pinned = pin(lower, LENGTH, 0);
	settle();
	lower_for_a_moment("job", "memory.max", 2 * LENGTH - BLOCK / 4);
	ASSERT_GT(huge_bytes(upper, LENGTH), 0);

	if (variant->pinned)
		unpin(pinned);
	else
		upper = move_mapping(upper, LENGTH, LENGTH);
	lower_for_a_moment("job", "memory.max", 2 * USED + SLACK);
	EXPECT_EQ(0, oom_events("job"));
	EXPECT_TRUE(intact(upper, LENGTH, MEDIUM));
	EXPECT_TRUE(intact(lower, LENGTH, MEDIUM));
}

TEST_HARNESS_MAIN
