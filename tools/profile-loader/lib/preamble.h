/* SPDX-License-Identifier: GPL-2.0 */
/* The top of a user's file: a title, a header in any order, or another system's rows. */
#ifndef CBMM_PREAMBLE_H
#define CBMM_PREAMBLE_H

#include "parser_cells.h"
#include "profile.h"

struct preamble {
	unsigned int header_line;	/* 0 without a header */
	struct profile_cells header;
	char *header_text;		/* what its cells point into */
	const char *foreign_format;	/* what the first row looks like, if not like ours */
};

/* If @text has a header, turn the title above it into comments, in place. */
void read_preamble(char *text, struct preamble *preamble);
/* A profile_parser's arrange(), for a file with this preamble. */
int arrange_by_header(const struct preamble *preamble, struct profile_parser *parser,
		      struct profile_cells *cells);

#endif
