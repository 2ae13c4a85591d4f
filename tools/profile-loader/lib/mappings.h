/* SPDX-License-Identifier: GPL-2.0 */
/* A process's mappings, from smaps. */
#ifndef CBMM_MAPPINGS_H
#define CBMM_MAPPINGS_H

#include <sys/types.h>

#include "shmem.h"
#include "spans.h"

enum mapping_kind {
	MAPPING_ANONYMOUS,	/* and private */
	MAPPING_SHARED,		/* shared anonymous, SysV, memfd and tmpfs */
	/* CBMM covers none of the rest. */
	MAPPING_SHARED_FILE,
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

	/* Only for MAPPING_SHARED */
	const struct shmem_mount *mount;
	u64 inode;
	u64 offset;
	u64 object_size;	/* in whole pages; as far as it is mapped, if we may not look */
};

static inline bool is_covered_kind(const struct mapping *mapping)
{
	return mapping->kind == MAPPING_ANONYMOUS || mapping->kind == MAPPING_SHARED;
}

/* In order of address. */
struct mappings {
	struct mapping *items;
	size_t count;
};

struct mappings read_mappings(pid_t pid);

#endif
