// SPDX-License-Identifier: GPL-2.0
/*
 * A profile as a file: bytes into lines, the header, commit and clear, and the
 * limits. parser_cells.c cuts a line up, and parser_row.c makes a row of it.
 *
 * Whatever is accepted can be read back and loaded again, so the limits apply
 * to the canonical form as well as to the text that was written.
 */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "parser.h"
#include "parser_cells.h"
#include "parser_row.h"

/* Room for what goes with the canonical rows: a refusal, the header and commit. */
#define CANONICAL_FRAME_SIZE	(2 * PROFILE_ERROR_SIZE)

static int count_length_range(struct profile_parser *parser, const struct profile_row *row)
{
	unsigned int i;

	if (row->min_length == row->max_length ||
	    (!row->min_length && row->max_length == PROFILE_OPEN))
		return 0;

	for (i = 0; i < parser->nr_ranges; i++)
		if (parser->ranges[i].min_length == row->min_length &&
		    parser->ranges[i].max_length == row->max_length)
			return 0;

	if (i == PROFILE_MAX_LENGTH_RANGES)
		return profile_refuse(parser, -EFBIG, "more than %d distinct mmap:LOW-HIGH ranges",
				      PROFILE_MAX_LENGTH_RANGES);
	parser->ranges[i].min_length = row->min_length;
	parser->ranges[i].max_length = row->max_length;
	parser->nr_ranges++;
	return 0;
}

static int count_canonical_bytes(struct profile_parser *parser, const struct profile_row *row)
{
	size_t len = profile_format_row(parser->canonical, row, parser->machine);

	if (parser->canonical[len - 1] != '\n')
		return profile_refuse(parser, -EFBIG,
				      "the line is longer than %d bytes once its path is quoted",
				      PROFILE_MAX_LINE);

	parser->canonical_bytes += len;
	if (parser->canonical_bytes > PROFILE_MAX_BYTES - CANONICAL_FRAME_SIZE)
		return profile_refuse(parser, -EFBIG,
				      "the profile is larger than %d MiB in canonical form",
				      PROFILE_MAX_BYTES / SZ_1M);
	return 0;
}

static int refuse_clear_with_rows(struct profile_parser *parser)
{
	return profile_refuse(parser, -EINVAL,
			      "clear cannot be mixed with other rows; a load replaces the old profile anyway");
}

static int take_row(struct profile_parser *parser, const struct profile_cells *cells)
{
	struct profile_row row;
	int err;

	if (profile_read_row(parser, cells, &row))
		return parser->err;
	if (parser->clear)
		return refuse_clear_with_rows(parser);
	if (parser->nr_rows == PROFILE_MAX_ROWS)
		return profile_refuse(parser, -EFBIG, "more than %d rows", PROFILE_MAX_ROWS);
	if (count_length_range(parser, &row) || count_canonical_bytes(parser, &row))
		return parser->err;

	err = parser->add_row(parser, &row);
	if (err == -ENOMEM)
		return profile_refuse(parser, err, "out of memory");
	if (err)
		return profile_refuse(parser, err, "the row cannot be stored (error %d)", err);
	parser->nr_rows++;
	return 0;
}

static int take_header(struct profile_parser *parser, const struct profile_cells *cells)
{
	bool standard = cells->count == PROFILE_NR_COLUMNS;

	for (int column = 0; standard && column < PROFILE_NR_COLUMNS; column++)
		standard = profile_column_named(cells->cell[column]) == column;
	if (standard)
		return 0;
	return profile_refuse(parser, -EINVAL, "the header must be action,region,start,end,value");
}

static int take_cells(struct profile_parser *parser, const struct profile_cells *cells)
{
	const char *action = cells->cell[PROFILE_COLUMN_ACTION];
	bool commit = !strcasecmp(action, "commit");
	bool clear = !strcasecmp(action, "clear");

	if ((commit || clear) && cells->count > 1)
		return profile_refuse_cell(parser, "action", action,
					   "takes no region or value; leave its other cells empty");
	if (commit) {
		parser->committed = true;
		return 0;
	}
	if (parser->committed)
		return profile_refuse(parser, -EINVAL, "a row follows commit, which must come last");
	if (clear) {
		if (parser->nr_rows)
			return refuse_clear_with_rows(parser);
		parser->clear = true;
		return 0;
	}
	if (profile_column_named(action) >= 0)
		return take_header(parser, cells);
	return take_row(parser, cells);
}

static int end_line(struct profile_parser *parser)
{
	struct profile_cells cells;
	const char *problem;

	parser->text[parser->len] = '\0';
	parser->len = 0;
	if (profile_line_is_empty(parser->text))
		return 0;

	if (!parser->separator)
		parser->separator = profile_find_separator(parser->text);
	problem = profile_split_cells(parser->text, parser->separator, &cells);
	if (problem)
		return profile_refuse(parser, -EINVAL, "%s", problem);
	if (parser->arrange && parser->arrange(parser, &cells))
		return parser->err;
	return take_cells(parser, &cells);
}

static bool file_is(const struct profile_parser *parser, const char *mark)
{
	return parser->bytes == strlen(mark) && parser->len == parser->bytes &&
	       !memcmp(parser->text, mark, parser->len);
}

static int take_byte(struct profile_parser *parser, char c)
{
	bool after_cr = parser->after_cr;

	if (++parser->bytes > PROFILE_MAX_BYTES)
		return profile_refuse(parser, -EFBIG, "the file is larger than %d MiB",
				      PROFILE_MAX_BYTES / SZ_1M);

	parser->after_cr = c == '\r';
	if (c == '\n' && after_cr)
		return 0;
	if (c == '\n' || c == '\r') {
		if (!end_line(parser))
			parser->line++;
		return parser->err;
	}

	if (!c)
		return profile_refuse(parser, -EINVAL,
				      "a NUL byte: the file is binary or UTF-16; save it as CSV in UTF-8");
	if (parser->len == PROFILE_MAX_LINE)
		return profile_refuse(parser, -EFBIG, "the line is longer than %d bytes",
				      PROFILE_MAX_LINE);
	parser->text[parser->len++] = c;

	if (file_is(parser, "\xff\xfe") || file_is(parser, "\xfe\xff"))
		return profile_refuse(parser, -EINVAL, "the file is UTF-16; save it as CSV in UTF-8");
	if (file_is(parser, PROFILE_BOM))
		parser->len = 0;
	return 0;
}

int profile_parse(struct profile_parser *parser, const char *text, size_t len)
{
	if (!parser->line)
		parser->line = 1;
	for (size_t i = 0; i < len && !parser->err; i++)
		take_byte(parser, text[i]);
	return parser->err;
}

int profile_parse_end(struct profile_parser *parser)
{
	return parser->err ?: end_line(parser);
}
