/* SPDX-License-Identifier: GPL-2.0 */
/* How processes and cgroups stand: what governs them, whether it misses, and what it has gained. */
#ifndef CBMM_STANDING_H
#define CBMM_STANDING_H

#include "cgroups.h"
#include "record.h"

struct footprint {
	u64 resident, huge, matched, hot, hot_huge;
};

/* The keys of mm_gain. The sizes are bytes now, and the rest have only grown. */
struct gain {
	struct footprint private, shared;
	u64 zeroes, reserved;
	u64 pages_ahead, pages_unused, stalls_avoided, walks_saved_us, background_us;
};

/* Why a profile that is meant for a process does little or nothing */
enum miss {
	MISS_NONE,
	MISS_EXE,
	MISS_DROPPED,
	MISS_WITHHELD,
	MISS_PRCTL,
	MISS_LITTLE,
	NR_MISSES
};

/* As the codes of cbmm why */
extern const char * const miss_codes[NR_MISSES];

struct standing {
	pid_t pid;		/* as /proc has it; 0 for a cgroup */
	const char *name;
	const char *cgroup;	/* NULL if it cannot be seen */
	bool has_profile;
	bool governed;
	u64 source_id;		/* of the cgroup whose profile a process has; 0 for its own */
	const char *source;	/* that cgroup, if it can be seen */
	enum miss miss;
	u64 processes;		/* of a cgroup: those that are governed, and those missed */
	u64 missed;
	struct gain gain;
};

struct standings {
	struct standing *items;
	size_t count;
};

/* False if the process has gone, or is not ours to look at. */
bool read_standing(pid_t proc_pid, struct standing *standing);
/* The same, given the first line of its mm_decisions */
bool fill_standing(pid_t proc_pid, const struct record *summary, struct standing *standing,
		   bool with_gain);
/* The processes in and below @cgroup that are governed or missed; NULL stands for all. */
struct standings process_standings(const char *cgroup);
/* The same without their gains, which take a walk of each one's page tables. */
struct standings process_states(const char *cgroup);
/* With the sizes of those @processes that it holds, and the counts of all that it ever has. */
struct standing cgroup_standing(const char *cgroup, const struct standings *processes);
/* Those from @cgroup down that have a profile, or one of @processes. */
struct standings cgroup_standings(const char *cgroup, const struct standings *processes);

/* Private and shared together */
u64 all_resident(const struct gain *gain);
u64 all_matched(const struct gain *gain);
u64 faults_avoided(const struct gain *gain);
u64 memory_added(const struct gain *gain);
/* An estimate, which may be below 0 */
double seconds_saved(const struct gain *gain);

#endif
