/* SPDX-License-Identifier: GPL-2.0 */
/* What profiles have gained each cgroup and process, and the ways to print that. */
#ifndef CBMM_GAINS_H
#define CBMM_GAINS_H

#include "lib/holder.h"
#include "lib/standing.h"

struct gains {
	struct standings cgroups;
	struct standings processes;
};

/* An empty @holder stands for the whole machine. */
struct gains read_gains(struct holder holder);
void print_gains(const struct gains *gains);
/* As two members of an object */
void print_gains_json(const struct gains *gains);
void print_gains_prometheus(const struct gains *gains);

#endif
