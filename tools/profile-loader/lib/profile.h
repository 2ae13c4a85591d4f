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
/* A copy without the rows of @action. */
struct profile profile_without(const struct profile *profile, enum profile_action action);
/* A copy in which each "auto" benefit is the one that is assumed at first. */
struct profile profile_unlearned(const struct profile *profile);

#endif
