// SPDX-License-Identifier: GPL-2.0
/*
 * Many processes, and long backlogs. A small budget stands for a busy machine, and
 * costs only sleep. The deadlines are for the instruction clock.
 */
#include "fixture.h"

#define TENANTS		100
#define BACKLOG		48
#define POOL_BLOCKS	8
/* Surveys that have become rare come in bursts. */
#define WATCHED_SECONDS	32
#define MS		1000000L

CBMM_FIXTURE(tenants)

static void use_small_budget(int percent)
{
	pin_to_cpu(0);
	set(CBMM "models/prezero", "0");
	set_number(CBMM "promote_idle_percent", percent);
	set_number(CBMM "promote_busy_percent", percent);
}

static size_t huge_blocks_of(pid_t pid, const char *start, size_t blocks)
{
	return huge_bytes_of(pid, start, blocks * BLOCK) / BLOCK;
}

/* One dense block, and a fault elsewhere twice a second */
static pid_t start_tenant(char *block, int number)
{
	pid_t pid = fork_until_held();
	char *scratch;

	if (pid)
		return pid;
	touch(block, BLOCK, PAGE);
	scratch = map(PAGE);
	hold();
	usleep(number * 500000 / TENANTS);
	for (;;) {
		touch(scratch, PAGE, PAGE);
		advise(scratch, PAGE, MADV_DONTNEED);
		usleep(500000);
	}
}

static int huge_tenants(const pid_t *tenants, const char *block)
{
	int count = 0;

	for (int i = 0; i < TENANTS; i++)
		count += huge_blocks_of(tenants[i], block, 1);
	return count;
}

TEST_F(tenants, that_keep_faulting_become_huge_and_then_cost_little)
{
	char *block = map_blocks(1);
	long worked, copying, elapsed;
	pid_t tenants[TENANTS];

	use_small_budget(1);
	set(THP "enabled", "madvise");
	for (int i = 0; i < TENANTS; i++)
		tenants[i] = start_tenant(block, i);
	for (int i = 0; i < TENANTS; i++) {
		load_into(tenants[i], CARELESS COLLAPSE_ONLY);
		kill(tenants[i], SIGCONT);
	}

	/* Twice as long as the collapses alone take, at 1% */
	elapsed = clock_ns(CLOCK_MONOTONIC);
	do {
		sleep(1);
		copying = TENANTS * (BLOCK / PAGE) * read_number(CBMM "node0/copy_ns");
	} while (clock_ns(CLOCK_MONOTONIC) - elapsed < copying * 200);
	ASSERT_EQ(TENANTS, huge_tenants(tenants, block));

	worked = kernel_threads_ns("kpromoted");
	sleep(WATCHED_SECONDS);
	worked = kernel_threads_ns("kpromoted") - worked;
	ksft_print_msg("kpromoted then worked for %ld us\n", worked / 1000);
	fflush(stdout);
	/* 0.5% of a CPU for 500 of them */
	EXPECT_LT(worked, WATCHED_SECONDS * 1000 * MS / 200 * TENANTS / 500);
}

/* A process whose promotion has begun, with the greatest of benefits */
static pid_t start_backlog(char *start)
{
	pid_t pid = fork_filled("backlog", start, BACKLOG * BLOCK);

	load_into(pid, "huge,any,,,1s");
	if (!eventually(huge_blocks_of(pid, start, BACKLOG) >= 4))
		die("the backlog is not promoted");
	return pid;
}

TEST_F(tenants, newcomer_goes_before_the_backlog_of_its_own_user)
{
	char *start = map_blocks(BACKLOG);
	pid_t backlog, newcomer;

	use_small_budget(2);
	backlog = start_backlog(start);
	newcomer = fork_filled("newcomer", start, 2 * BLOCK);
	load_into(newcomer, CARELESS);
	EXPECT_TRUE(within_ms(1000, huge_blocks_of(newcomer, start, 2) == 2));
	EXPECT_LT(huge_blocks_of(backlog, start, BACKLOG), BACKLOG / 2);

	EXPECT_TRUE(eventually(huge_blocks_of(backlog, start, BACKLOG) == BACKLOG));
	EXPECT_EQ(0, finish(newcomer));
	EXPECT_EQ(0, finish(backlog));
}

/* The process on node 1 is too large to be done as a newcomer, and claims less. */
TEST_F(tenants, node_does_not_wait_for_another)
{
	const size_t blocks = BACKLOG / 3;
	char *start = map_blocks(BACKLOG);
	long worked, before;
	pid_t backlog;

	if (access("/sys/devices/system/node/node1/cpu1", F_OK))
		SKIP(return, "needs CPU 1 on node 1");
	use_small_budget(1);
	set(THP "enabled", "madvise");
	backlog = start_backlog(start);

	pin_to_cpu(1);
	touch(start, blocks * BLOCK, PAGE);
	before = huge_blocks_of(backlog, start, BACKLOG);
	worked = kernel_threads_ns("kpromoted1");
	load(CARELESS);
	EXPECT_BECOMES_HUGE(start, blocks * BLOCK, 100);
	worked = kernel_threads_ns("kpromoted1") - worked;

	/* Both went at the same pace, each on a budget of its own. */
	EXPECT_LT(huge_blocks_of(backlog, start, BACKLOG) - before, blocks * 3 / 2);
	EXPECT_GT(huge_blocks_of(backlog, start, BACKLOG) - before, blocks / 2);
	EXPECT_GT(worked, blocks * (BLOCK / PAGE) * read_number(CBMM "node1/copy_ns") / 2);
	EXPECT_EQ(blocks * BLOCK, bytes_on_node(start, blocks * BLOCK, 1));
	EXPECT_TRUE(intact(start, blocks * BLOCK, PAGE));
}

/* With what waits in per-CPU lists */
static long free_bytes(void)
{
	write_text(SYSCTL_VM "compact_memory", "1");
	return meminfo_bytes("MemFree");
}

TEST_F(tenants, pool_lapses_while_a_mapping_stays_untouched)
{
	char *start;
	long free;

	pin_to_cpu(0);
	set_number(CBMM "pool_max_mb", POOL_BLOCKS * BLOCK / MB);
	/* No fault may wait for zeroing, so a huge page is one from the pool. */
	load(CARELESS "stall,,,,%ld",
	     read_number(text(CBMM "node0/hugepages-%zukB/zero_ns", BLOCK / KB)) / 2);
	start = map_blocks(16 * POOL_BLOCKS);
	ASSERT_TRUE(eventually(pool_pages(0) == POOL_BLOCKS));
	free = free_bytes();

	ASSERT_TRUE(within_ms(15000, !pool_pages(0)));
	EXPECT_GT(free_bytes(), free + POOL_BLOCKS * BLOCK * 3 / 4);
	/* Nor does a survey bring the demand back. */
	dense_base_pages(BLOCK / 2);
	EXPECT_FALSE(within_ms(10000, pool_pages(0)));

	EXPECT_STREQ(".", touch_blocks(start, 1));
	EXPECT_TRUE(within_ms(2000, pool_pages(0) >= 4));
	EXPECT_STREQ("HHHH", touch_blocks(start + BLOCK, 4));
}

TEST_HARNESS_MAIN
