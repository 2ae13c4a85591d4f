// SPDX-License-Identifier: GPL-2.0
/* An unprivileged user who asks for everything, beside one who asks for little. */
#include <sys/wait.h>

#include "fixture.h"

#define GREEDY		NOBODY
#define MODEST		(NOBODY - 1)
#define ABSURD		"huge,any,,,1000000s\nbloat,,,,100%\n"
#define MAX_ROWS	65536
#define POOL_BLOCKS	8
#define FEW_BLOCKS	3

CBMM_FIXTURE(greed)

/* As many rows as there may be, each with an index of its own, ending in ABSURD */
static char *largest_profile(void)
{
	char *rows = map(MAX_ROWS * 64), *end = rows;

	for (int i = 0; i < MAX_ROWS - 2; i++)
		end += sprintf(end, "huge,mmap:1G:%d,4K,8K,1000000s\n", i);
	strcpy(end, ABSURD);
	return rows;
}

/* The kernel's heap and anonymous pages, whether they are charged or not */
static long held_bytes(void)
{
	return meminfo_bytes("Slab") + meminfo_bytes("VmallocUsed") + meminfo_bytes("AnonPages");
}

TEST_F(greed, largest_profiles_stay_inside_the_cgroup)
{
	const long limit = 64 * MB, processes = 6;
	char *rows = largest_profile();
	long before = held_bytes(), loaded = 0;

	join_cgroup("greedy");
	write_text(CGROUPS "greedy/memory.max", text("%ld", limit));
	join_cgroup("main");
	for (int i = 0; i < processes; i++) {
		pid_t child = fork();
		int status;

		if (!child) {
			join_cgroup("greedy");
			become_user(GREEDY);
			if (!try_load(0, rows))
				hold();
			_exit(0);
		}
		ASSERT_EQ(child, waitpid(child, &status, WUNTRACED));
		loaded += WIFSTOPPED(status);
		EXPECT_LT(held_bytes() - before, limit + limit / 8);
	}
	/* They did not all fit. */
	EXPECT_GT(loaded, 1);
	EXPECT_GT(read_key(CGROUPS "greedy/memory.events", "oom"), 0);

	write_text(CGROUPS "greedy/cgroup.kill", "1");
	EXPECT_TRUE(eventually(held_bytes() - before < limit / 8));
}

/* Leaves processes under @rows, each with blocks of which it has touched a page. */
static void crowd(const char *rows, long processes, long blocks)
{
	if (fork_until_held())
		return;
	join_cgroup("greedy");
	become_user(GREEDY);
	load_into(0, rows);
	for (int i = 0; i < processes; i++) {
		if (!fork_until_held()) {
			sparse_blocks(blocks);
			break;
		}
	}
	hold();
	_exit(0);
}

TEST_F(greed, waiting_for_promotion_is_charged)
{
	const char *stat = CGROUPS "greedy/memory.stat";
	const long processes = 200;
	long slab, charged, promoted = vmstat("cbmm_promoted");

	set(THP "enabled", "madvise");
	set(CBMM "mode", "off");
	crowd(ABSURD, processes, 1);
	settle();
	slab = meminfo_bytes("SUnreclaim");
	charged = read_key(stat, "slab");
	set_number(CBMM "promote_idle_percent", 1);
	set(CBMM "mode", "on");
	ASSERT_TRUE(eventually(vmstat("cbmm_promoted") - promoted >= processes / 10));
	slab = meminfo_bytes("SUnreclaim") - slab;
	charged = read_key(stat, "slab") - charged;
	EXPECT_LT(slab - charged, processes * 2 * (long)KB);
}

/* Whoever charges a cgroup past memory.high must reclaim and sleep, unless it cannot wait. */
TEST_F(greed, promotion_is_not_throttled_by_a_cgroup)
{
	const char *events = CGROUPS "greedy/memory.events";
	const long processes = 200;
	long throttled, declined = vmstat("cbmm_collapse_decline");

	set(THP "enabled", "madvise");
	set(CBMM "mode", "off");
	crowd(ABSURD, processes, 1);
	write_text(CGROUPS "greedy/memory.high", "1M");
	settle();
	throttled = read_key(events, "high");
	set(CBMM "mode", "on");
	/* Each survey then has to be charged anew, since this empties the cached charges. */
	for (int i = 0; i < 300; i++) {
		write_text(CGROUPS "greedy/memory.high", "1M");
		usleep(10000);
	}
	EXPECT_GE(vmstat("cbmm_collapse_decline") - declined, processes);
	EXPECT_EQ(throttled, read_key(events, "high"));
}

