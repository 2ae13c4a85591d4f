// SPDX-License-Identifier: GPL-2.0
/*
 * A process that keeps its CPU busy does its own promotion. Spinning is dear under
 * emulation, so the sizes are small. No test needs a fast machine: each compares
 * one time with another.
 */
#include <limits.h>
#include <pthread.h>
#include <time.h>

#include "fixture.h"

#define BLOCKS		12
#define LENGTH		(BLOCKS * BLOCK)
#define MS		1000000L
#define TAG		0x1111000000000000
#define WRITERS		3

CBMM_FIXTURE(own_work)

struct spin {
	long elapsed, used;
	/* Of the thread's CPU time, what did not go to its loop */
	long taken;
	long own_work, promoter;
	size_t huge;
};

static char *start_job(size_t blocks)
{
	char *start;

	pin_to_cpu(0);
	set(CBMM "models/prezero", "0");
	set_number(CBMM "promote_busy_percent", 1);
	set_number(CBMM "promote_idle_percent", 1);
	join_cgroup("job");
	start = base_page_blocks(blocks);
	fill_words(start, blocks * BLOCK, TAG);
	return start;
}

/* Spins for some milliseconds, and returns the CPU time by which rounds were held up. */
static long spin_a_while(void)
{
	long last = clock_ns(CLOCK_THREAD_CPUTIME_ID), shortest = LONG_MAX, total = 0;
	const int rounds = 200;

	for (int round = 0; round < rounds; round++) {
		long now;

		for (int i = 0; i < 25000; i++)
			asm volatile("");
		now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (now - last < shortest)
			shortest = now - last;
		total += now - last;
		last = now;
	}
	return total - rounds * shortest;
}

/* Spins until all is huge, or for @limit ns. */
static struct spin spin(const char *start, size_t length, long limit)
{
	long began = clock_ns(CLOCK_MONOTONIC), used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	long own_work = vmstat("cbmm_promote_own_us"), promoter;
	struct spin spin = {};
	clockid_t clock;

	if (clock_getcpuclockid(find_kernel_thread("kpromoted"), &clock))
		die("kpromoted has no clock");
	promoter = clock_ns(clock);
	while (spin.huge < length && spin.elapsed < limit) {
		spin.taken += spin_a_while();
		spin.huge = huge_bytes(start, length);
		spin.elapsed = clock_ns(CLOCK_MONOTONIC) - began;
	}
	spin.used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used;
	spin.own_work = (vmstat("cbmm_promote_own_us") - own_work) * 1000;
	spin.promoter = clock_ns(clock) - promoter;
	ksft_print_msg("%zu blocks in %ld ms: own work %ld us, taken %ld us, kpromoted %ld us\n",
		       spin.huge / BLOCK, spin.elapsed / MS, spin.own_work / 1000, spin.taken / 1000,
		       spin.promoter / 1000);
	fflush(stdout);
	return spin;
}

/* Ample for a tenth of the CPU, and soon over if that is not forthcoming */
static long spin_limit(void)
{
	return (debugging_kernel() ? 20000 : 3000) * MS;
}

TEST_F(own_work, goes_far_beyond_the_promoter_and_needs_the_row)
{
	char *start = start_job(BLOCKS);
	struct spin with, without;

	load_latency("");
	with = spin(start, LENGTH, spin_limit());
	ASSERT_EQ(LENGTH, with.huge);
	EXPECT_TRUE(holds(start, LENGTH, TAG));
	EXPECT_GT(with.own_work, 2 * with.promoter);
	EXPECT_GE(with.taken, with.own_work / 2);
	/* A tenth, and the slice that was under way */
	EXPECT_LE(with.own_work, with.used * 11 / 100 + 2 * MS);

	load("clear");
	unmap(start, LENGTH);
	start = base_page_blocks(BLOCKS);
	load_latency_without_density("");
	without = spin(start, LENGTH, with.elapsed);
	EXPECT_LE(without.huge, LENGTH / 2);
	EXPECT_EQ(0, without.own_work);
}

TEST_F(own_work, does_not_change_the_price_of_a_whole_copy)
{
	long whole = read_number(CBMM "node0/copy_ns");
	char *start = start_job(2);

	load_latency("");
	ASSERT_EQ(2 * BLOCK, spin(start, 2 * BLOCK, spin_limit()).huge);
	EXPECT_EQ(whole, read_number(CBMM "node0/copy_ns"));
}

static long cpu_stat(const char *key)
{
	return read_key(CGROUPS "job/cpu.stat", key);
}

TEST_F(own_work, counts_against_the_quota)
{
	const long period_us = 20000, quota_us = period_us / 2;
	const size_t length = LENGTH / 2;
	char *start = start_job(length / BLOCK);
	long usage_us, elapsed_us;
	struct spin spun;

	limit_cgroup_cpu("job", quota_us, period_us);
	load_latency("");
	elapsed_us = clock_ns(CLOCK_MONOTONIC) / 1000;
	usage_us = cpu_stat("usage_usec");
	spun = spin(start, length, 2 * spin_limit());
	usage_us = cpu_stat("usage_usec") - usage_us;
	elapsed_us = clock_ns(CLOCK_MONOTONIC) / 1000 - elapsed_us;

	EXPECT_EQ(length, spun.huge);
	EXPECT_GT(spun.own_work, 0);
	EXPECT_GT(cpu_stat("nr_throttled"), 0);
	/* The cgroup paid for the loop and for the work, and had no more than its quota. */
	EXPECT_GE(usage_us * 1000, spun.used - spun.taken + spun.own_work / 2);
	EXPECT_LE(usage_us, (elapsed_us + 2 * period_us) * quota_us / period_us);
	EXPECT_LE(spun.own_work, usage_us * 1000 * 11 / 100 + 2 * MS);
}

