/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_PARSER_CELLS_H
#define _MM_ESTIMATOR_PROFILE_PARSER_CELLS_H

#include <linux/types.h>

enum profile_column {
	PROFILE_COLUMN_ACTION,
	PROFILE_COLUMN_REGION,
	PROFILE_COLUMN_START,
	PROFILE_COLUMN_END,
	PROFILE_COLUMN_VALUE,
	PROFILE_NR_COLUMNS,
};

#define PROFILE_MAX_CELLS	16
#define PROFILE_BLANKS		" \t"
#define PROFILE_BOM		"\xef\xbb\xbf"

/**
 * struct profile_cells - a line, cut into cells
 * @cell: each without its quotes and the blanks around it; "" past the last
 * @count: cells up to the last that is not empty
 * @comment: a comment began inside the last cell, after a blank
 */
struct profile_cells {
	const char *cell[PROFILE_MAX_CELLS];
	unsigned int count;
	bool comment;
};

extern const char * const profile_column_names[PROFILE_NR_COLUMNS];

/* The column that @name names, or -1. */
int profile_column_named(const char *name);
/* Is @line a comment, or nothing but separators? */
bool profile_line_is_empty(const char *line);
/* The separator that follows the first word of @line, or 0. */
char profile_find_separator(const char *line);
/* Cut @line up in place. Returns NULL, or what is wrong with it. */
const char *profile_split_cells(char *line, char separator, struct profile_cells *cells);

#endif /* _MM_ESTIMATOR_PROFILE_PARSER_CELLS_H */
