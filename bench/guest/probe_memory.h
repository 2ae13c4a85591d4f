/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A census of another process's memory. A huge page hides which of its base pages
 * were touched, so a block is called dense by what it holds, under every policy.
 */
#ifndef BENCH_PROBE_MEMORY_H
#define BENCH_PROBE_MEMORY_H

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>

#include "common.h"

#define DENSE_PERCENT	90

/* PAGEMAP_SCAN, which the headers of Linux before 6.7 lack */
struct scan {
	uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
	uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

#define SCAN		_IOWR('f', 16, struct scan)
#define SCAN_PRESENT	(1 << 3)
#define SCAN_HUGE	(1 << 6)

struct census {
	size_t peak_kib, huge_blocks, dense_blocks, dense_huge_blocks;
};

static FILE *open_proc(pid_t pid, const char *name)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	file = fopen(path, "r");
	if (!file)
		err(1, "%s", path);
	return file;
}

static bool any_page_is(FILE *pagemap, uint64_t category, uint64_t start, size_t size)
{
	uint64_t region[3];
	struct scan scan = {
		.size = sizeof(scan),
		.start = start,
		.end = start + size,
		.vec = (uintptr_t)region,
		.vec_len = 1,
		.category_mask = category,
		.return_mask = category,
	};
	int found = ioctl(fileno(pagemap), SCAN, &scan);

	if (found < 0)
		err(1, "PAGEMAP_SCAN");
	return found;
}

/* Reads only pages that are present, so as to fault none in. */
static bool is_dense(FILE *pagemap, FILE *memory, uint64_t block)
{
	size_t page_size = getpagesize(), pages = BLOCK_SIZE / page_size, used = 0;
	uint64_t entries[pages];
	char page[page_size];

	if (pread(fileno(pagemap), entries, sizeof(entries), block / page_size * 8) < 0)
		err(1, "pagemap");
	for (size_t i = 0; i < pages; i++) {
		if (!(entries[i] & PAGEMAP_PRESENT))
			continue;
		if (pread(fileno(memory), page, page_size, block + i * page_size) < 0)
			err(1, "reading the process's memory");
		used += page[0] || memcmp(page, page + 1, page_size - 1);
	}
	return 100 * used >= DENSE_PERCENT * pages;
}

static size_t peak_kib(pid_t pid)
{
	FILE *status = open_proc(pid, "status");
	char line[256];
	size_t kib;

	while (fgets(line, sizeof(line), status)) {
		if (sscanf(line, "VmHWM: %zu", &kib) == 1) {
			fclose(status);
			return kib;
		}
	}
	errx(1, "process %d has exited", pid);
}

/* Adds to @census the blocks that lie within one private anonymous VMA. */
static void take_census(struct census *census, pid_t pid)
{
	FILE *maps, *pagemap, *memory;
	unsigned long start, end, inode;
	char line[4352], access[5];

	census->peak_kib += peak_kib(pid);
	maps = open_proc(pid, "maps");
	pagemap = open_proc(pid, "pagemap");
	memory = open_proc(pid, "mem");
	while (fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%lx-%lx %4s %*x %*s %lu", &start, &end, access, &inode) != 4 ||
		    inode || strcmp(access, "rw-p"))
			continue;
		start = (start + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
		for (; start + BLOCK_SIZE <= end; start += BLOCK_SIZE) {
			bool huge = any_page_is(pagemap, SCAN_HUGE, start, BLOCK_SIZE);
			bool dense = any_page_is(pagemap, SCAN_PRESENT, start, BLOCK_SIZE) &&
				     is_dense(pagemap, memory, start);

			census->huge_blocks += huge;
			census->dense_blocks += dense;
			census->dense_huge_blocks += dense && huge;
		}
	}
	fclose(memory);
	fclose(pagemap);
	fclose(maps);
}

#endif
