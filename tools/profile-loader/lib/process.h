/* SPDX-License-Identifier: GPL-2.0 */
/* A process's files in /proc. Each @pid is of our own PID namespace, whichever /proc is of. */
#ifndef CBMM_PROCESS_H
#define CBMM_PROCESS_H

#include <sys/types.h>

#include "profile.h"

#define REFUSED_PREFIX	"# last load refused: "

char *process_path(pid_t pid, const char *name);
/* These two die with a message that says why the file cannot be had. */
int open_process_file(pid_t pid, const char *name, int flags);
char *read_process_file(pid_t pid, const char *name);

/* Fill @profile with the one in force. Returns why the latest load was refused, or NULL. */
char *read_loaded_profile(pid_t pid, struct profile *profile);
/*
 * Put @profile into force, or die. A kernel from before density rows gets the other
 * rows, with a warning; if there are none, nothing changes and the result is false.
 */
bool load_profile(pid_t pid, const struct profile *profile);

#endif
