/* SPDX-License-Identifier: GPL-2.0 */
/* What the guest programs share. They print their figures as key=value. */
#ifndef BENCH_COMMON_H
#define BENCH_COMMON_H

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "proc_memory.h"

#define MIB		(1UL << 20)
#define BLOCK_SIZE	(2 * MIB)
#define NSEC_PER_USEC	1000UL
#define NSEC_PER_MSEC	1000000UL
#define NSEC_PER_SEC	1000000000UL

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* An emulator gets through no-ops far faster than through readings of the clock. */
static inline void spin_until(uint64_t ns)
{
	while (now_ns() < ns)
		for (int round = 0; round < 100; round++)
			asm volatile(".rept 500; nop; .endr");
}

static inline void sleep_until(uint64_t ns)
{
	struct timespec until = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static inline int compare_times(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* Sorts @times, and returns the one that @share of them do not exceed. */
static inline uint64_t quantile(uint64_t *times, size_t count, double share)
{
	qsort(times, count, sizeof(*times), compare_times);
	return times[(size_t)((count - 1) * share)];
}

/* SplitMix64's finaliser: the same numbers on every machine, with no state in memory */
static inline uint64_t scramble(uint64_t number)
{
	number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9UL;
	number = (number ^ number >> 27) * 0x94d049bb133111ebUL;
	return number ^ number >> 31;
}

static inline void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

static inline int open_to_read(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* The caller frees the text. */
static inline char *read_whole(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size = 0;

	if (!file)
		err(1, "%s", path);
	if (getdelim(&text, &size, '\0', file) < 0)
		errx(1, "nothing could be read from %s", path);
	fclose(file);
	return text;
}

/* Fills @entries with one for each page of the block at @address. */
static inline void read_block_entries(int pagemap, uint64_t address, uint64_t *entries)
{
	ssize_t pages = BLOCK_SIZE / getpagesize();

	if (read_page_entries(pagemap, address / getpagesize(), pages, entries) != pages)
		errx(1, "pagemap ends early");
}

/* The caller's huge pages, as a share of @size */
static inline double own_huge_percent(size_t size)
{
	struct vma totals;

	if (!read_own_totals(&totals))
		err(1, OWN_TOTALS);
	return 100.0 * totals.anon_huge_kib * 1024 / size;
}

/* The kernel aligns the mapping to a block if @size is a multiple of one. */
static inline char *map_anonymous(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap of %zu bytes", size);
	return memory;
}

static inline void advise(char *memory, size_t size, int advice)
{
	if (madvise(memory, size, advice))
		err(1, "madvise %d", advice);
}

/* A write that the compiler can neither drop nor move. */
static inline void touch(char *address)
{
	asm volatile("" ::: "memory");
	*address = 1;
	asm volatile("" ::: "memory");
}

static inline unsigned long positive(const char *text)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (*end || number <= 0)
		errx(2, "'%s' is not a positive number", text);
	return number;
}

/* Ends our first line, for which the script's `hold` waits. */
static inline void announce_ready(void)
{
	puts("ready=1");
	fflush(stdout);
}

#endif
