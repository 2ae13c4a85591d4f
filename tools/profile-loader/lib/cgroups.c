// SPDX-License-Identifier: GPL-2.0
#include <fts.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroups.h"
#include "files.h"
#include "process.h"

static const char *mount_point(void)
{
	static const char *found;
	struct mntent *entry;
	FILE *mounts;

	mounts = found ? NULL : setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return found;
	while ((entry = getmntent(mounts)))
		if (same(entry->mnt_type, "cgroup2") && !(found && same(found, "/sys/fs/cgroup")))
			found = format("%s", entry->mnt_dir);
	endmntent(mounts);
	return found;
}

static const char *name_of_directory(const char *directory)
{
	const char *rest = directory ? after(directory, mount_point()) : NULL;
	struct stat file;

	if (!rest || (*rest && *rest != '/') || stat(directory, &file) || !S_ISDIR(file.st_mode))
		return NULL;
	return *rest ? format("%s", rest) : "/";
}

const char *find_cgroup(const char *typed)
{
	const char *name;

	if (!mount_point())
		die("no cgroup v2 hierarchy is mounted");
	if (!*typed)
		die("the cgroup's path is empty; for the whole machine, use --system");
	name = name_of_directory(realpath(typed, NULL)) ?:
	       name_of_directory(realpath(format("%s/%s", mount_point(), typed), NULL));
	if (!name)
		die("%s: no such cgroup under %s", typed, mount_point());
	return name;
}

char *cgroup_file(const char *cgroup, const char *name)
{
	return format("%s%s/%s", mount_point() ?: "/sys/fs/cgroup", same(cgroup, "/") ? "" : cgroup,
		      name);
}

const char *cgroup_of(const char *process_directory)
{
	char *text = read_text("%s/cgroup", process_directory);

	/* One outside our cgroup namespace begins with /.. and cannot be reached. */
	for (char *line; (line = next_line(&text));)
		if (after(line, "0::/") && !after(line, "0::/.."))
			return after(line, "0::");
	return NULL;
}

const char *cgroup_parent(const char *cgroup)
{
	int len = strrchr(cgroup, '/') - cgroup;

	return same(cgroup, "/") ? NULL : format("%.*s", MAX(len, 1), cgroup);
}

bool cgroup_contains(const char *cgroup, const char *other)
{
	const char *rest = other ? after(other, cgroup) : NULL;

	return rest && (!*rest || *rest == '/' || same(cgroup, "/"));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

struct cgroups cgroups_from(const char *cgroup)
{
	char * const top[] = { format("%s%s", mount_point() ?: "", same(cgroup, "/") ? "" : cgroup), NULL };
	FTS *tree = mount_point() ? fts_open(top, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, by_name) : NULL;
	struct cgroups cgroups = {};

	if (!tree)
		return cgroups;
	for (FTSENT *entry; (entry = fts_read(tree));) {
		const char *name = entry->fts_info == FTS_D ? name_of_directory(entry->fts_path) : NULL;

		if (name)
			*append(&cgroups) = name;
	}
	fts_close(tree);
	return cgroups;
}

struct sized_process {
	pid_t pid;
	u64 kib;
};

static int largest_first(const void *left, const void *right)
{
	const struct sized_process *a = left, *b = right;

	return a->kib != b->kib ? (a->kib < b->kib) - (a->kib > b->kib) : a->pid - b->pid;
}

/* 0 for a kernel thread, and for another user's process */
static u64 anonymous_kib(pid_t pid)
{
	const char *line = strstr(read_text("%s", process_path(pid, "status")) ?: "", "\nRssAnon:");

	return line && !access(process_path(pid, "mem"), R_OK) ?
	       strtoull(after(line, "\nRssAnon:"), NULL, 10) : 0;
}

struct pids largest_processes(const char *cgroup)
{
	DECLARE_ARRAY(struct sized_process, processes) = {};
	struct cgroups cgroups = cgroups_from(cgroup);
	struct pids pids = {};

	for_each(each, &cgroups) {
		char *text = read_text("%s", cgroup_file(*each, "cgroup.procs"));

		/* Those of another PID namespace are 0. */
		for (char *line; (line = next_line(&text));) {
			pid_t pid = atoi(line);
			u64 kib = pid && pid != getpid() ? anonymous_kib(pid) : 0;

			if (kib)
				*append(&processes) = (struct sized_process) { pid, kib };
		}
	}
	qsort(processes.items, processes.count, sizeof(*processes.items), largest_first);
	for_each(process, &processes)
		*append(&pids) = process->pid;
	return pids;
}

bool cgroup_has_profile(const char *cgroup)
{
	char *text = read_text("%s", cgroup_file(cgroup, CGROUP_PROFILE));
	bool found = text && strstr(text, PROFILE_HEADER);

	free(text);
	return found;
}

const char *cgroup_with_profile(const char *cgroup, u64 id)
{
	struct stat directory;

	for (; cgroup; cgroup = cgroup_parent(cgroup))
		if (id ? !stat(cgroup_file(cgroup, ""), &directory) && directory.st_ino == id :
			 cgroup_has_profile(cgroup))
			break;
	return cgroup;
}
