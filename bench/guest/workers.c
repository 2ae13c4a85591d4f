// SPDX-License-Identifier: GPL-2.0
/*
 * Fills a shared segment, timing each write. Then forked workers read it with no pause,
 * so that the CPU is never idle. A worker sleeps only to wait for a page that is being
 * copied, and its sleeps are counted.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "charge.h"
#include "writes.h"

#define USAGE		"usage: workers CGROUP anonymous|sysv|memfd|DIRECTORY EVERY-NTH-PAGE"
#define LENGTH		(256 * MIB)
#define WORKERS		50
#define SECONDS		10

static char *map_segment(const char *kind)
{
	int handle;
	char *start;

	if (!strcmp(kind, "anonymous"))
		return mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (!strcmp(kind, "sysv")) {
		handle = shmget(IPC_PRIVATE, LENGTH, 0600);
		start = shmat(handle, NULL, 0);
		shmctl(handle, IPC_RMID, NULL);
		return start;
	}
	handle = strcmp(kind, "memfd") ? open(kind, O_RDWR | O_TMPFILE, 0600) : memfd_create(kind, 0);
	if (handle < 0 || ftruncate(handle, LENGTH))
		return MAP_FAILED;
	return mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_SHARED, handle, 0);
}

static pid_t fork_worker(const char *start, size_t stride)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid) {
		waitpid(pid, NULL, WUNTRACED);
		return pid;
	}
	raise(SIGSTOP);
	for (uint64_t turn = (uint64_t)getpid() << 32; ; turn++) {
		if (start[scramble(turn) % (LENGTH / stride) * stride] != 1)
			errx(1, "a byte was lost");
		/* The rest of a request */
		asm volatile(".rept 2000; nop; .endr" ::: "memory");
	}
}

static void fill(char *start, size_t stride)
{
	struct latencies seen = {};

	for (size_t offset = 0; offset < LENGTH; offset += stride) {
		uint64_t began = now_ns();

		touch(start + offset);
		count_write(&seen, now_ns() - began);
	}
	print_latencies(&seen);
}

static uint64_t process_number(pid_t pid, const char *file, const char *key)
{
	char path[64];
	uint64_t number;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	fd = open_to_read(path);
	number = read_number(fd, key);
	close(fd);
	return number;
}

static uint64_t sleeps(const pid_t *workers)
{
	uint64_t count = 0;

	for (int i = 0; i < WORKERS; i++)
		count += process_number(workers[i], "status", "\nvoluntary_ctxt_switches:");
	return count;
}

static void signal_all(const pid_t *workers, int number)
{
	for (int i = 0; i < WORKERS; i++)
		kill(workers[i], number);
}

static void print_least_huge(const pid_t *workers)
{
	uint64_t least_kib = UINT64_MAX;

	for (int i = 0; i < WORKERS; i++) {
		uint64_t kib = process_number(workers[i], "smaps_rollup", "\nShmemPmdMapped:");

		least_kib = MIN(least_kib, kib);
	}
	printf("least_huge_percent=%.1f\n", 100.0 * least_kib * 1024 / LENGTH);
}

int main(int argc, char **argv)
{
	struct pool pool = open_pool();
	pid_t workers[WORKERS];
	uint64_t began, slept;
	size_t stride;
	char *start;
	int cgroup;

	if (argc != 4)
		errx(2, USAGE);
	cgroup = open_to_read(argv[1]);
	stride = positive(argv[3]) * getpagesize();
	start = map_segment(argv[2]);
	if (start == MAP_FAILED)
		err(1, "a segment of the kind %s", argv[2]);
	for (int i = 0; i < WORKERS; i++)
		workers[i] = fork_worker(start, stride);
	slept = sleeps(workers);

	began = now_ns();
	fill(start, stride);
	printf("filled_huge_percent=%.1f\n",
	       100.0 * cgroup_number(cgroup, "memory.stat", "\nshmem_thp ") / LENGTH);
	signal_all(workers, SIGCONT);
	sleep_until(began + SECONDS * NSEC_PER_SEC);

	/* Stopping is one sleep more for each. */
	signal_all(workers, SIGSTOP);
	for (int i = 0; i < WORKERS; i++) {
		int status;

		if (waitpid(workers[i], &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
			errx(1, "a worker has died");
	}
	printf("waits=%" PRIu64 " held=%" PRIu64 "\n", sleeps(workers) - slept - WORKERS,
	       cgroup_number(cgroup, "memory.stat", "\nshmem ") + pool_bytes(&pool));
	print_least_huge(workers);
	signal_all(workers, SIGKILL);
	while (wait(NULL) > 0)
		;
	return 0;
}
