/* SPDX-License-Identifier: GPL-2.0 */
/* Random profiles, from random(3). */
#ifndef CBMM_TESTS_GENERATOR_H
#define CBMM_TESTS_GENERATOR_H

#include "properties.h"

#define MOST_ROWS 12

struct generated {
	struct sample sample;
	struct profile_row rows[MOST_ROWS];
	unsigned int nr_rows;
	char text[MOST_ROWS * 512];
};

/* Chooses rows, and writes them in one of the ways that the manual allows. */
void generate(struct generated *profile);
/* Changes, removes or repeats a few bytes of the text. */
void damage(struct generated *profile);

#endif
