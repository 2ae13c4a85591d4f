// SPDX-License-Identifier: GPL-2.0
/* The pool of zeroed huge pages. */
#include "fixture.h"

#define POOL_BLOCKS	16
#define POOL_BYTES	(POOL_BLOCKS * BLOCK)
#define FREE_BLOCKS	48

CBMM_FIXTURE(pool)

TEST_F(pool, serves_faults_that_may_not_wait_for_zeroing)
{
	char *start;

	set_number(CBMM "pool_max_mb", 4 * BLOCK / MB);
	load(CARELESS "stall,,,,%ld",
	     read_number(text(CBMM "node0/hugepages-%zukB/zero_ns", BLOCK / KB)) / 2);
	start = map_blocks(16);
	ASSERT_TRUE(eventually(pool_pages(0) == 4));
	EXPECT_STREQ("HHHH", touch_blocks(start, 4));
	ASSERT_TRUE(eventually(pool_pages(0) == 4));
	EXPECT_STREQ("HHHH", touch_blocks(start + 4 * BLOCK, 4));

	set(CBMM "models/prezero", "0");
	ASSERT_TRUE(eventually(!pool_pages(0)));
	EXPECT_STREQ("....", touch_blocks(start + 8 * BLOCK, 4));
}

TEST_F(pool, pages_are_zero_after_memory_was_dirtied)
{
	unsigned long dirtied[FREE_BLOCKS];
	int count = 0, reused = 0;
	char *start;
	long hits;

	leave_free(FREE_BLOCKS * BLOCK);
	start = map_blocks(FREE_BLOCKS);
	while (count < FREE_BLOCKS && !strcmp("H", touch_blocks(start + count * BLOCK, 1))) {
		memset(start + count * BLOCK, 0xa5, BLOCK);
		dirtied[count] = page_frame(start + count * BLOCK);
		count++;
	}
	unmap(start, FREE_BLOCKS * BLOCK);

	fill_pool(0, POOL_BLOCKS);
	load(CARELESS);
	hits = vmstat("cbmm_pool_hit");
	start = map_blocks(POOL_BLOCKS);
	EXPECT_TRUE(all_zero(start, POOL_BYTES));
	EXPECT_EQ(POOL_BYTES, huge_bytes(start, POOL_BYTES));
	EXPECT_EQ(hits + POOL_BLOCKS, vmstat("cbmm_pool_hit"));

	for (int i = 0; i < POOL_BLOCKS; i++) {
		for (int j = 0; j < count; j++)
			reused += page_frame(start + i * BLOCK) == dirtied[j];
	}
	EXPECT_GE(reused, POOL_BLOCKS / 2);
}

TEST_F(pool, empty_and_asleep_without_a_profiled_process)
{
	pid_t thread = find_kernel_thread("kprezerod0");
	long wakeups;

	ASSERT_EQ(0, finish(fill_pool(0, 4)));
	map_blocks(POOL_BLOCKS);
	EXPECT_TRUE(eventually(!pool_pages(0)));
	settle();
	wakeups = read_key(proc_path(thread, "status"), "voluntary_ctxt_switches");
	sparse_blocks(2);
	settle();
	EXPECT_EQ(0, pool_pages(0));
	EXPECT_EQ(wakeups, read_key(proc_path(thread, "status"), "voluntary_ctxt_switches"));
}

TEST_F(pool, unprofitable_memory_is_no_demand)
{
	load("huge,any,,,1us");
	map_blocks(POOL_BLOCKS);
	settle();
	EXPECT_EQ(0, pool_pages(0));
}

TEST_F(pool, process_without_a_profile_takes_nothing)
{
	long hits = vmstat("cbmm_pool_hit");

	fill_pool(0, 2);
	EXPECT_STREQ("HH", touch_blocks(map_blocks(2), 2));
	EXPECT_EQ(hits, vmstat("cbmm_pool_hit"));
}

TEST_F(pool, follows_its_cap)
{
	fill_pool(0, 8);
	settle();
	EXPECT_EQ(8, pool_pages(0));
	set_number(CBMM "pool_max_mb", 2 * BLOCK / MB);
	EXPECT_TRUE(eventually(pool_pages(0) == 2));
	set(CBMM "mode", "off");
	EXPECT_TRUE(eventually(!pool_pages(0)));
}

static size_t present_bytes(void)
{
	FILE *zones = open_records("/proc/zoneinfo");
	struct record record;
	size_t pages = 0;

	while (next_record(zones, "present", &record))
		pages += atol(strstr(record.line, "present") + strlen("present"));
	fclose(zones);
	return pages * PAGE;
}

TEST_F(pool, never_exceeds_a_sixteenth_of_the_node)
{
	long node_blocks = present_bytes() / BLOCK;

	set_number(CBMM "pool_max_mb", node_blocks * BLOCK / MB);
	load("huge,any,,,1s");
	map_blocks(node_blocks / 2);
	EXPECT_TRUE(eventually(pool_pages(0) > node_blocks / 32));
	settle();
	EXPECT_LE(pool_pages(0), node_blocks / 16);
}

TEST_F(pool, counts_as_available_memory)
{
	long free, available;

	leave_free(4 * POOL_BYTES);
	free = meminfo_bytes("MemFree");
	available = meminfo_bytes("MemAvailable");
	fill_pool(0, POOL_BLOCKS);
	EXPECT_LT(meminfo_bytes("MemFree"), free - POOL_BYTES * 3 / 4);
	EXPECT_GT(meminfo_bytes("MemAvailable"), available - POOL_BYTES / 4);
}

TEST_F(pool, page_is_charged_to_the_cgroup_that_takes_it)
{
	long hits = vmstat("cbmm_pool_hit");
	char *start;

	fill_pool(0, 8);
	EXPECT_LT(read_number(CGROUPS "main/memory.current"), 2 * BLOCK);
	join_cgroup("taker");
	load(CARELESS);
	start = sparse_blocks(4);
	ASSERT_EQ(hits + 4, vmstat("cbmm_pool_hit"));
	EXPECT_EQ(4, read_number(CGROUPS "taker/memory.current") / BLOCK);
	EXPECT_LT(read_number(CGROUPS "main/memory.current"), 2 * BLOCK);
	unmap(start, 4 * BLOCK);
	EXPECT_TRUE(eventually(read_number(CGROUPS "taker/memory.current") < BLOCK));
}

TEST_F(pool, process_can_use_all_memory)
{
	long kills = vmstat("oom_kill");
	size_t length;
	char *start;

	leave_free(FREE_BLOCKS * BLOCK);
	fill_pool(0, POOL_BLOCKS);
	/* More than there is, unless the pool gives way */
	length = meminfo_bytes("MemFree") + POOL_BYTES / 2;
	start = map(length);
	advise(start, length, MADV_NOHUGEPAGE);
	touch(start, length, PAGE);
	EXPECT_TRUE(intact(start, length, PAGE));
	EXPECT_LT(pool_pages(0), POOL_BLOCKS);
	EXPECT_EQ(kills, vmstat("oom_kill"));
}

TEST_HARNESS_MAIN
