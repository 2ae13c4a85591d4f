/* SPDX-License-Identifier: GPL-2.0 */
/* A process's files in /proc. Each @pid is of our own PID namespace, whichever /proc is of. */
#ifndef CBMM_PROCESS_H
#define CBMM_PROCESS_H

#include <sys/types.h>

#include "profile.h"

char *process_path(pid_t pid, const char *name);
/* These two die with a message that says why the file cannot be had. */
int open_process_file(pid_t pid, const char *name, int flags);
char *read_process_file(pid_t pid, const char *name);

#endif
