// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

#include "cgroups.h"
#include "files.h"
#include "holder.h"
#include "machine.h"
#include "process.h"
#include "text.h"

char *holder_title(struct holder holder)
{
	return holder.pid ? format("process %d", holder.pid) : format("cgroup %s", holder.cgroup);
}

static char *profile_path(struct holder holder)
{
	return holder.pid ? process_path(holder.pid, "mm_profile") :
			    cgroup_file(holder.cgroup, CGROUP_PROFILE);
}

static __noreturn void die_of_cgroup_file(const char *cgroup)
{
	int err = errno;

	if (!kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	if (err == EACCES || err == EPERM)
		die("cgroup %s: permission denied; run this as root, or on a cgroup that you made in one that is delegated to you",
		    cgroup);
	if (err == ENOENT && access(cgroup_file(cgroup, "memory.stat"), F_OK))
		die("cgroup %s has no memory controller, which holds the profile: set MemoryAccounting=yes on its unit, or write +memory to its parent's cgroup.subtree_control",
		    cgroup);
	if (err == ENOENT)
		die("this kernel is too old for profiles on cgroups; use cbmm run");
	die("%s: %s", cgroup_file(cgroup, CGROUP_PROFILE), strerror(err));
}

static int open_profile(struct holder holder, int flags)
{
	int fd;

	if (holder.pid)
		return open_process_file(holder.pid, "mm_profile", flags);
	fd = open(profile_path(holder), flags | O_CLOEXEC);
	if (fd < 0)
		die_of_cgroup_file(holder.cgroup);
	return fd;
}

static char *refusal_in(const char *text)
{
	const char *refusal = after(text, REFUSED_PREFIX);

	return refusal ? format("%.*s", (int)strcspn(refusal, "\n"), refusal) : NULL;
}

char *read_loaded_profile(struct holder holder, struct profile *profile)
{
	struct profile_reader reader = { .profile = profile };
	int fd = open_profile(holder, O_RDONLY);
	size_t len;
	char *text = read_all(fd, SIZE_MAX, &len);

	*profile = (struct profile) { .name = profile_path(holder) };
	if (!text)
		die("%s: %m", profile->name);
	close(fd);
	if (!profile_read(&reader, text, len))
		die("%s:%u: %s; is this command older than the kernel?", profile->name,
		    reader.parser.line, reader.parser.cause);
	return refusal_in(text);
}

/* Returns 0 or an errno. No signal may cut it short: the rows so far would be loaded at the close. */
static int write_profile(struct holder holder, const struct profile *profile)
{
	char *text = format("%scommit\n", profile_text(profile));
	int fd = open_profile(holder, O_WRONLY), err = 0;
	size_t len = strlen(text);
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	while (len && !err) {
		ssize_t written = write(fd, text, len);

		if (written <= 0) {
			err = written ? errno : EIO;
		} else {
			text += written;
			len -= written;
		}
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(fd);
	return err;
}

/* Why the kernel refused @profile, and which row. It dies if the fault was no row's. */
static const char *read_refusal(struct holder holder, const struct profile *profile, int err,
				const struct row **row)
{
	char *refusal = refusal_in(read_text("%s", profile_path(holder)) ?: "");
	const char *number = refusal ? after(refusal, "line ") : NULL;
	char *cause = NULL;
	/* The kernel counts the lines of the canonical form; the user has another file. */
	size_t nth = number ? strtoul(number, &cause, 10) - 1 : 0;

	if (!nth || nth > profile->rows.count || !after(cause, ": "))
		die("%s: the kernel refused the profile: %s", holder_title(holder),
		    refusal ?: strerror(err));
	*row = &profile->rows.items[nth - 1];
	return after(cause, ": ");
}

static bool is_density(const struct row *row)
{
	return row->is.action == PROFILE_DENSITY;
}

/* The other rows mean what they always did on an older kernel, and their limits hold. */
static bool load_without(struct holder holder, const struct profile *profile,
			 const struct row *refused, bool (*too_new)(const struct row *),
			 const char *kind, const char *effect)
{
	struct profile rest = profile_without(profile, too_new);

	warn("%s:%u: this kernel is too old for %s rows%s", profile->name, refused->line, kind,
	     rest.rows.count ? format("; using the other rows, under which %s", effect) :
			       ", and the profile has no others");
	return rest.rows.count && load_profile(holder, &rest);
}

bool load_profile(struct holder holder, const struct profile *profile)
{
	int err = write_profile(holder, profile);
	const struct row *row;
	struct profile rest;
	const char *cause;

	if (!err)
		return true;
	if (err == ESRCH)
		die("process %d has exited or called exec; nothing was loaded", holder.pid);
	if (err == ENODEV && !holder.pid)
		die("cgroup %s was removed; nothing was loaded", holder.cgroup);

	cause = read_refusal(holder, profile, err, &row);
	if (row->is.learned && after(cause, "value \"auto\"")) {
		warn("%s:%u: this kernel is too old to learn benefits; taking each huge page to save %s",
		     profile->name, row->line, time_text(row->is.ns));
		rest = profile_unlearned(profile);
		return load_profile(holder, &rest);
	}
	if (is_density(row) && after(cause, "unknown action"))
		return load_without(holder, profile, row, is_density, "density",
				    "sparse memory may get whole huge pages");
	if (is_shared(row) && after(cause, "region "))
		return load_without(holder, profile, row, is_shared, "shared",
				    "shared memory is left to the usual THP settings");

	complain("%s:%u: %s", profile->name, row->line, cause);
	exit(EXIT_FAILURE);
}
