// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "files.h"
#include "machine.h"
#include "pids.h"
#include "process.h"

char *process_path(pid_t pid, const char *name)
{
	return format("/proc/%d/%s", proc_pid(pid), name);
}

static __noreturn void die_of_process_file(pid_t pid, const char *name)
{
	int err = errno;

	if (after(name, "mm_") && !kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	if (access(process_path(pid, ""), F_OK))
		die("there is no process %d", pid);
	if (err == EACCES || err == EPERM)
		die("process %d: permission denied; it is another user's or has changed its credentials, so run this as root",
		    pid);
	if (err == ESRCH)
		die("process %d has no memory: it has exited, or is a kernel thread", pid);
	die("%s: %s", process_path(pid, name), strerror(err));
}

int open_process_file(pid_t pid, const char *name, int flags)
{
	int fd = open(process_path(pid, name), flags | O_CLOEXEC);

	if (fd < 0)
		die_of_process_file(pid, name);
	return fd;
}

char *read_process_file(pid_t pid, const char *name)
{
	char *text = read_text("%s", process_path(pid, name));

	if (!text)
		die_of_process_file(pid, name);
	return text;
}

static char *refusal_in(const char *text)
{
	const char *refusal = after(text, REFUSED_PREFIX);

	return refusal ? format("%.*s", (int)strcspn(refusal, "\n"), refusal) : NULL;
}

char *read_loaded_profile(pid_t pid, struct profile *profile)
{
	struct profile_reader reader = { .profile = profile };
	char *text = read_process_file(pid, "mm_profile");

	*profile = (struct profile) { .name = process_path(pid, "mm_profile") };
	if (!profile_read(&reader, text, strlen(text)))
		die("%s:%u: %s; is this command older than the kernel?", profile->name,
		    reader.parser.line, reader.parser.cause);
	return refusal_in(text);
}

/* Returns 0 or an errno. */
static int write_profile(pid_t pid, const struct profile *profile)
{
	char *text;
	size_t len;
	FILE *memory = allocated(open_memstream(&text, &len));
	int fd, err = 0;

	profile_print(profile, memory);
	fputs("commit\n", memory);
	if (fclose(memory))
		die("out of memory");

	/* One write, so that no signal can come between the rows and their commit. */
	fd = open_process_file(pid, "mm_profile", O_WRONLY);
	while (len && !err) {
		ssize_t written = write(fd, text, len);

		if (written <= 0) {
			err = written ? errno : EIO;
		} else {
			text += written;
			len -= written;
		}
	}
	close(fd);
	return err;
}

/* Why the kernel refused @profile, and which row. It dies if the fault was no row's. */
static const char *read_refusal(pid_t pid, const struct profile *profile, int err,
				const struct row **row)
{
	char *refusal = refusal_in(read_text("%s", process_path(pid, "mm_profile")) ?: "");
	const char *number = refusal ? after(refusal, "line ") : NULL;
	char *cause = NULL;
	/* The kernel counts the lines of the canonical form; the user has another file. */
	size_t nth = number ? strtoul(number, &cause, 10) - 1 : 0;

	if (!nth || nth > profile->rows.count || !after(cause, ": "))
		die("process %d: the kernel refused the profile: %s", pid, refusal ?: strerror(err));
	*row = &profile->rows.items[nth - 1];
	return after(cause, ": ");
}

bool load_profile(pid_t pid, const struct profile *profile)
{
	int err = write_profile(pid, profile);
	const struct row *row;
	struct profile rest;
	const char *cause;

	if (!err)
		return true;
	if (err == ESRCH)
		die("process %d has exited or called exec; nothing was loaded", pid);

	cause = read_refusal(pid, profile, err, &row);
	if (row->is.action != PROFILE_DENSITY || !after(cause, "unknown action")) {
		complain("%s:%u: %s", profile->name, row->line, cause);
		exit(EXIT_FAILURE);
	}

	/* The other rows mean what they always did on that kernel, and their limits hold. */
	rest = profile_without(profile, PROFILE_DENSITY);
	warn("%s:%u: this kernel is too old for density rows%s", profile->name, row->line,
	     rest.rows.count ?
	     "; using the other rows, under which sparse memory may get whole huge pages" :
	     ", and the profile has no others");
	return rest.rows.count && load_profile(pid, &rest);
}
