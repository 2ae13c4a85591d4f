// SPDX-License-Identifier: GPL-2.0
/*
 * How the costs of a profile grow with its rows, and with the process's mappings.
 * Expects THP to be set to madvise, and to be alone in the cgroup that it is given.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>

#include "common.h"

#define MOST_ROWS	65536UL
#define SPAN		(MOST_ROWS * BLOCK_SIZE)
#define SAMPLES		1000
#define WEIGHED_ROWS	1500
#define WEIGHED_COPIES	64

/*
 * Rows that share out a mapping of SPAN bytes, in no order, each worth too little
 * for a grant. If @overlapping, each covers half of the others' starts.
 */
static char *make_profile(size_t rows, bool overlapping)
{
	size_t step = MOST_ROWS / rows * BLOCK_SIZE, length;
	char *text;
	FILE *file = open_memstream(&text, &length);

	if (!file)
		err(1, "open_memstream");
	for (size_t i = 0; i < rows; i++) {
		size_t start = i * 7919 % rows * step;

		fprintf(file, "huge,mmap:%lu,%zu,%zu,1ns\n", SPAN, start,
			start + (overlapping ? rows / 2 : 1) * step);
	}
	fputs("commit\n", file);
	fclose(file);
	return text;
}

/* Returns how long it took. */
static uint64_t load(pid_t pid, const char *text)
{
	size_t left = strlen(text);
	uint64_t start = now_ns();
	char path[64];
	ssize_t done;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/mm_profile", pid);
	for (fd = open(path, O_WRONLY); left; text += done, left -= done) {
		done = fd < 0 ? -1 : write(fd, text, left);
		if (done < 0)
			err(1, "%s", path);
	}
	close(fd);
	return now_ns() - start;
}

/* The median time of the first fault in a block: the one that takes a decision. */
static uint64_t first_fault_ns(void)
{
	char *memory = mmap(NULL, SPAN, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint64_t took[SAMPLES];

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (int i = 0; i < SAMPLES; i++) {
		uint64_t start = now_ns();

		touch(memory + i * (MOST_ROWS / SAMPLES) * BLOCK_SIZE);
		took[i] = now_ns() - start;
	}
	munmap(memory, SPAN);
	return quantile(took, SAMPLES, 0.5);
}

/* The median time of the last of @count mappings, which alternate so as not to merge. */
static uint64_t mmap_ns(size_t count)
{
	void **mappings = allocate(count, sizeof(*mappings));
	uint64_t *took = allocate(count, sizeof(*took));

	for (size_t i = 0; i < count; i++) {
		uint64_t start = now_ns();

		mappings[i] = mmap(NULL, MIB, PROT_READ | (i % 2 ? PROT_WRITE : 0),
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		took[i] = now_ns() - start;
		if (mappings[i] == MAP_FAILED)
			err(1, "mmap");
	}
	for (size_t i = 0; i < count; i++)
		munmap(mappings[i], MIB);
	return quantile(took + count - 100, 100, 0.5);
}

static long charged_bytes(const char *file)
{
	FILE *current;
	long bytes;

	/* What a load frees is freed after a grace period. */
	sleep(1);
	current = fopen(file, "r");
	if (!current || fscanf(current, "%ld", &bytes) != 1)
		err(1, "%s", file);
	fclose(current);
	return bytes;
}

/* The loader is charged, in batches: so load many copies. */
static long profile_bytes(const char *charge_file)
{
	char *text = make_profile(WEIGHED_ROWS, false);
	pid_t pids[WEIGHED_COPIES];
	long before, after;

	for (int i = 0; i < WEIGHED_COPIES; i++) {
		pids[i] = fork();
		if (pids[i] < 0)
			err(1, "fork");
		if (!pids[i])
			_exit(pause());
	}
	before = charged_bytes(charge_file);
	for (int i = 0; i < WEIGHED_COPIES; i++)
		load(pids[i], text);
	after = charged_bytes(charge_file);
	for (int i = 0; i < WEIGHED_COPIES; i++) {
		kill(pids[i], SIGKILL);
		waitpid(pids[i], NULL, 0);
	}
	return (after - before) / WEIGHED_COPIES;
}

static uint64_t load_rows(size_t rows, bool overlapping)
{
	char *text = make_profile(rows, overlapping);
	uint64_t took;

	/* Let the last profile be freed first. */
	load(getpid(), "clear\ncommit\n");
	sleep(1);
	took = load(getpid(), text);
	free(text);
	return took;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: scaling CGROUP/memory.current");
	printf("profile_bytes=%ld\n", profile_bytes(argv[1]));

	printf("first_fault_0_ns=%" PRIu64 "\n", first_fault_ns());
	load_rows(10, false);
	printf("first_fault_10_ns=%" PRIu64 "\n", first_fault_ns());
	/* By now each row has its record of decisions, which the first one makes. */
	printf("later_fault_10_ns=%" PRIu64 "\n", first_fault_ns());
	for (size_t count = 1000; count <= 10000; count *= 10)
		printf("mmap_%zu_ns=%" PRIu64 "\n", count, mmap_ns(count));
	load_rows(MOST_ROWS, false);
	printf("first_fault_%lu_ns=%" PRIu64 "\n", MOST_ROWS, first_fault_ns());
	printf("later_fault_%lu_ns=%" PRIu64 "\n", MOST_ROWS, first_fault_ns());

	for (size_t rows = 6500; rows <= 65000; rows *= 10) {
		printf("disjoint_%zu_ns=%" PRIu64 "\n", rows, load_rows(rows, false));
		printf("overlapping_%zu_ns=%" PRIu64 "\n", rows, load_rows(rows, true));
	}
	return 0;
}
