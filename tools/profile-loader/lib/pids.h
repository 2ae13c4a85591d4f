/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process has up to three numbers. Arguments, messages and system calls use
 * that of our own PID namespace; /proc uses that of the namespace which mounted
 * it; debugfs and BPF maps use that of the machine's initial namespace.
 */
#ifndef CBMM_PIDS_H
#define CBMM_PIDS_H

#include <sys/types.h>

#include "base.h"

#define FOREIGN_PROC	"/proc is not mounted, or belongs to a PID namespace that this command is not in"

enum proc_view {
	PROC_OWN,
	PROC_OUTER,	/* it shows us and all that we can name, under other numbers */
	PROC_FOREIGN,	/* it does not show us, so no number in it can be trusted */
};

enum proc_view proc_view(void);
bool in_initial_namespace(void);
/* What /proc calls our @pid. Dies if that cannot be told. */
pid_t proc_pid(pid_t pid);
/* What the initial namespace calls our @pid, or 0 if that is hidden from here. */
pid_t machine_pid(pid_t pid);

#endif
