/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a command, and what it took. */
#ifndef CBMM_TRIAL_H
#define CBMM_TRIAL_H

#include "lib/profile.h"

#define STALL_US	50

enum figure { SECONDS, FAULTS, STALLS, MEMORY, COVERAGE, NR_FIGURES };

/*
 * Both of these die if the command fails. A NULL @profile runs it as on stock. The first
 * sets all @figures but STALLS, and leaves NAN for what it could not see.
 */
void time_trial(const struct profile *profile, char **command, double figures[NR_FIGURES]);
/* Timing each fault slows it, so that takes a run of its own. NAN if some were lost. */
double count_stalls(const struct profile *profile, char **command);
/* False, with errno, if perf's events are not to be had. */
bool can_count_stalls(void);

#endif
