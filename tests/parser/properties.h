/* SPDX-License-Identifier: GPL-2.0 */
/* What must hold for any bytes that the kernel's parser is given. */
#ifndef CBMM_TESTS_PROPERTIES_H
#define CBMM_TESTS_PROPERTIES_H

#include "parser.h"

#define TEST_NODES 4

/* Base pages of 4, 16 and 64 KiB */
extern const struct profile_machine machines[3];

struct sample {
	const struct profile_machine *machine;
	const char *text;
	size_t len;
	int (*arrange)(struct profile_parser *parser, struct profile_cells *cells);
};

struct parsed {
	struct profile_parser parser;
	struct profile_row *rows;
};

/* Without @seed in one write; with it, in pieces of random lengths. */
struct parsed *parse(const struct sample *sample, unsigned int *seed);
void discard(struct parsed *parsed);
/* Whether the region shared takes this row's action */
bool suits_shared(const struct profile_row *row, const struct profile_machine *machine);
bool has_rows(const struct parsed *parsed, const struct profile_row *rows, unsigned int count);

/* @whole is the result of parsing @sample in one write. */
bool splits_do_not_matter(const struct sample *sample, const struct parsed *whole);
bool canonical_form_round_trips(const struct sample *sample, const struct parsed *whole);
bool result_is_well_formed(const struct sample *sample, const struct parsed *whole);

#endif
