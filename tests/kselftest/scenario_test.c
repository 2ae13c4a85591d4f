// SPDX-License-Identifier: GPL-2.0
/*
 * Troubles that users of transparent huge pages have reported, each met with a
 * careless profile. The sizes in the comments are for 2 MiB blocks.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "fixture.h"

CBMM_FIXTURE(scenario)

static size_t resident_set(pid_t pid)
{
	size_t pages;

	if (sscanf(read_text(proc_path(pid, "statm")), "%*u %zu", &pages) != 1)
		die("cannot read statm");
	return pages * PAGE;
}

/* An allocator releases most of 256 MiB, and khugepaged fills it in again. */
TEST_F(scenario, regrowth)
{
	const size_t length = 128 * BLOCK, stride = 33 * PAGE;
	char *sparse, *dense;
	size_t kept;

	load(CARELESS);
	sparse = dense_blocks(128);
	dense = dense_blocks(16);
	for (size_t offset = 0; offset < length; offset += stride) {
		size_t end = offset + stride < length ? offset + stride : length;

		advise(sparse + offset + PAGE, end - offset - PAGE, MADV_DONTNEED);
	}
	kept = resident_bytes(sparse, length);
	ASSERT_EQ((length + stride - 1) / stride * PAGE, kept);

	settle();
	run_khugepaged();
	EXPECT_LE(resident_bytes(sparse, length), kept * 110 / 100);
	EXPECT_GE(huge_percent(dense, 16 * BLOCK), 90);
}

/* A read maps the huge zero page, which the first write then shatters. */
TEST_F(scenario, read_first)
{
	char *start;

	set(CBMM "models/promote", "0");
	load(CARELESS);
	start = map_blocks(64);
	read_pages(start, 64 * BLOCK);
	touch(start, 64 * BLOCK, PAGE);
	EXPECT_GE(huge_percent(start, 64 * BLOCK), 90);
}

/* Under a limit of 15 MiB, six bytes in six blocks, and then 8 MiB of real use */
static void run_in_small_container(struct __test_metadata *_metadata)
{
	char *touched[6];

	join_cgroup("container");
	write_text(CGROUPS "container/memory.max", text("%zu", 15 * BLOCK / 2));
	for (int i = 0; i < ARRAY_SIZE(touched); i++)
		touched[i] = sparse_blocks(1);
	ASSERT_STREQ("H", block_map(touched[0], 1));
	EXPECT_TRUE(intact(dense_blocks(4), 4 * BLOCK, PAGE));
	for (int i = 0; i < ARRAY_SIZE(touched); i++)
		EXPECT_TRUE(intact(touched[i], BLOCK, BLOCK));
	EXPECT_EQ(0, read_key(CGROUPS "container/memory.events", "oom"));
}

TEST_F(scenario, small_container)
{
	load(CARELESS);
	run_in_small_container(_metadata);
}

TEST_F(scenario, small_container_eager)
{
	load(CARELESS ALL_EAGER);
	run_in_small_container(_metadata);
}

/* MADV_HUGEPAGE on fragmented memory makes every first touch compact. */
TEST_F(scenario, advised_stall)
{
	const size_t blocks = 32;
	const int compaction = 0x040, reclaim = 0x080;
	long stalls;
	char *start;

	fragment_memory(2 * blocks * BLOCK, PAGE);
	load(CARELESS);
	start = map_blocks(blocks);
	advise(start, blocks * BLOCK, MADV_HUGEPAGE);
	set_number(CBMM "fault_threshold_us", 0);
	start_trace("fault", text("common_pid == %d && causes & %d", getpid(), compaction | reclaim));
	stalls = vmstat("compact_stall") + vmstat("pgscan_direct");

	for (size_t i = 0; i < blocks; i++) {
		touch(start + i * BLOCK, BLOCK, PAGE);
		usleep(1000);
	}
	EXPECT_GT(decisions(0, "fault", "no-free-page"), 0);
	EXPECT_EQ(0, traced_events());
	EXPECT_EQ(stalls, vmstat("compact_stall") + vmstat("pgscan_direct"));

	/* Enough to pay for compaction on a kernel slowed by debugging */
	load("huge,any,,,1s");
	EXPECT_BECOMES_HUGE(start, blocks * BLOCK, 90);
}

#define THREADS		200
#define STACK_USED	(16 * KB)

static pthread_barrier_t all_started;

