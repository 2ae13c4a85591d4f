// SPDX-License-Identifier: GPL-2.0
/* Short jobs: time programs, one after another, that each use the start of a large arena. */
#include <sys/wait.h>

#include "common.h"

#define ARENA_SIZE	(256 * MIB)
#define USED_SIZE	(3 * MIB)
#define AS_JOB		"--job"

static int job(void)
{
	char *arena = map_anonymous(ARENA_SIZE);
	size_t page_size = getpagesize();

	for (size_t offset = 0; offset < USED_SIZE; offset += page_size)
		touch(arena + offset);
	return 0;
}

static void run_job(const char *name)
{
	pid_t pid = fork();
	int status;

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		execl("/proc/self/exe", name, AS_JOB, NULL);
		err(1, "exec");
	}
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "a job failed");
}

int main(int argc, char **argv)
{
	uint64_t start = now_ns();

	if (argc != 2)
		errx(2, "usage: short-jobs COUNT");
	if (!strcmp(argv[1], AS_JOB))
		return job();
	for (unsigned long left = positive(argv[1]); left; left--)
		run_job(argv[0]);
	printf("elapsed_ns=%" PRIu64 "\n", now_ns() - start);
	return 0;
}
