/* SPDX-License-Identifier: GPL-2.0 */
/* What the pageblocks hold, by the pages' own flags, so that any kernel is counted alike. */
#ifndef BENCH_AGE_CENSUS_H
#define BENCH_AGE_CENSUS_H

#include <linux/kernel-page-flags.h>

#include "common.h"
#include "proc_memory.h"

/* Not in the header for userspace. */
#define KPF_RESERVED	32

#define UNMOVABLE_FLAGS	(1UL << KPF_SLAB | 1UL << KPF_PGTABLE | 1UL << KPF_RESERVED)

static inline void print_census(void)
{
	unsigned long blocks = 0, spoiled = 0, mixed = 0, unmovable_pages = 0;
	size_t pages = BLOCK_SIZE / getpagesize();
	int fd = open_to_read("/proc/kpageflags");
	uint64_t flags[pages];

	for (size_t at = 0; read_page_entries(fd, at, pages, flags) == (ssize_t)pages; at += pages) {
		unsigned long present = 0, movable = 0, unmovable = 0;

		for (size_t i = 0; i < pages; i++) {
			present += !(flags[i] & 1UL << KPF_NOPAGE);
			movable += !!(flags[i] & 1UL << KPF_LRU);
			unmovable += !!(flags[i] & UNMOVABLE_FLAGS);
		}
		blocks += !!present;
		spoiled += !!unmovable;
		mixed += unmovable && movable;
		unmovable_pages += unmovable;
	}
	close(fd);
	printf("blocks=%lu spoiled_blocks=%lu mixed_blocks=%lu ideal_blocks=%lu\n", blocks, spoiled,
	       mixed, (unmovable_pages + pages - 1) / pages);
}

#endif