static void *use_some_stack(void *unused)
{
	char frame[STACK_USED] __attribute__((aligned(sizeof(size_t))));

	touch(frame, sizeof(frame), KB);
	pthread_barrier_wait(&all_started);
	pause();
	return NULL;
}

/* Each thread's 2 MiB stack becomes resident at its first touch. */
TEST_F(scenario, thread_stacks)
{
	pthread_attr_t attributes;
	pthread_t thread;

	load(CARELESS ALL_EAGER);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, BLOCK);
	pthread_barrier_init(&all_started, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&thread, &attributes, use_some_stack, NULL));
	pthread_barrier_wait(&all_started);
	settle();
	run_khugepaged();
	EXPECT_LT(total_resident_bytes(), 8 * BLOCK);
}

/* A database forks to save itself, and its writes split every huge page. */
TEST_F(scenario, snapshot)
{
	const size_t blocks = 16, length = blocks * BLOCK;
	unsigned int seed = 1;
	pid_t saver;
	char *start;

	load(CARELESS);
	start = dense_blocks(blocks);
	ASSERT_EQ(length, huge_bytes(start, length));
	saver = fork_until_held();
	if (!saver) {
		hold();
		_exit(!intact(start, length, PAGE));
	}
	for (size_t i = 0; i < 16 * blocks; i++)
		start[rand_r(&seed) % (length / PAGE) * PAGE + PAGE / 2] = 1;
	ASSERT_EQ(0, huge_bytes(start, length));
	settle();
	run_khugepaged();
	EXPECT_EQ(0, huge_bytes(start, length));

	EXPECT_EQ(0, finish(saver));
	EXPECT_BECOMES_HUGE(start, length, 90);
	EXPECT_TRUE(intact(start, length, PAGE));
}

/* Memory that grows in small steps is touched before any block is whole. */
TEST_F(scenario, growing_heap)
{
	const size_t length = 64 * BLOCK, step = BLOCK / 16;
	char *start = align_up(sbrk(0), PAGE);

	grow_heap(start - (char *)sbrk(0));
	load(CARELESS);
	for (size_t grown = 0; grown < length; grown += step)
		touch(grow_heap(step), step, PAGE);
	EXPECT_BECOMES_HUGE(start, length, 90);
}

TEST_F(scenario, growing_mappings)
{
	const size_t step = BLOCK / 2 + PAGE, length = 128 * step;
	char *lowest = NULL;

	load(CARELESS);
	for (size_t grown = 0; grown < length; grown += step) {
		lowest = map(step);
		touch(lowest, step, PAGE);
	}
	EXPECT_BECOMES_HUGE(lowest, length, 90);
}

/* One machine-wide setting suits only some of the processes on a machine. */
TEST_F(scenario, neighbours)
{
	static const char * const profiles[] = { CARELESS, "huge,any,,,0", NULL };
	const size_t blocks = 4, length = blocks * BLOCK;

	for (int always = 0; always <= 1; always++) {
		char *start = map_blocks(blocks);
		pid_t pids[ARRAY_SIZE(profiles)];

		set(THP "enabled", always ? "always" : "madvise");
		for (int i = 0; i < ARRAY_SIZE(profiles); i++) {
			pids[i] = fork_until_held();
			if (pids[i])
				continue;
			if (profiles[i])
				load_into(0, profiles[i]);
			hold();
			touch(start, length, PAGE);
			hold();
			_exit(0);
		}
		for (int i = 0; i < ARRAY_SIZE(profiles); i++)
			step(pids[i]);
		settle();
		run_khugepaged();
		EXPECT_EQ(length, huge_bytes_of(pids[0], start, length));
		EXPECT_EQ(0, huge_bytes_of(pids[1], start, length));
		EXPECT_EQ(always ? length : 0, huge_bytes_of(pids[2], start, length));
	}
}

static void report_page_size(const char *who)
{
	printf("%s=%s ", who, gets_huge_page() ? "huge" : "small");
}

static void fork_and_exec(const char *name)
{
	const char *program = text(SCRATCH "%s", name);
	pid_t pid = fork();

	if (!pid) {
		execl(program, program, "--role", name, NULL);
		die("exec %s: %m", program);
	}
	if (finish(pid))
		die("%s failed", name);
}

ROLE(shell)
{
	report_page_size("shell");
	fork_and_exec("server");
}

ROLE(server)
{
	pid_t worker;

	report_page_size("server");
	worker = fork();
	if (!worker) {
		report_page_size("worker");
		_exit(0);
	}
	finish(worker);
	fork_and_exec("helper");
}

