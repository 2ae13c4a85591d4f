/* SPDX-License-Identifier: GPL-2.0 */
/* Starts the programs that are measured. */
#ifndef BENCH_START_H
#define BENCH_START_H

#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "common.h"

/* Moving a process there afterwards would add a wait for RCU to the run time. */
static inline pid_t fork_into(int cgroup)
{
	struct clone_args args = {
		.flags = CLONE_INTO_CGROUP,
		.exit_signal = SIGCHLD,
		.cgroup = cgroup,
	};
	pid_t pid = syscall(SYS_clone3, &args, sizeof(args));

	if (pid < 0)
		err(1, "fork");
	return pid;
}

#endif
