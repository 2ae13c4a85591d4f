/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_PARSER_ROW_H
#define _MM_ESTIMATOR_PROFILE_PARSER_ROW_H

#include "parser.h"

/* The smallest large page that anonymous memory can have. */
#define PROFILE_MIN_ORDER	2

/* Fill @row from @cells, or refuse the file. Returns 0 or -EINVAL. */
int profile_read_row(struct profile_parser *parser, const struct profile_cells *cells,
		     struct profile_row *row);
/* Refuse the file with the cause: @name "@cell" @problem. Returns -EINVAL. */
int profile_refuse_cell(struct profile_parser *parser, const char *name, const char *cell,
			const char *problem);

#endif /* _MM_ESTIMATOR_PROFILE_PARSER_ROW_H */
