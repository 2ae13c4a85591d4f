// SPDX-License-Identifier: GPL-2.0
/* The cgroups of a test, which also catch the processes that it leaves. */
#include <ftw.h>
#include <sys/stat.h>

#include "library.h"

#define CONTROLLERS "+memory +cpuset"

static void make_cgroup(const char *path)
{
	if (mkdir(path, 0755) && errno != EEXIST)
		die("mkdir %s: %m", path);
}

void join_cgroup(const char *name)
{
	make_cgroup(CGROUPS);
	write_text(CGROUPS "../cgroup.subtree_control", CONTROLLERS);
	write_text(CGROUPS "cgroup.subtree_control", CONTROLLERS);
	make_cgroup(text(CGROUPS "%s", name));
	write_text(text(CGROUPS "%s/cgroup.procs", name), "0");
}

const char *cgroup_path(const char *name, const char *file)
{
	return text(CGROUPS "%s/%s", name, file);
}

void add_cgroup(const char *name)
{
	make_cgroup(text(CGROUPS "%s", name));
	write_text(cgroup_path(name, "../cgroup.subtree_control"), CONTROLLERS);
}

int try_load_cgroup(const char *name, const char *rows)
{
	return try_write(cgroup_path(name, "memory.mm_profile"), text("%s\ncommit\n", rows));
}

void load_cgroup(const char *name, const char *rows)
{
	if (try_load_cgroup(name, rows))
		die("load into %s: %s", name, read_text(cgroup_path(name, "memory.mm_profile")));
}

long charge(const char *name)
{
	return read_number(cgroup_path(name, "memory.current"));
}

void limit_cgroup_cpu(const char *name, long quota_us, long period_us)
{
	write_text(CGROUPS "../cgroup.subtree_control", "+cpu");
	write_text(CGROUPS "cgroup.subtree_control", "+cpu");
	write_text(cgroup_path(name, "cpu.max"), text("%ld %ld", quota_us, period_us));
}

void reclaim(const char *name, size_t bytes)
{
	int error = try_write(cgroup_path(name, "memory.reclaim"), text("%zu", bytes));

	if (error && error != -EAGAIN)
		die("reclaim from %s: %s", name, strerror(-error));
}

static int remove_cgroup(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	return type == FTW_DP ? rmdir(path) : 0;
}

void remove_cgroups(void)
{
	if (access(CGROUPS, F_OK))
		return;
	write_text(CGROUPS "cgroup.kill", "1");
	if (!eventually(!read_key(CGROUPS "cgroup.events", "populated")))
		die("a process of the test does not die");
	if (nftw(CGROUPS, remove_cgroup, 4, FTW_DEPTH | FTW_PHYS))
		die("remove " CGROUPS ": %m");
}
