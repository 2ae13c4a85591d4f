/* SPDX-License-Identifier: GPL-2.0 */
/* The named regions of a process, and the addresses that a row names in them. */
#ifndef CBMM_REGIONS_H
#define CBMM_REGIONS_H

#include "mappings.h"
#include "process.h"

/* A line of mm_regions, or a mapping of shared memory, whose lengths are its object's. */
struct region {
	const char *name;
	enum profile_region kind;
	struct span span;
	u64 origin;
	u64 first_length;	/* as given to mmap() */
	u64 length;		/* after mremap() */
	u64 ordinal;		/* PROFILE_OPEN if it was not counted */
	bool stack;		/* made with MAP_STACK */
};

struct regions {
	struct region *items;
	size_t count;
};

struct regions read_regions(pid_t pid);
void add_shared_regions(struct regions *regions, const struct mappings *mappings);
bool row_names_region(const struct profile_row *row, const struct region *region);
/* The addresses that @row names, whatever is mapped there. */
struct spans row_addresses(const struct profile_row *row, const struct regions *regions);

#endif