/* Takes each page of the pool as soon as it is zeroed, and leaves the CPU idle for that. */
static void start_draining(void)
{
	if (fork())
		return;
	become_user(GREEDY);
	for (;;) {
		unmap(sparse_blocks(1), BLOCK);
		usleep(2 * read_number(CBMM "node0/prezero_ns") / 1000);
	}
}

TEST_F(greed, another_user_still_gets_pool_pages)
{
	/* No fault may wait for zeroing, so a huge page is one from the pool. */
	long stall = read_number(text(CBMM "node0/hugepages-%zukB/zero_ns", BLOCK / KB)) / 2;
	long hits = vmstat("cbmm_pool_hit");
	char *start;

	set_number(CBMM "pool_max_mb", POOL_BLOCKS * BLOCK / MB);
	set(CBMM "models/promote", "0");
	load("%sstall,,,,%ld", ABSURD, stall);
	for (int i = 0; i < 4; i++)
		start_draining();
	ASSERT_TRUE(eventually(vmstat("cbmm_pool_hit") > hits + 4 * POOL_BLOCKS));

	become_user(MODEST);
	load(CARELESS "stall,,,,%ld", stall);
	start = map_blocks(FEW_BLOCKS);
	usleep(100000);
	EXPECT_STREQ("HHH", touch_blocks(start, FEW_BLOCKS));
}

FIXTURE_VARIANT(rivalry) { bool fragmented; };
CBMM_FIXTURE(rivalry)
FIXTURE_VARIANT_ADD(rivalry, free_blocks) { false };
FIXTURE_VARIANT_ADD(rivalry, fragmented) { true };

TEST_F(rivalry, another_user_is_still_promoted)
{
	const long processes = 32, blocks = 4;
	const long obtainable = variant->fragmented ? processes : processes * blocks;
	long promoted = vmstat("cbmm_promoted");
	char *start;

	set(THP "enabled", "madvise");
	set(CBMM "mode", "off");
	crowd(largest_profile(), processes, blocks);
	/* Too little for all that the crowd wants, and each block takes a compaction. */
	if (variant->fragmented) {
		set(THP "enabled", "always");
		fragment_memory(obtainable * BLOCK, PAGE);
		set(THP "enabled", "madvise");
	}
	start = dense_blocks(FEW_BLOCKS);
	set_number(CBMM "promote_idle_percent", 5);
	set(CBMM "mode", "on");
	ASSERT_TRUE(eventually(vmstat("cbmm_promoted") > promoted));

	become_user(MODEST);
	load(CARELESS);
	EXPECT_BECOMES_HUGE(start, FEW_BLOCKS * BLOCK, 100);
	EXPECT_LT(vmstat("cbmm_promoted") - promoted, obtainable * 3 / 4);
}

/* Refusal costs no more for a long write: the kernel would fault on the rest. */
TEST_F(greed, input_past_a_limit_is_not_read)
{
	char *rows = largest_profile(), *line = map(64 * MB);
	int fd;

	become_user(GREEDY);
	memset(line, 'x', 2 * PAGE);
	unmap(line + 2 * PAGE, 64 * MB - 2 * PAGE);
	fd = open_file("/proc/self/mm_profile", O_WRONLY);
	EXPECT_EQ(-1, write(fd, line, 64 * MB));
	EXPECT_EQ(EFBIG, errno);

	fd = open_file("/proc/self/mm_profile", O_WRONLY);
	ASSERT_EQ(0, write_all(fd, rows));
	strcpy(line, ABSURD);
	EXPECT_EQ(-1, write(fd, line, 64 * MB));
	EXPECT_EQ(EFBIG, errno);
}

TEST_HARNESS_MAIN
