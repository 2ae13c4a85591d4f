// SPDX-License-Identifier: GPL-2.0
/* What a profile added, and the process never used, goes before any OOM kill. */
#include "fixture.h"

#define TIGHT	CGROUPS "tight/"
#define BLOCKS	4
#define LENGTH	(BLOCKS * BLOCK)
/* One page in so many bytes is written. */
#define STRIDE	MEDIUM
/* For page tables, and the pages that the test itself writes */
#define SLACK	(BLOCK / 2)

FIXTURE_VARIANT(give_back) {
	bool huge, medium, eager, collapsed;
};

typedef FIXTURE_VARIANT(give_back) bloat_kind_t;

CBMM_FIXTURE(give_back)

FIXTURE_VARIANT_ADD(give_back, huge) { .huge = true };
FIXTURE_VARIANT_ADD(give_back, multi_size) { .medium = true };
FIXTURE_VARIANT_ADD(give_back, eager) { .eager = true };
FIXTURE_VARIANT_ADD(give_back, eager_huge) { .eager = true, .huge = true };
FIXTURE_VARIANT_ADD(give_back, collapsed) { .huge = true, .collapsed = true };

/* A mapping that is all resident, and mostly unused */
static char *map_bloated(const bloat_kind_t *variant, size_t blocks)
{
	const char *region = text("mmap:%zu:0", blocks * BLOCK);
	size_t length = blocks * BLOCK;
	char *start;

	set_size_enabled(MEDIUM, "madvise");
	load("huge,%s,,,%s\nhuge-%zuK,%s,,,%s\neager,%s,,,%s\n%s",
	     region, variant->huge ? "1s" : "0",
	     MEDIUM / KB, region, variant->medium ? "1ms" : "0",
	     region, variant->eager ? "100%" : "0%",
	     variant->collapsed ? COLLAPSE_ONLY "bloat,,,,100%" : "");
	start = map_blocks(blocks);
	touch(start, length, STRIDE);
	if (!eventually(resident_bytes(start, length) == length))
		die("only %zu of %zu bytes are resident", resident_bytes(start, length), length);
	return start;
}

static void limit_to(size_t bytes)
{
	write_text(TIGHT "memory.max", text("%zu", bytes));
}

TEST_F(give_back, when_the_limit_is_lowered)
{
	const size_t limit = LENGTH / STRIDE * PAGE + SLACK;
	long given = vmstat("cbmm_given_back");
	char *start;

	join_cgroup("tight");
	start = map_bloated(variant, BLOCKS);
	limit_to(limit);
	EXPECT_LT(resident_bytes(start, LENGTH), limit);
	EXPECT_GE(vmstat("cbmm_given_back") - given, (LENGTH - limit) / PAGE);
	EXPECT_TRUE(intact(start, LENGTH, STRIDE));

	/* What was given back is ordinary memory again. */
	write_text(TIGHT "memory.max", "max");
	touch(start, LENGTH, PAGE);
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
	EXPECT_EQ(0, read_key(TIGHT "memory.events", "oom"));
}

TEST_F(give_back, when_a_fault_meets_the_limit)
{
	char *start, *more;

	join_cgroup("tight");
	start = map_bloated(variant, BLOCKS);
	limit_to(LENGTH + SLACK);
	more = dense_base_pages(LENGTH * 7 / 8);
	EXPECT_TRUE(intact(start, LENGTH, STRIDE));
	EXPECT_TRUE(intact(more, LENGTH * 7 / 8, PAGE));
	EXPECT_EQ(0, read_key(TIGHT "memory.events", "oom"));
}

/* Makes a mapping whose page tables, which fork copies, take @bytes. */
static void map_page_tables(size_t bytes)
{
	size_t length = bytes / PAGE * BLOCK;
	char *start = map_with(NULL, length, PROT_READ | PROT_WRITE, MAP_NORESERVE);

	advise(start, length, MADV_NOHUGEPAGE);
	touch(start, PAGE, PAGE);
	for (size_t offset = 0; offset < length; offset += BLOCK)
		read_pages(start + offset, PAGE);
}

static void expect_fork_at_the_limit(struct __test_metadata *_metadata, char *start)
{
	pid_t child;

	limit_to(read_number(TIGHT "memory.current") + SLACK / 2);
	ASSERT_EQ(LENGTH, resident_bytes(start, LENGTH));
	child = fork();
	if (!child)
		_exit(!intact(start, LENGTH, STRIDE));
	EXPECT_EQ(0, finish(child));
	EXPECT_LT(resident_bytes(start, LENGTH), LENGTH);
	EXPECT_TRUE(intact(start, LENGTH, STRIDE));
	EXPECT_EQ(0, read_key(TIGHT "memory.events", "oom"));
}

/* Fork holds the mmap lock, and copies the lower, younger mappings first. */
TEST_F(give_back, when_fork_meets_the_limit)
{
	char *start;

	join_cgroup("tight");
	start = map_bloated(variant, BLOCKS);
	map_page_tables(2 * SLACK);
	expect_fork_at_the_limit(_metadata, start);
}

TEST_F(give_back, when_fork_has_already_shared_the_pages)
{
	join_cgroup("tight");
	map_page_tables(2 * SLACK);
	expect_fork_at_the_limit(_metadata, map_bloated(variant, BLOCKS));
}

/* Where memory is fragmented, kswapd may be giving the bloat back already. That is left out. */
static size_t free_beside(const char *start, size_t length)
{
	size_t resident, free;

	do {
		resident = resident_bytes(start, length);
		free = meminfo_bytes("MemFree");
	} while (resident != resident_bytes(start, length));
	return free - (length - resident);
}

TEST_F(give_back, when_the_machine_runs_out)
{
	const size_t blocks = 2 * BLOCKS;
	long kills = vmstat("oom_kill");
	size_t cache;
	char *start;

	set(CBMM "models/prezero", "0");
	start = map_bloated(variant, blocks);
	cache = drop_cache();
	leave_free(LENGTH);
	/* Reclaim struggles well before the last page of the running programs has gone. */
	dense_base_pages(free_beside(start, blocks * BLOCK) + cache / 2 + LENGTH / 2);
	EXPECT_LT(resident_bytes(start, blocks * BLOCK), blocks * BLOCK);
	EXPECT_TRUE(intact(start, blocks * BLOCK, STRIDE));
	EXPECT_EQ(kills, vmstat("oom_kill"));
}

TEST_HARNESS_MAIN
