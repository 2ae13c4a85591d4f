// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU time of background work goes to the cgroup that gained. Each cgroup here
 * has one process, so what cpu.stat shows beyond that process's clock was charged.
 */
#include "fixture.h"

#define BLOCKS		12
#define LENGTH		(BLOCKS * BLOCK)
#define PAYS		"huge,any,,,1s\n"
#define MS		1000000L

CBMM_FIXTURE(charge)

static long usage_ns(const char *cgroup)
{
	return read_key(cgroup_path(cgroup, "cpu.stat"), "usage_usec") * 1000;
}

static long charged_ns(const char *cgroup, pid_t pid)
{
	return usage_ns(cgroup) - cpu_ns(pid);
}

/* It has the same profile as the gainer, and nothing to gain. */
static void start_bystander(void)
{
	load_into(fork_filled("bystander", map(PAGE), PAGE), PAYS);
	settle();
}

struct bill {
	long worked, charged;
};

/* Has a held process promoted. Nobody else may pay, such as @owner of the pages in the way. */
static struct bill promote(struct __test_metadata *_metadata, pid_t gainer, char *start,
			   const char *owner)
{
	struct bill bill = { kernel_threads_ns("kpromoted"), charged_ns("gainer", gainer) };
	long others = usage_ns(owner), bystander = usage_ns("bystander");

	load_into(gainer, PAYS);
	EXPECT_TRUE(eventually(huge_bytes_of(gainer, start, LENGTH) == LENGTH));
	/* A stock that nobody took has gone by then. */
	settle();
	bill.worked = kernel_threads_ns("kpromoted") - bill.worked;
	bill.charged = charged_ns("gainer", gainer) - bill.charged;
	ksft_print_msg("kpromoted worked for %ld us, and %ld us were charged\n",
		       bill.worked / 1000, bill.charged / 1000);
	fflush(stdout);

	EXPECT_LE(bill.charged, bill.worked + bill.worked / 20);
	EXPECT_LT(usage_ns(owner) - others, bill.worked / 50);
	EXPECT_LT(usage_ns("bystander") - bystander, bill.worked / 50);
	EXPECT_EQ(0, finish(gainer));
	return bill;
}

static struct bill promote_into_free_blocks(struct __test_metadata *_metadata)
{
	char *start = map_blocks(BLOCKS);

	set(CBMM "models/prezero", "0");
	start_bystander();
	return promote(_metadata, fork_filled("gainer", start, LENGTH), start, "bystander");
}

TEST_F(charge, promotion)
{
	struct bill bill = promote_into_free_blocks(_metadata);

	EXPECT_GE(bill.charged, bill.worked * 3 / 4);
}

/* Making the blocks came on top of copying. Up to four were made in vain, for the stock. */
static void expect_making_charged(struct __test_metadata *_metadata, struct bill copying,
				  struct bill all)
{
	long making = all.worked - copying.worked;

	ASSERT_GT(making, copying.worked / 10);
	EXPECT_GE(all.charged - copying.charged, making / 2);
}

TEST_F(charge, compaction)
{
	struct bill copying = promote_into_free_blocks(_metadata);
	char *start = map_blocks(BLOCKS);
	pid_t gainer;

	fragment_memory(2 * LENGTH, PAGE);
	gainer = fork_filled("gainer", start, LENGTH);
	expect_making_charged(_metadata, copying, promote(_metadata, gainer, start, "fragmenter"));
}

TEST_F_TIMEOUT(charge, dropping_cache, NO_TIMEOUT)
{
	char *start = map_blocks(BLOCKS);
	struct bill copying;
	size_t cached;
	pid_t gainer;

	if (!has_disk())
		SKIP(return, "needs " DISK);
	copying = promote_into_free_blocks(_metadata);
	fill_with_cache(4 * LENGTH);
	vacate_cache(LENGTH);
	gainer = fork_filled("gainer", start, LENGTH);
	top_up_cache();
	cached = cold_cache_bytes();

	expect_making_charged(_metadata, copying, promote(_metadata, gainer, start, "cache"));
	EXPECT_LT(cold_cache_bytes(), cached - BLOCK);
}

/* The pool is filled for one process, and another takes half of it. */
TEST_F(charge, zeroing)
{
	long zeroing = kernel_threads_ns("kprezerod"), charged, asked;
	char *start = map_blocks(BLOCKS / 2);
	pid_t gainer, asker;

	gainer = fork_until_held();
	if (!gainer) {
		join_cgroup("gainer");
		hold();
		/* No fault may wait for zeroing, so a huge page is one from the pool. */
		load(PAYS "stall,,,,%ld",
		     read_number(text(CBMM "node0/hugepages-%zukB/zero_ns", BLOCK / KB)) / 2);
		touch(start, LENGTH / 2, BLOCK);
		hold();
		_exit(0);
	}
	charged = charged_ns("gainer", gainer);
	join_cgroup("asker");
	asker = fill_pool(0, BLOCKS);
	zeroing = kernel_threads_ns("kprezerod") - zeroing;
	join_cgroup("main");
	asked = charged_ns("asker", asker);

	step(gainer);
	ASSERT_EQ(LENGTH / 2, huge_bytes_of(gainer, start, LENGTH / 2));
	/* The pool is filled again meanwhile, and nobody has gained by that. */
	settle();
	charged = charged_ns("gainer", gainer) - charged;
	EXPECT_GE(charged, zeroing / 2 * 3 / 4);
	EXPECT_LE(charged, zeroing / 2 * 5 / 4);
	EXPECT_LT(charged_ns("asker", asker) - asked, zeroing / 10);
}

