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
