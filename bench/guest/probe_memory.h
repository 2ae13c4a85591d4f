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

#include "common.h"
#include "proc_memory.h"

#define DENSE_PERCENT	90

struct census {
	size_t peak_kib, huge_blocks, dense_blocks, dense_huge_blocks;
};

/* Valid until the next call */
static const char *proc_path(pid_t pid, const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return path;
}

static bool any_page_is(int pagemap, uint64_t category, uint64_t start, size_t size)
{
	struct page_scan scan = {
		.pagemap = pagemap,
		.start = start,
		.end = start + size,
		.with = category,
	};
	struct page_run run;
	int found = next_page_runs(&scan, &run, 1);

	if (found < 0)
		err(1, "PAGEMAP_SCAN");
	return found;
}

/* Reads only pages that are present, so as to fault none in. */
static bool is_dense(int pagemap, int memory, uint64_t block)
{
	size_t page_size = getpagesize(), pages = BLOCK_SIZE / page_size, used = 0;
	uint64_t entries[pages];
	char page[page_size];

	read_block_entries(pagemap, block, entries);
	for (size_t i = 0; i < pages; i++) {
		if (!entry_present(entries[i]))
			continue;
		if (pread(memory, page, page_size, block + i * page_size) < 0)
			err(1, "reading the process's memory");
		used += page[0] || memcmp(page, page + 1, page_size - 1);
	}
	return 100 * used >= DENSE_PERCENT * pages;
}

static size_t peak_kib(pid_t pid)
{
	FILE *status = fopen(proc_path(pid, "status"), "r");
	char line[256];
	size_t kib;

	while (status && fgets(line, sizeof(line), status)) {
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
	int pagemap, memory;
	char *maps, *rest;
	struct vma vma;

	census->peak_kib += peak_kib(pid);
	maps = read_whole(proc_path(pid, "maps"));
	pagemap = open_to_read(proc_path(pid, "pagemap"));
	memory = open_to_read(proc_path(pid, "mem"));
	for (rest = maps; next_vma(&rest, &vma);) {
		uint64_t start = (vma.start + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;

		if (vma.inode || strcmp(vma.permissions, "rw-p"))
			continue;
		for (; start + BLOCK_SIZE <= vma.end; start += BLOCK_SIZE) {
			bool huge = any_page_is(pagemap, SCAN_HUGE, start, BLOCK_SIZE);
			bool dense = any_page_is(pagemap, SCAN_PRESENT, start, BLOCK_SIZE) &&
				     is_dense(pagemap, memory, start);

			census->huge_blocks += huge;
			census->dense_blocks += dense;
			census->dense_huge_blocks += dense && huge;
		}
	}
	close(memory);
	close(pagemap);
	free(maps);
}

#endif
