/* SPDX-License-Identifier: GPL-2.0 */
/* Saying that a profile misses the program that it was meant for. */
#ifndef CBMM_MISSES_H
#define CBMM_MISSES_H

#include "lib/profile.h"
#include "lib/standing.h"

extern const char * const miss_summaries[NR_MISSES];

/* On stderr: what can be foreseen of @command, which is about to be run under @profile. */
void warn_of_command(const struct profile *profile, const char *command);
/* Likewise, what keeps its profile from each process of @cgroup. */
void warn_of_processes(const char *cgroup);

#endif
