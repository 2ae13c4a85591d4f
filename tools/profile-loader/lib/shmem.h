/* SPDX-License-Identifier: GPL-2.0 */
/* The mounts that hold shared memory, and the settings that allow it huge pages. */
#ifndef CBMM_SHMEM_H
#define CBMM_SHMEM_H

#include <sys/types.h>

#include "machine.h"

#define SHMEM_ENABLED	THP_SYSFS "/shmem_enabled"

struct shmem_mount {
	dev_t device;
	const char *path;	/* NULL for the kernel's own: shared anonymous, SysV and memfd */
	const char *huge;	/* the option huge= of a tmpfs */
};

struct shmem_mounts {
	struct shmem_mount *items;
	size_t count;
};

/* Adds the tmpfs mounts of a file such as /proc/self/mountinfo. */
void add_tmpfs_mounts(struct shmem_mounts *mounts, const char *mountinfo);
/* The kernel's own, and the tmpfs mounts that we see */
struct shmem_mounts shmem_mounts(void);

/* For the objects of @mount, or of the kernel's own if that is NULL. No @file: its huge= decides. */
struct thp_setting shmem_setting(const struct shmem_mount *mount, bool sysv);

static inline bool forbids_huge_pages(struct thp_setting setting)
{
	return !setting.value || same(setting.value, "never") || same(setting.value, "deny");
}

#endif
