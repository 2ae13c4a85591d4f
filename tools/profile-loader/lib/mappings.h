/* SPDX-License-Identifier: GPL-2.0 */
/* A process's mappings, from smaps. */
#ifndef CBMM_MAPPINGS_H
#define CBMM_MAPPINGS_H

#include <sys/types.h>

#include "spans.h"

enum mapping_kind {
	MAPPING_ANONYMOUS,	/* and private: the only kind that CBMM covers */
	MAPPING_SHARED,
	MAPPING_HUGETLB,
	MAPPING_FILE,
	MAPPING_KERNEL,		/* [vdso] and the like */
};

struct mapping {
	struct span span;
	enum mapping_kind kind;
	const char *name;	/* a path, a word in brackets, or "" */
	bool executable;
	bool no_huge_pages;	/* MADV_NOHUGEPAGE, which MAP_STACK implies */
};

/* In order of address. */
struct mappings {
	struct mapping *items;
	size_t count;
};

struct mappings read_mappings(pid_t pid);

#endif