TEST_F(own_work, is_all_that_a_throttled_process_gets)
{
	const size_t length = LENGTH / 2;
	char *start = start_job(length / BLOCK);
	struct spin spun;

	set_number(CBMM "promote_idle_percent", 100);
	limit_cgroup_cpu("job", 4000, 20000);
	while (!cpu_stat("nr_throttled"))
		spin_a_while();
	load_latency("");
	spun = spin(start, length, 5 * spin_limit());

	EXPECT_EQ(length, spun.huge);
	EXPECT_TRUE(holds(start, length, TAG));
	EXPECT_GT(spun.own_work, 5 * spun.promoter);
}

TEST_F(own_work, is_not_awaited_from_a_sleeper_in_a_throttled_cgroup)
{
	char *start = start_job(2);
	pid_t spinner;

	set_number(CBMM "promote_busy_percent", 10);
	set_number(CBMM "promote_idle_percent", 10);
	limit_cgroup_cpu("job", 2000, 20000);
	spinner = fork();
	if (!spinner) {
		unmap(start, 2 * BLOCK);
		for (;;)
			spin_a_while();
	}
	load_latency("");
	sleep(debugging_kernel() ? 10 : 2);
	EXPECT_EQ(2 * BLOCK, huge_bytes(start, 2 * BLOCK));
	EXPECT_GT(cpu_stat("nr_throttled"), 0);
	kill(spinner, SIGKILL);
	finish(spinner);
}

static pthread_barrier_t turn_over;

static void *spin_and_sleep(void *unused)
{
	keep_busy(10 * MS);
	pthread_barrier_wait(&turn_over);
	pause();
	return NULL;
}

/* As a runtime's work moves on. Whichever thread had the promotion is soon asleep for good. */
TEST_F(own_work, passes_from_thread_to_thread)
{
	const size_t length = LENGTH / 2;
	char *start = start_job(length / BLOCK);
	long own_work = vmstat("cbmm_promote_own_us"), end;
	long promoter = kernel_threads_ns("kpromoted");
	pthread_t thread;

	pthread_barrier_init(&turn_over, NULL, 2);
	load_latency("");
	end = clock_ns(CLOCK_MONOTONIC) + spin_limit() / 4;
	while (huge_bytes(start, length) < length && clock_ns(CLOCK_MONOTONIC) < end) {
		ASSERT_EQ(0, pthread_create(&thread, NULL, spin_and_sleep, NULL));
		pthread_barrier_wait(&turn_over);
	}
	EXPECT_EQ(length, huge_bytes(start, length));
	EXPECT_TRUE(holds(start, length, TAG));
	EXPECT_GT((vmstat("cbmm_promote_own_us") - own_work) * 1000,
		  2 * (kernel_threads_ns("kpromoted") - promoter));
}

#define WRITTEN (4 * BLOCK)

static struct writer {
	pthread_t thread;
	size_t *word;
	size_t rounds;
} writers[WRITERS];
static bool stop;

/* Counts in its own word of every page, so that a lost write is never made good. */
static void *keep_writing(void *argument)
{
	const size_t stride = PAGE / sizeof(size_t), words = WRITTEN / sizeof(size_t);
	struct writer *writer = argument;

	for (; !__atomic_load_n(&stop, __ATOMIC_RELAXED); writer->rounds++) {
		for (size_t word = 0; word < words; word += stride)
			((volatile size_t *)writer->word)[word]++;
		/* An emulator is slow to switch pages. */
		for (int i = 0; i < 100000; i++)
			asm volatile("");
	}
	return NULL;
}

TEST_F(own_work, loses_no_write_of_any_thread)
{
	long own_work = vmstat("cbmm_promote_own_us"), deadline;
	char *start = start_job(WRITTEN / BLOCK);

	load_latency("");
	for (int i = 0; i < WRITERS; i++) {
		writers[i].word = (size_t *)(start + (i + 1) * PAGE / WRITERS / 8 * 8) - 1;
		ASSERT_EQ(0, pthread_create(&writers[i].thread, NULL, keep_writing, &writers[i]));
	}
	deadline = clock_ns(CLOCK_MONOTONIC) + spin_limit();
	while (huge_bytes(start, WRITTEN) < WRITTEN && clock_ns(CLOCK_MONOTONIC) < deadline)
		usleep(10000);
	EXPECT_EQ(WRITTEN, huge_bytes(start, WRITTEN));
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);

	for (int i = 0; i < WRITERS; i++) {
		ASSERT_EQ(0, pthread_join(writers[i].thread, NULL));
		EXPECT_GT(writers[i].rounds, 0);
		for (size_t offset = 0; offset < WRITTEN; offset += PAGE)
			writers[i].word[offset / sizeof(size_t)] -= writers[i].rounds;
	}
	EXPECT_TRUE(holds(start, WRITTEN, TAG));
	EXPECT_GT(vmstat("cbmm_promote_own_us"), own_work);
}

TEST_HARNESS_MAIN
