/* SPDX-License-Identifier: GPL-2.0 */
/* A profile in memory, as the kernel's own parser reads it. */
#ifndef CBMM_PROFILE_H
#define CBMM_PROFILE_H

#include "base.h"
#include "parser.h"

struct row {
	struct profile_row is;
	unsigned int number;	/* as the kernel counts: from 1, in canonical order */
	unsigned int line;	/* in the file that it came from */
	char *text;		/* canonical, without the newline */
};

struct profile {
	const char *name;
	DECLARE_ARRAY(struct row, rows);
	bool clear;
};

static inline bool is_shared(const struct row *row)
{
	return row->is.region == PROFILE_SHARED;
}

/* Whether its region is a bare "shared", with no offsets */
static inline bool names_all_shared(const struct row *row)
{
	return is_shared(row) && !row->is.min_length && row->is.max_length == PROFILE_OPEN &&
	       !row->is.start && row->is.end == PROFILE_OPEN;
}

/* Zero it, then set @profile, which receives the rows. */
struct profile_reader {
	struct profile_parser parser;
	struct profile *profile;
};

/* Parse a whole file. If it is bad, return false; @reader->parser says why. */
bool profile_read(struct profile_reader *reader, const char *text, size_t len);
/* Its canonical form */
char *profile_text(const struct profile *profile);
/* Print to standard output; on a terminal, with control characters escaped. */
void profile_show(struct profile *profile);
bool profile_has(const struct profile *profile, enum profile_action action);
/* The same for only shared memory, or only private */
bool profile_has_for(const struct profile *profile, enum profile_action action, bool shared);
/* A copy without the rows that are @unwanted. */
struct profile profile_without(const struct profile *profile, bool (*unwanted)(const struct row *));
/* A copy in which each "auto" benefit is the one that is assumed at first. */
struct profile profile_unlearned(const struct profile *profile);

#endif
