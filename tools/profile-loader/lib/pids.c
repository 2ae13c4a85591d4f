// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "files.h"
#include "pids.h"

/* The kernel's PROC_PID_INIT_INO and PIDFD_THREAD, which older headers lack. */
#define INITIAL_NAMESPACE_INODE	0xEFFFFFFCU
#define OF_A_THREAD		O_EXCL

/* The rest of the line that starts with @key, or NULL. */
static char *value_in(char *text, const char *key)
{
	for (char *line; (line = next_line(&text));)
		if (after(line, key))
			return line + strlen(key);
	return NULL;
}

enum proc_view proc_view(void)
{
	char *status = read_text("/proc/self/status");
	/* Our number in each namespace, from that of /proc down to our own */
	const char *numbers = value_in(status, "NSpid:\t") ?: "";
	enum proc_view view = strchr(numbers, '\t') ? PROC_OUTER : PROC_OWN;

	if (!status)
		return PROC_FOREIGN;
	free(status);
	return view;
}

static bool is_initial(const char *namespace_file)
{
	struct stat file;

	return !stat(namespace_file, &file) && file.st_ino == INITIAL_NAMESPACE_INODE;
}

bool in_initial_namespace(void)
{
	/* A kernel without PID namespaces has no such file. */
	if (access("/proc/self/ns/pid", F_OK))
		return proc_view() == PROC_OWN;
	return is_initial("/proc/self/ns/pid");
}

/* A pidfd's fdinfo numbers the process as the /proc does through which it is read. */
static pid_t outer_pid(pid_t pid)
{
	int fd = syscall(SYS_pidfd_open, pid, 0);
	const char *number;

	if (fd < 0 && (errno == EINVAL || errno == ENOENT))
		fd = syscall(SYS_pidfd_open, pid, OF_A_THREAD);
	if (fd < 0 && errno == ESRCH)
		die("there is no process %d in this PID namespace; /proc and ps show the numbers of an outer one",
		    pid);
	if (fd < 0)
		die("cannot find process %d in /proc, which belongs to an outer PID namespace: pidfd_open: %m",
		    pid);

	number = value_in(read_text("/proc/self/fdinfo/%d", fd), "Pid:\t");
	close(fd);
	if (!number)
		die("cannot find process %d in /proc, which belongs to an outer PID namespace", pid);
	if (atoi(number) <= 0)
		die("there is no process %d", pid);
	return atoi(number);
}

pid_t proc_pid(pid_t pid)
{
	enum proc_view view = proc_view();
	char self[16] = "";

	if (view == PROC_FOREIGN)
		die("cannot find process %d: " FOREIGN_PROC, pid);
	if (view == PROC_OWN)
		return pid;
	/* So that cbmm run works where a sandbox forbids pidfd_open(). */
	if (pid == getpid() && readlink("/proc/self", self, sizeof(self) - 1) > 0)
		return atoi(self);
	return outer_pid(pid);
}

pid_t machine_pid(pid_t pid)
{
	if (in_initial_namespace())
		return pid;
	return proc_view() == PROC_OUTER && is_initial("/proc/1/ns/pid") ? proc_pid(pid) : 0;
}
