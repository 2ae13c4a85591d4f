/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What memory costs the machine: a cgroup's charge, and the pool. RSS would miss
 * the pool, reservations, and the unmapped parts of huge pages.
 */
#ifndef BENCH_CHARGE_H
#define BENCH_CHARGE_H

#include <glob.h>

#include "common.h"

/* The number after the first @key in the file, which is read from its start */
static inline uint64_t read_number(int fd, const char *key)
{
	char text[4096], *found;
	ssize_t length = pread(fd, text, sizeof(text) - 1, 0);

	if (length < 0)
		err(1, "reading a counter");
	text[length] = '\0';
	found = strstr(text, key);
	if (!found)
		errx(1, "no counter '%s'", key);
	return strtoull(found + strlen(key), NULL, 10);
}

static inline uint64_t cgroup_number(int cgroup, const char *file, const char *key)
{
	int fd = openat(cgroup, file, O_RDONLY);
	uint64_t number;

	if (fd < 0)
		err(1, "the cgroup's %s", file);
	number = read_number(fd, key);
	close(fd);
	return number;
}

/* Leaves out the files that the programs read or wrote, which no policy changes. */
static inline uint64_t without_files(int cgroup, const char *charge)
{
	return cgroup_number(cgroup, charge, "") - cgroup_number(cgroup, "memory.stat", "\nfile ");
}

/* Kept open, so that a look at the pool allocates nothing */
struct pool {
	size_t count;
	int *files;
};

/* With the stock of huge pages that are not zeroed. A kernel without CBMM has neither. */
static inline struct pool open_pool(void)
{
	struct pool pool = {};
	glob_t found;

	if (glob("/sys/kernel/mm/cbmm/node*/pool_pages", 0, NULL, &found))
		return pool;
	glob("/sys/kernel/mm/cbmm/node*/stock_pages", GLOB_APPEND, NULL, &found);
	pool.files = allocate(found.gl_pathc, sizeof(*pool.files));
	for (; pool.count < found.gl_pathc; pool.count++)
		pool.files[pool.count] = open_to_read(found.gl_pathv[pool.count]);
	globfree(&found);
	return pool;
}

static inline uint64_t pool_bytes(const struct pool *pool)
{
	uint64_t pages = 0;

	for (size_t i = 0; i < pool->count; i++)
		pages += read_number(pool->files[i], "");
	return pages * BLOCK_SIZE;
}

#endif
