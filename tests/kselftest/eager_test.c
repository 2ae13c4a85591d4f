// SPDX-License-Identifier: GPL-2.0
/* Eager paging: what is resident before the first touch. */
#include "fixture.h"

#define MAPPED	(64 * MB)
#define EAGER	(16 * MB)
/* Off a block's boundary, so that a huge page could stick out of the range */
#define OFFSET	(8 * MB + MEDIUM)

static char bss[MAPPED] __attribute__((aligned(64 * KB)));

/* Maps MAPPED bytes under a row of @chance for EAGER bytes at OFFSET. */
typedef char *(*entry_point)(const char *chance);

static void load_range(const char *region, size_t start, const char *chance)
{
	load("eager,%s,%zu,%zu,%s", region, start, start + EAGER, chance);
}

static char *by_mmap(const char *chance)
{
	load_range("mmap:64M", OFFSET, chance);
	return map(MAPPED);
}

static char *by_brk(const char *chance)
{
	char *start = align_up(sbrk(0), PAGE);

	load_range("heap", start - heap_origin() + OFFSET, chance);
	grow_heap(MAPPED + PAGE);
	return start;
}

static char *by_mremap(const char *chance)
{
	load_range("mmap:4M:0", OFFSET, chance);
	return move_mapping(map(4 * MB), 4 * MB, MAPPED);
}

static char *reserve(const char *chance)
{
	char *start;

	load_range("mmap:64M", OFFSET, chance);
	start = map_with(NULL, MAPPED, PROT_NONE, MAP_NORESERVE);
	if (resident_bytes(start, MAPPED))
		die("a reservation was populated");
	return start;
}

static char *by_mprotect(const char *chance)
{
	char *start = reserve(chance);

	if (mprotect(start + 4 * MB, 32 * MB, PROT_READ | PROT_WRITE))
		die("mprotect: %m");
	return start;
}

static char *by_overlay(const char *chance)
{
	char *start = reserve(chance);

	overlay(start + 4 * MB, 32 * MB);
	return start;
}

FIXTURE_VARIANT(entry) {
	entry_point map;
};

CBMM_FIXTURE(entry)

FIXTURE_VARIANT_ADD(entry, mmap) { by_mmap };
FIXTURE_VARIANT_ADD(entry, brk) { by_brk };
FIXTURE_VARIANT_ADD(entry, mremap) { by_mremap };
FIXTURE_VARIANT_ADD(entry, mprotect) { by_mprotect };
FIXTURE_VARIANT_ADD(entry, map_fixed) { by_overlay };

static long faults_on_touch(char *start, size_t length)
{
	char warm_up[sizeof(size_t)] __attribute__((aligned(sizeof(size_t))));
	long before;

	/* The code must not fault either. */
	touch(warm_up, sizeof(warm_up), PAGE);
	page_faults();
	before = page_faults();
	touch(start, length, PAGE);
	return page_faults() - before;
}

TEST_F(entry, populates_exactly_the_row)
{
	char *start = variant->map("100%");

	EXPECT_EQ(EAGER, resident_bytes(start, MAPPED));
	EXPECT_EQ(EAGER, resident_bytes(start + OFFSET, EAGER));
	EXPECT_EQ(0, faults_on_touch(start + OFFSET, EAGER));
}

TEST_F(entry, small_chance_populates_nothing)
{
	char *start = variant->map("1%");

	EXPECT_EQ(0, resident_bytes(start, MAPPED));
	EXPECT_GT(decisions(0, "eager", "cost"), 0);
}

CBMM_FIXTURE_ALWAYS_AND_MADVISE(pages);

TEST_F(pages, first_quarter)
{
	long populated = vmstat("cbmm_eager_pages");
	char *start;

	set(THP "enabled", variant->enabled);
	load("eager,mmap:64M,0,16M,100%%");
	start = map(MAPPED);
	EXPECT_EQ(EAGER, resident_bytes(start, MAPPED));
	EXPECT_EQ(populated + EAGER / PAGE, vmstat("cbmm_eager_pages"));
	EXPECT_TRUE(all_zero(start, MB));
	EXPECT_EQ(0, faults_on_touch(start, EAGER));
}

TEST_F(pages, huge_rows_choose_the_size)
{
	char *start;

	set(THP "enabled", variant->enabled);
	load("eager,mmap,0,%zu,100%%\nhuge,mmap,%zu,,10ms", 3 * BLOCK + PAGE, BLOCK);
	start = map_blocks(5);
	EXPECT_STREQ(".HH..", block_map(start, 5));
	EXPECT_EQ(3 * BLOCK + PAGE, resident_bytes(start, 5 * BLOCK));
}

CBMM_FIXTURE(eager)

ROLE(bss)
{
	size_t all = resident_bytes(bss + MB, MAPPED - 2 * MB);
	size_t inside = resident_bytes(bss + OFFSET, EAGER);

	printf("all=%zu inside=%zu faults=%ld", all, inside, faults_on_touch(bss + OFFSET, EAGER));
}

