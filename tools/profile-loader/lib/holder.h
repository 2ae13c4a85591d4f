/* SPDX-License-Identifier: GPL-2.0 */
/* Loading and reading the profile of whatever can hold one. */
#ifndef CBMM_HOLDER_H
#define CBMM_HOLDER_H

#include <sys/types.h>

#include "profile.h"

#define REFUSED_PREFIX	"# last load refused: "

/* A process, or else a cgroup */
struct holder {
	pid_t pid;
	const char *cgroup;
};

#define PROCESS(number)	((struct holder) { .pid = (number) })

/* Such as "process 71" or "cgroup /system.slice". */
char *holder_title(struct holder holder);
/* Fill @profile with the one in force. Returns why the latest load was refused, or NULL. */
char *read_loaded_profile(struct holder holder, struct profile *profile);
/*
 * Put @profile into force, or die. An older kernel gets what it understands of it, with
 * a warning; if that is nothing, nothing changes and the result is false.
 */
bool load_profile(struct holder holder, const struct profile *profile);

#endif
