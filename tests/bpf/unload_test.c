// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the examples while processes fault. */
#include <sys/mman.h>

#include "model.h"

#define WORKERS		2
#define ROUNDS		3
#define STRIDE		(BLOCK / 4)

MODEL_FIXTURE(unload)

struct progress {
	_Atomic long huge;
	_Atomic long small;
	_Atomic bool stop;
};

static void keep_faulting(struct progress *progress)
{
	while (!progress->stop) {
		char *start = map_blocks(1);

		touch(start, BLOCK, STRIDE);
		if (huge_bytes(start, BLOCK))
			progress->huge++;
		else
			progress->small++;
		if (!intact(start, BLOCK, STRIDE))
			die("a page lost its contents");
		unmap(start, BLOCK);
	}
	_exit(0);
}

static void wait_for_more(_Atomic long *count, const char *what)
{
	long target = *count + 2;

	if (!eventually(*count >= target))
		die("a worker gets no %s pages", what);
}

static void load_example(int round, const pid_t *workers)
{
	if (round % 2) {
		model("load ranges");
		for (int i = 0; i < WORKERS; i++)
			model("add %d " PROFILE, workers[i]);
	} else {
		model("load headroom");
		model("add " CGROUPS "main 1M");
	}
}

TEST_F(unload, while_processes_fault)
{
	struct progress *progress = mmap(NULL, WORKERS * sizeof(*progress), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t workers[WORKERS];
	long huge[WORKERS];

	ASSERT_NE(MAP_FAILED, progress);
	write_profile(CARELESS);
	for (int i = 0; i < WORKERS; i++) {
		workers[i] = fork();
		if (!workers[i])
			keep_faulting(&progress[i]);
	}

	for (int round = 0; round < ROUNDS; round++) {
		load_example(round, workers);
		for (int i = 0; i < WORKERS; i++)
			wait_for_more(&progress[i].huge, "huge");

		model("unload");
		for (int i = 0; i < WORKERS; i++)
			huge[i] = progress[i].huge;
		for (int i = 0; i < WORKERS; i++) {
			wait_for_more(&progress[i].small, "small");
			/* One may have been mapped, and not yet counted. */
			EXPECT_LE(progress[i].huge, huge[i] + 1);
		}
	}

	for (int i = 0; i < WORKERS; i++) {
		progress[i].stop = true;
		EXPECT_EQ(0, finish(workers[i]));
	}
}

TEST_HARNESS_MAIN