TEST_F(eager, bss_at_exec)
{
	size_t start = bss - data_origin() + OFFSET;
	struct record result;

	load_range("data", start, "100%");
	EXPECT_STREQ(text("all=%lu inside=%lu faults=0", EAGER, EAGER), run_role(SELF, "bss"));
	load_range("data", start, "1%");
	strcpy(result.line, run_role(SELF, "bss"));
	EXPECT_EQ(0, field(&result, "all"));
}

static size_t resident_after_using_half(int flags)
{
	char *start = map_with(NULL, 2 * EAGER, PROT_READ | PROT_WRITE, flags);
	size_t resident;

	touch(start, EAGER, PAGE);
	resident = resident_bytes(start, 2 * EAGER);
	unmap(start, 2 * EAGER);
	return resident;
}

TEST_F(eager, half_used_mapping_costs_no_more_than_on_demand)
{
	size_t on_demand;

	set(THP "enabled", "madvise");
	on_demand = resident_after_using_half(0);
	EXPECT_EQ(2 * on_demand, resident_after_using_half(MAP_POPULATE));
	load("eager,mmap:32M,0,16M,100%%\neager,mmap:32M,16M,,1%%");
	EXPECT_LE(resident_after_using_half(0), on_demand * 101 / 100);
	EXPECT_GT(decisions(0, "eager", "pays"), 0);
}

TEST_F(eager, one_call_populates_at_most_its_budget)
{
	set_number(CBMM "eager_max_mb", 6);
	load(ALL_EAGER);
	EXPECT_EQ(6 * MB, resident_bytes(map(MAPPED), MAPPED));
	EXPECT_EQ(6 * MB, resident_bytes(map(MAPPED), MAPPED));
	EXPECT_EQ(2, decisions(0, "eager", "budget"));
}

TEST_F(eager, only_writable_private_anonymous_memory)
{
	int file = open_file(SCRATCH "file", O_RDWR | O_CREAT);
	const int writable = PROT_READ | PROT_WRITE;
	char *stack;

	ASSERT_EQ(0, ftruncate(file, MB));
	load(ALL_EAGER);
	EXPECT_EQ(MB, resident_bytes(map(MB), MB));
	EXPECT_EQ(0, resident_bytes(map_with(NULL, MB, PROT_NONE, 0), MB));
	EXPECT_EQ(0, resident_bytes(map_with(NULL, MB, PROT_READ, 0), MB));
	EXPECT_EQ(0, resident_bytes(map_with(NULL, MB, writable, MAP_STACK), MB));
	EXPECT_EQ(0, resident_bytes(mmap(NULL, MB, writable, MAP_PRIVATE, file, 0), MB));
	EXPECT_EQ(0, resident_bytes(mmap(NULL, MB, writable, MAP_SHARED | MAP_ANONYMOUS, -1, 0), MB));

	stack = map_with(NULL, MB, PROT_NONE, MAP_STACK);
	ASSERT_EQ(0, mprotect(stack, MB, writable));
	EXPECT_EQ(0, resident_bytes(stack, MB));
}

TEST_F(eager, lock_on_fault_keeps_its_meaning)
{
	load(ALL_EAGER);
	ASSERT_EQ(0, mlockall(MCL_FUTURE | MCL_ONFAULT));
	EXPECT_EQ(0, resident_bytes(map(MB), MB));
}

TEST_F(eager, only_the_new_part_of_a_mapping)
{
	char *start;

	load(ALL_EAGER);
	start = map(MB);
	advise(start, MB, MADV_DONTNEED);
	ASSERT_EQ(0, mprotect(start, MB, PROT_READ | PROT_WRITE));
	EXPECT_EQ(0, resident_bytes(start, MB));
	start = move_mapping(start, MB, 2 * MB);
	EXPECT_EQ(0, resident_bytes(start, MB));
	EXPECT_EQ(MB, resident_bytes(start + MB, MB));
}

TEST_F(eager, model_can_be_switched_off)
{
	set(CBMM "models/eager", "0");
	load(ALL_EAGER);
	EXPECT_EQ(0, resident_bytes(map(MB), MB));
}

TEST_F(eager, stops_short_of_the_cgroup_limit)
{
	size_t resident;

	join_cgroup("small");
	write_text(CGROUPS "small/memory.max", "32M");
	load(ALL_EAGER);
	resident = resident_bytes(map(MAPPED), MAPPED);
	EXPECT_GT(resident, 0);
	EXPECT_LT(resident, 32 * MB);
	EXPECT_EQ(0, read_key(CGROUPS "small/memory.events", "max"));
	EXPECT_GT(decisions(0, "eager", "memory"), 0);
}

TEST_F(eager, stops_short_of_the_node_limit)
{
	long kills = vmstat("oom_kill");
	size_t cache = drop_cache(), resident;

	leave_free(MAPPED);
	load(ALL_EAGER);
	resident = resident_bytes(map(2 * MAPPED + cache), 2 * MAPPED + cache);
	EXPECT_GT(resident, 0);
	EXPECT_LT(resident, MAPPED + cache);
	EXPECT_EQ(kills, vmstat("oom_kill"));
}

TEST_HARNESS_MAIN
