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

/* The kernel counts the lines of the canonical form; the user has another file. */
static __noreturn void die_of_refusal(pid_t pid, const struct profile *profile, int err)
{
	char *refusal = refusal_in(read_text("%s", process_path(pid, "mm_profile")) ?: "");
	const char *number = refusal ? after(refusal, "line ") : NULL;
	char *cause = NULL;
	size_t row = number ? strtoul(number, &cause, 10) - 1 : 0;

	if (!row || row > profile->rows.count || !after(cause, ": "))
		die("process %d: the kernel refused the profile: %s", pid, refusal ?: strerror(err));
	complain("%s:%u%s", profile->name, profile->rows.items[row - 1].line, cause);
	exit(EXIT_FAILURE);
}

void load_profile(pid_t pid, const struct profile *profile)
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

	if (err == ESRCH)
		die("process %d has exited or called exec; nothing was loaded", pid);
	if (err)
		die_of_refusal(pid, profile, err);
}
