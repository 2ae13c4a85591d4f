/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup v2 hierarchy. A cgroup is named by its path there, such as /system.slice. */
#ifndef CBMM_CGROUPS_H
#define CBMM_CGROUPS_H

#include <sys/types.h>

#include "base.h"

#define CGROUP_PROFILE	"memory.mm_profile"

struct cgroups {
	const char **items;
	size_t count;
};

struct pids {
	pid_t *items;
	size_t count;
};

/* The cgroup that a user means, by its name or its directory. Dies if there is none. */
const char *find_cgroup(const char *typed);
char *cgroup_file(const char *cgroup, const char *name);
/* Of the process with this directory in /proc; or NULL. */
const char *cgroup_of(const char *process_directory);
/* NULL for the root */
const char *cgroup_parent(const char *cgroup);
bool cgroup_contains(const char *cgroup, const char *other);
/* @cgroup and all below it, parents first. Empty if no hierarchy is mounted. */
struct cgroups cgroups_from(const char *cgroup);
/* The processes in and below @cgroup that we may look at, the largest first. */
struct pids largest_processes(const char *cgroup);
bool cgroup_has_profile(const char *cgroup);
/* @cgroup or the nearest one above that has a profile, and this @id unless that is 0; or NULL. */
const char *cgroup_with_profile(const char *cgroup, u64 id);

#endif
