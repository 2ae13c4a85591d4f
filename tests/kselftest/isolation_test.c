// SPDX-License-Identifier: GPL-2.0
/* Background work stays off isolated CPUs. Boot with isolcpus=. */
#include <glob.h>
#include <linux/kernel-page-flags.h>
#include <sched.h>

#include "fixture.h"

#define STAT_PROCESSOR 39

CBMM_FIXTURE(isolation)

#define NEED_ISOLATED_CPU(cpu) do {							\
	if (sscanf(read_text("/sys/devices/system/cpu/isolated"), "%d", &(cpu)) != 1)	\
		SKIP(return, "needs an isolated CPU");					\
} while (0)

static int node_of(int cpu)
{
	glob_t link;

	if (glob(text("/sys/devices/system/cpu/cpu%d/node[0-9]*", cpu), 0, NULL, &link))
		die("CPU %d has no node", cpu);
	return atoi(strrchr(link.gl_pathv[0], '/') + strlen("/node"));
}

static void expect_kept_off(struct __test_metadata *_metadata, const char *name, int cpu)
{
	pid_t thread = find_kernel_thread(name);
	cpu_set_t allowed;

	ASSERT_EQ(0, sched_getaffinity(thread, sizeof(allowed), &allowed));
	EXPECT_FALSE(CPU_ISSET(cpu, &allowed));
	EXPECT_NE(cpu, stat_field(thread, STAT_PROCESSOR));
}

TEST_F(isolation, threads_serve_an_isolated_cpu_from_elsewhere)
{
	char *start;
	int cpu, node;

	NEED_ISOLATED_CPU(cpu);
	node = node_of(cpu);
	pin_to_cpu(cpu);

	fill_pool(node, 2);
	expect_kept_off(_metadata, text("kprezerod%d", node), cpu);

	load("huge,any,,,1s\n" COLLAPSE_ONLY);
	start = dense_blocks(2);
	EXPECT_BECOMES_HUGE(start, 2 * BLOCK, 100);
	expect_kept_off(_metadata, "kpromoted", cpu);
	if (node)
		expect_kept_off(_metadata, text("kpromoted%d", node), cpu);
}

/* A new page that waits in an LRU batch of @cpu, and so tells whether that is drained */
static unsigned long leave_page_in_batch(int cpu)
{
	unsigned long *frame = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (frame == MAP_FAILED)
		die("mmap: %m");
	if (!fork_until_held()) {
		pin_to_cpu(cpu);
		/* After the last fault that fills a batch, and with room for a few more */
		do {
			*frame = page_frame(dense_base_pages(PAGE));
		} while (!frame_has_flag(*frame, KPF_LRU));
		*frame = page_frame(dense_base_pages(PAGE));
		hold();
		_exit(0);
	}
	return *frame;
}

TEST_F(isolation, lru_batches_are_not_drained_for_a_process_elsewhere)
{
	unsigned long waiting;
	char *start;
	int cpu, fd;

	NEED_ISOLATED_CPU(cpu);
	waiting = leave_page_in_batch(cpu);
	start = base_page_blocks(2);
	/* To promotion, a pin looks like a batch that holds the page. */
	fd = pin(start, PAGE, PIN_LOCKED);
	ASSERT_FALSE(frame_has_flag(waiting, KPF_LRU));

	load("huge,any,,,1s");
	EXPECT_BECOMES_HUGE(start + BLOCK, BLOCK, 100);
	settle();
	EXPECT_STREQ(".H", block_map(start, 2));
	EXPECT_FALSE(frame_has_flag(waiting, KPF_LRU));
	unpin(fd);
}

TEST_F(isolation, lru_batches_are_drained_for_a_process_that_runs_there)
{
	char *start;
	int cpu;

	NEED_ISOLATED_CPU(cpu);
	pin_to_cpu(cpu);
	load(CARELESS COLLAPSE_ONLY);
	start = dense_blocks(1);
	/* The batch now holds a reference. */
	advise(start, PAGE, MADV_COLD);
	EXPECT_BECOMES_HUGE(start, BLOCK, 100);
}

#define BLOCKS		12
#define LENGTH		(BLOCKS * BLOCK)
#define RESIDENT_LENGTH	(2 * LENGTH)

/* Keeps a few pages in each of many blocks, and exits with 1 if any has moved. */
static pid_t start_resident(int cpu)
{
	unsigned long frames[RESIDENT_LENGTH / MEDIUM];
	pid_t pid = fork_until_held();
	bool moved = false;
	char *start;

	if (pid)
		return pid;
	pin_to_cpu(cpu);
	start = dense_base_pages(RESIDENT_LENGTH);
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		advise(start + i * MEDIUM + PAGE, MEDIUM - PAGE, MADV_DONTNEED);
		frames[i] = page_frame(start + i * MEDIUM);
	}
	hold();
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		moved |= frames[i] != page_frame(start + i * MEDIUM);
	_exit(intact(start, RESIDENT_LENGTH, MEDIUM) ? moved : 2);
}

FIXTURE_VARIANT(resident) { bool isolated; };
CBMM_FIXTURE(resident)
FIXTURE_VARIANT_ADD(resident, of_an_isolated_cpu) { true };
/* This shows that the pages are in the way. */
FIXTURE_VARIANT_ADD(resident, of_another_cpu) { false };

TEST_F(resident, is_moved_for_others_unless_isolated)
{
	int cpu, here = sched_getcpu(), node = node_of(here), status;
	pid_t resident;
	char *start;

	NEED_ISOLATED_CPU(cpu);
	set(CBMM "models/prezero", "0");
	set(CBMM "models/node", "0");
	pin_to_cpu(here);
	bind_to_node(node);
	leave_free_on(node, RESIDENT_LENGTH + 12 * BLOCK);
	/* Blocks that may be emptied, but too few */
	if (!fork_until_held()) {
		/* Advice on a part of a huge page splits it. */
		for (int i = 0; i < 3; i++)
			advise(dense_blocks(1), PAGE, MADV_COLD);
		hold();
		_exit(0);
	}
	resident = start_resident(variant->isolated ? cpu : here);
	take_free_blocks();
	start = dense_blocks(BLOCKS);
	ASSERT_EQ(0, huge_bytes(start, LENGTH));

	load("huge,addr,%p,%p,1s", start, start + LENGTH);
	within_ms(10000, huge_bytes(start, LENGTH) == LENGTH);
	EXPECT_GE(huge_bytes(start, LENGTH), variant->isolated ? BLOCK : LENGTH);
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
	status = finish(resident);
	ASSERT_TRUE(WIFEXITED(status));
	EXPECT_EQ(!variant->isolated, WEXITSTATUS(status));
}

TEST_HARNESS_MAIN