ROLE(helper)
{
	report_page_size("helper");
}

/* A policy meant for a server leaks to whatever starts it and whatever it starts. */
TEST_F(scenario, leaky_policy)
{
	copy_self(SCRATCH "shell", 0755);
	copy_self(SCRATCH "server", 0755);
	copy_self(SCRATCH "helper", 0755);

	set(THP "enabled", "madvise");
	load("exe,,,," SCRATCH "server\n" CARELESS);
	EXPECT_STREQ("shell=small server=huge worker=huge helper=small ",
		     run_role(SCRATCH "shell", "shell"));

	set(THP "enabled", "always");
	load("exe,,,," SCRATCH "server\nhuge,any,,,0");
	EXPECT_STREQ("shell=huge server=small worker=small helper=huge ",
		     run_role(SCRATCH "shell", "shell"));
}

/*
 * Populating 512 MiB under the mmap lock blocks every other mapper. Waits are
 * measured in the bytes populated meanwhile: the watcher shares a CPU with the
 * mapper and outranks it, so the mapper runs only while the watcher waits.
 */
#define EAGER_LENGTH	(256 * BLOCK)
#define SMALL_CHUNK	(4 * BLOCK)
#define WATCH_PAUSE_US	500

static void load_for_big_mapping(void)
{
	pin_to_cpu(0);
	load(CARELESS "eager,mmap:%zu,,,100%%", EAGER_LENGTH);
}

static void outrank_mapper(void)
{
	struct sched_param priority = { .sched_priority = 1 };

	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority))
		die("sched_setscheduler: %m");
}

static void *map_eagerly(void *unused)
{
	return map(EAGER_LENGTH);
}

TEST_F(scenario, blocked_mapper)
{
	size_t longest_wait = 0;
	pthread_t mapper;
	int calls = 0;
	void *start;

	load_for_big_mapping();
	outrank_mapper();
	ASSERT_EQ(0, pthread_create(&mapper, NULL, map_eagerly, NULL));
	while (pthread_tryjoin_np(mapper, &start)) {
		size_t before = resident_set(0);
		char *page = map(PAGE);
		size_t after = resident_set(0);

		unmap(page, PAGE);
		if (after > before + longest_wait)
			longest_wait = after - before;
		calls += after > SMALL_CHUNK && after < EAGER_LENGTH;
		usleep(WATCH_PAUSE_US);
	}
	EXPECT_EQ(EAGER_LENGTH, resident_bytes(start, EAGER_LENGTH));
	EXPECT_LE(longest_wait, SMALL_CHUNK);
	EXPECT_GE(calls, 4);
}

TEST_F(scenario, blocked_mapper_is_killed)
{
	struct rusage usage;
	size_t at_kill;
	pid_t mapper;
	int status;

	load_for_big_mapping();
	outrank_mapper();
	mapper = fork();
	if (!mapper) {
		map_eagerly(NULL);
		_exit(0);
	}
	while ((at_kill = resident_set(mapper)) < SMALL_CHUNK) {
		ASSERT_EQ(0, waitpid(mapper, NULL, WNOHANG));
		usleep(WATCH_PAUSE_US);
	}
	kill(mapper, SIGKILL);
	ASSERT_EQ(mapper, wait4(mapper, &status, 0, &usage));
	EXPECT_EQ(SIGKILL, status);
	EXPECT_LT(at_kill, EAGER_LENGTH / 2);
	EXPECT_LE(usage.ru_maxrss * KB, at_kill + SMALL_CHUNK);
}

ROLE(count_mappings)
{
	const size_t length = 2 * BLOCK + 134 * PAGE;
	char *first = map(length), *last = first;

	for (int i = 1; i < 100; i++)
		last = map(length);
	touch(align_up(last, BLOCK), PAGE, PAGE);
	printf("vmas=%d span=%td", find_records("/proc/self/maps", "rw-p", NULL), first - last);
}

/* Aligning 100 mappings of 4,632 KiB for huge pages keeps them from merging. */
TEST_F(scenario, layout)
{
	struct record stock;

	/* Or the heap may or may not touch the bss. */
	set("/proc/sys/kernel/randomize_va_space", "0");
	strcpy(stock.line, run_role(SELF, "count_mappings"));
	ASSERT_LT(field(&stock, "vmas"), 10);
	load(CARELESS);
	EXPECT_STREQ(stock.line, run_role(SELF, "count_mappings"));
}

TEST_HARNESS_MAIN
