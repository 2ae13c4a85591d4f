// SPDX-License-Identifier: GPL-2.0
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/files.h"
#include "misses.h"
#include "vetoes.h"

#define MOST_WARNINGS	5

const char * const miss_summaries[NR_MISSES] = {
	[MISS_EXE]	= "its profile is bound to another executable",
	[MISS_DROPPED]	= "its profile was dropped at an exec that gained privilege",
	[MISS_WITHHELD]	= "its cgroup's profile was written by a user who may not govern it",
	[MISS_PRCTL]	= "it has turned huge pages off for itself",
	[MISS_LITTLE]	= "the rows of its profile match little of its memory",
};

static bool same_file(const char *path, const struct stat *file)
{
	struct stat other;

	return !stat(path, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static void warn_of_executables(const struct profile *profile, const char *command,
				const struct stat *program)
{
	const struct row *missing = NULL, *other = NULL;

	for_each(row, &profile->rows) {
		if (row->is.action != PROFILE_EXE)
			continue;
		if (program && same_file(row->is.path, program))
			return;
		if (access(row->is.path, F_OK))
			missing = missing ?: row;
		else
			other = other ?: row;
	}
	if (other && program)
		warn("%s:%u: the profile is bound to %s, so it applies to %s only if that starts this program",
		     profile->name, other->line, other->is.path, command);
	else if (missing && !other)
		warn("%s:%u: %s does not exist, so the profile applies to no program",
		     profile->name, missing->line, missing->is.path);
}

/* A security module's transition cannot be foreseen; cbmm why tells of it afterwards. */
static const char *privilege_of(const char *path, const struct stat *file)
{
	struct statvfs mount;

	if (access(path, R_OK))
		return "is not readable";
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0 || statvfs(path, &mount) ||
	    (mount.f_flag & ST_NOSUID))
		return NULL;
	if ((file->st_mode & S_ISUID) && file->st_uid != getuid())
		return "is setuid";
	if ((file->st_mode & S_ISGID) && file->st_gid != getgid())
		return "is setgid";
	return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ?
	       "has file capabilities" : NULL;
}

void warn_of_command(const struct profile *profile, const char *command)
{
	const char *path = find_program(command), *privilege;
	struct stat file;
	bool found = path && !stat(path, &file);

	warn_of_executables(profile, command, found ? &file : NULL);
	privilege = found ? privilege_of(path, &file) : NULL;
	if (privilege && !profile->clear)
		warn("%s %s, so the kernel drops the profile at its exec; root can govern it with cbmm load --cgroup or --unit",
		     path, privilege);
}

void warn_of_processes(const char *cgroup)
{
	struct standings processes = process_states(cgroup);
	size_t missed = 0;

	for_each(process, &processes) {
		if (!process->miss || ++missed > MOST_WARNINGS)
			continue;
		warn("process %d (%s): %s%s", process->pid, process->name, miss_summaries[process->miss],
		     process->miss == MISS_PRCTL ? format(". %s", prctl_fix(process->name)) : "");
	}
	if (missed > MOST_WARNINGS)
		warn("the profile misses %zu more processes; see cbmm list", missed - MOST_WARNINGS);
}
