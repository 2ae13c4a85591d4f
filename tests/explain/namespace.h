/* SPDX-License-Identifier: GPL-2.0 */
/* Carrying on a test in a PID namespace of its own. */
#ifndef CBMM_NAMESPACE_H
#define CBMM_NAMESPACE_H

#include <sched.h>
#include <sys/mount.h>

#include "says.h"

/* Under an outer /proc this is not getpid(), and it is what cbmm prints. */
static inline pid_t self_in_proc(void)
{
	return read_key("/proc/self/status", "Tgid");
}

static inline void own_mounts(void)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		die("make a mount namespace: %m");
}

static inline void mount_proc(void)
{
	if (mount("proc", "/proc", "proc", 0, NULL))
		die("mount /proc: %m");
}

/* Returns in process 1 of a new namespace. The caller waits, and ends as that does. */
static inline void enter_pid_namespace(bool own_proc)
{
	pid_t first;
	int status;

	if (unshare(CLONE_NEWPID))
		die("make a PID namespace: %m");
	first = fork();
	if (first)
		_exit(waitpid(first, &status, 0) != first || status ? KSFT_FAIL : KSFT_PASS);
	if (own_proc) {
		own_mounts();
		mount_proc();
	}
}

#endif
