// SPDX-License-Identifier: GPL-2.0
/* The mean times of the operations that CBMM hooks: a base fault, mmap, fork and exec. */
#include <string.h>
#include <sys/personality.h>
#include <sys/wait.h>

#include "common.h"

#define FAULTED_BYTES	(128 * MIB)
#define MAPPINGS	10000
#define CHILDREN	200
#define BATCH		1000
#define CROWD		60000
#define CROWDED_FORKS	3
#define LAYOUTS		10

static double fault_ns(void)
{
	char *memory = map_anonymous(FAULTED_BYTES);
	size_t page_size = getpagesize();
	uint64_t start = now_ns(), took;

	for (size_t offset = 0; offset < FAULTED_BYTES; offset += page_size)
		touch(memory + offset);
	took = now_ns() - start;
	munmap(memory, FAULTED_BYTES);
	return (double)took / (FAULTED_BYTES / page_size);
}

/* With its munmap. */
static double mmap_ns(size_t size)
{
	uint64_t start = now_ns();

	for (int i = 0; i < MAPPINGS; i++)
		munmap(map_anonymous(size), size);
	return (double)(now_ns() - start) / MAPPINGS;
}

/* It does not merge with the one before. */
static void *map_apart(size_t size, int index)
{
	void *memory = mmap(NULL, size, PROT_READ | (index % 2 ? PROT_WRITE : 0),
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

/* Likewise, but many of several lengths are mapped before any is unmapped. */
static double batched_mmap_ns(void)
{
	uint64_t start = now_ns();
	void *mappings[BATCH];

	for (int round = 0; round < MAPPINGS / BATCH; round++) {
		for (int i = 0; i < BATCH; i++)
			mappings[i] = map_apart(MIB >> i % 5, i);
		for (int i = 0; i < BATCH; i++)
			munmap(mappings[i], MIB >> i % 5);
	}
	return (double)(now_ns() - start) / MAPPINGS;
}

/* From the fork to the end of the wait. The child runs @program, if there is one. */
static double child_ns(const char *program, int children)
{
	uint64_t start = now_ns();

	for (int i = 0; i < children; i++) {
		pid_t pid = fork();
		int status;

		if (!pid)
			_exit(program ? execl(program, program, "exit", NULL) : 0);
		if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
			errx(1, "a child failed");
	}
	return (double)(now_ns() - start) / children;
}

/* Nothing is touched, so that no copying of page tables hides what a profile adds. */
static double crowded_fork_ns(void)
{
	for (int i = 0; i < CROWD; i++)
		map_apart(getpagesize(), i);
	return child_ns(NULL, CROWDED_FORKS);
}

/* In a new image, and so in a new layout. */
static double fault_ns_after_exec(void)
{
	int ends[2];
	double ns;

	if (pipe(ends))
		err(1, "pipe");
	if (!fork()) {
		dup2(ends[1], STDOUT_FILENO);
		_exit(execl("/proc/self/exe", "operations", "fault", NULL));
	}
	close(ends[1]);
	if (read(ends[0], &ns, sizeof(ns)) != sizeof(ns) || wait(NULL) < 0)
		errx(1, "a child failed");
	close(ends[0]);
	return ns;
}

static void measure_random_layouts(void)
{
	double sum = 0, worst = 0;

	for (int i = 0; i < LAYOUTS; i++) {
		double ns = fault_ns_after_exec();

		sum += ns;
		worst = ns > worst ? ns : worst;
	}
	printf("random_fault_ns=%.1f\nworst_random_fault_ns=%.1f\n", sum / LAYOUTS, worst);
}

/* A random layout moves mmap by a sixth and fork by a twentieth, on any kernel. */
static void fix_layout(char **argv)
{
	int persona = personality(0xffffffff);

	if (persona & ADDR_NO_RANDOMIZE)
		return;
	if (personality(persona | ADDR_NO_RANDOMIZE) >= 0)
		execv("/proc/self/exe", argv);
	err(1, "turning address randomisation off");
}

static void measure_fixed_layout(void)
{
	printf("fault_ns=%.1f\n", fault_ns());
	printf("mmap_ns=%.1f\n", mmap_ns(MIB));
	printf("fork_ns=%.1f\n", child_ns(NULL, CHILDREN));
	printf("exec_ns=%.1f\n", child_ns("/proc/self/exe", CHILDREN));
	printf("batched_mmap_ns=%.1f\n", batched_mmap_ns());
	printf("block_mmap_ns=%.1f\n", mmap_ns(BLOCK_SIZE));
	printf("large_mmap_ns=%.1f\n", mmap_ns(32 * BLOCK_SIZE));
}

int main(int argc, char **argv)
{
	const char *part = argc > 1 ? argv[1] : "";

	if (!strcmp(part, "exit"))
		return 0;
	if (!strcmp(part, "fault")) {
		double ns = fault_ns();

		return write(STDOUT_FILENO, &ns, sizeof(ns)) != sizeof(ns);
	}
	if (!strcmp(part, "layouts")) {
		measure_random_layouts();
		return 0;
	}
	fix_layout(argv);
	if (!strcmp(part, "crowded"))
		printf("crowded_fork_ns=%.1f\n", crowded_fork_ns());
	else if (argc == 1)
		measure_fixed_layout();
	else
		errx(2, "usage: operations [crowded | layouts]");
	return 0;
}
