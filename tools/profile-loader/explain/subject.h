/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that is read about the process to explain. */
#ifndef CBMM_SUBJECT_H
#define CBMM_SUBJECT_H

#include "lib/mappings.h"
#include "lib/record.h"
#include "lib/regions.h"
#include "lib/residency.h"
#include "lib/standing.h"

struct subject {
	pid_t pid;
	const char *name;
	const char *exe;
	bool thp_disabled;		/* by prctl() */

	struct profile profile;		/* without rows if there is none */
	const char *refusal;
	bool applies;			/* false while no exe row matches */
	bool governed;			/* by its huge rows, or by a BPF model */
	bool governs_shared;		/* the profile has a huge row for shared memory */
	u64 queued;
	struct standing standing;
	struct records decisions;	/* the lines of mm_decisions that are about a row */

	struct regions regions;
	struct mappings mappings;
	struct spans anonymous;
	struct spans shared;
	struct spans thread_stacks;
	struct span largest_unnamed;	/* of the anonymous memory that no region names */
	struct page_scanner scanner;
};

/* This works on any kernel. */
void read_subject(pid_t pid, struct subject *subject);
/* Gives a @decision the key "learned", if its row says auto. */
void mark_if_learned(const struct subject *subject, struct record *decision);
/* Such as "Process 71 (redis-server)". */
char *subject_title(const struct subject *subject);

#endif