TEST_F(charge, reviews)
{
	long reviewing, charged, bystander;
	pid_t gainer;

	set(CBMM "models/prezero", "0");
	set(CBMM "models/promote", "0");
	start_bystander();
	gainer = fork_until_held();
	if (!gainer) {
		char *start;

		join_cgroup("gainer");
		load_growing(BELIEVED_DENSE);
		start = map_blocks(BLOCKS);
		for (int i = 0; i < BLOCKS; i++)
			touch(start + i * BLOCK, BLOCK / 8, PAGE);
		hold();
		_exit(0);
	}
	reviewing = kernel_threads_ns("kworker/u");
	charged = charged_ns("gainer", gainer);
	bystander = usage_ns("bystander");
	ASSERT_GT(charge("gainer"), LENGTH * 3 / 4);

	/* The guesses were wrong, and the reviews take them back. */
	ASSERT_TRUE(eventually(charge("gainer") < LENGTH / 4));
	reviewing = kernel_threads_ns("kworker/u") - reviewing;
	charged = charged_ns("gainer", gainer) - charged;
	EXPECT_GE(charged, reviewing / 2);
	EXPECT_LE(charged, reviewing + reviewing / 20);
	EXPECT_LT(usage_ns("bystander") - bystander, reviewing / 50);
}

#define PERIOD_US	20000
#define QUOTA_US	2000

FIXTURE_VARIANT(quota) { bool spinner; };
CBMM_FIXTURE(quota)
FIXTURE_VARIANT_ADD(quota, alone) { false };
/* It would use all of the quota, so the promotion has to come out of its time. */
FIXTURE_VARIANT_ADD(quota, beside_a_spinner) { true };

static pid_t start_spinner(void)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	join_cgroup("gainer");
	for (;;)
		keep_busy(MS);
}

TEST_F(quota, bounds_the_promotion_of_a_sleeper)
{
	char *start = map_blocks(2 * BLOCKS);
	long elapsed, worked, spun = 0, allowed, slack;
	pid_t gainer, spinner = 0;

	set(CBMM "models/prezero", "0");
	set_number(CBMM "promote_busy_percent", 50);
	gainer = fork_filled("gainer", start, 2 * LENGTH);
	limit_cgroup_cpu("gainer", QUOTA_US, PERIOD_US);
	if (variant->spinner)
		spinner = start_spinner();
	load_into(gainer, PAYS);

	/* From the first block, since the wait before it would count as restraint */
	ASSERT_TRUE(within_ms(500, huge_bytes_of(gainer, start, 2 * LENGTH)));
	worked = kernel_threads_ns("kpromoted");
	elapsed = clock_ns(CLOCK_MONOTONIC);
	if (spinner)
		spun = cpu_ns(spinner);
	EXPECT_TRUE(within_ms(5000, huge_bytes_of(gainer, start, 2 * LENGTH) == 2 * LENGTH));
	if (spinner)
		spun = cpu_ns(spinner) - spun;
	elapsed = clock_ns(CLOCK_MONOTONIC) - elapsed;
	worked = kernel_threads_ns("kpromoted") - worked;
	ksft_print_msg("in %ld ms: kpromoted %ld us, the spinner %ld us\n", elapsed / MS,
		       worked / 1000, spun / 1000);
	fflush(stdout);

	allowed = elapsed * QUOTA_US / PERIOD_US;
	/* A period at each end, and a collapse that is yet to be paid for */
	slack = 2 * QUOTA_US * 1000 + worked / BLOCKS;
	EXPECT_LE(worked, allowed / 4 + slack);
	if (spinner) {
		/* The scheduler stops it only at a tick. */
		EXPECT_LE(spun + worked, allowed + slack + 4 * MS);
		EXPECT_GE(spun, allowed / 2);
	}
	EXPECT_EQ(0, finish(gainer));
}

/* Or else each fault would add a page's zeroing to a debt that outlasts it by far. */
TEST_F(charge, pool_gives_nothing_to_a_cgroup_that_is_overdrawn)
{
	long zero_ns = read_number(text(CBMM "node0/hugepages-%zukB/zero_ns", BLOCK / KB));
	size_t huge;

	fill_pool(0, BLOCKS);
	join_cgroup("gainer");
	load(PAYS "stall,,,,%ld", zero_ns / 2);
	EXPECT_EQ(LENGTH / 2, huge_bytes(sparse_blocks(BLOCKS / 2), LENGTH / 2));

	ASSERT_TRUE(eventually(pool_pages(0) >= BLOCKS));
	limit_cgroup_cpu("gainer", QUOTA_US, PERIOD_US);
	huge = huge_bytes(sparse_blocks(BLOCKS), LENGTH);
	EXPECT_GT(huge, 0);
	EXPECT_LE(huge, LENGTH * 2 / 3);
}

TEST_HARNESS_MAIN
