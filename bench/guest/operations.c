// SPDX-License-Identifier: GPL-2.0
/* The mean times of the operations that CBMM hooks: a base fault, mmap, fork and exec. */
#include <sys/personality.h>
#include <sys/wait.h>

#include "common.h"

#define FAULTED_BYTES	(128 * MIB)
#define MAPPINGS	10000
#define CHILDREN	200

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
static double mmap_ns(void)
{
	uint64_t start = now_ns();

	for (int i = 0; i < MAPPINGS; i++)
		munmap(map_anonymous(MIB), MIB);
	return (double)(now_ns() - start) / MAPPINGS;
}

/* From the fork to the end of the wait. The child runs @program, if there is one. */
static double child_ns(const char *program)
{
	uint64_t start = now_ns();

	for (int i = 0; i < CHILDREN; i++) {
		pid_t pid = fork();
		int status;

		if (!pid)
			_exit(program ? execl(program, program, "exit", NULL) : 0);
		if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
			errx(1, "a child failed");
	}
	return (double)(now_ns() - start) / CHILDREN;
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

int main(int argc, char **argv)
{
	if (argc > 1)
		return 0;
	fix_layout(argv);
	printf("fault_ns=%.1f\n", fault_ns());
	printf("mmap_ns=%.1f\n", mmap_ns());
	printf("fork_ns=%.1f\n", child_ns(NULL));
	printf("exec_ns=%.1f\n", child_ns("/proc/self/exe"));
	return 0;
}
