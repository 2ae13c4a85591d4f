// SPDX-License-Identifier: GPL-2.0
#include "machine.h"
#include "parser_row.h"
#include "parser_values.h"
#include "preamble.h"

static bool is_one_of(const char *word, const char * const *words)
{
	for (; *words; words++)
		if (!strcasecmp(word, *words))
			return true;
	return false;
}

static bool is_directive(const struct profile_cells *cells)
{
	static const char * const directives[] = { "commit", "clear", NULL };

	return cells->count == 1 && is_one_of(cells->cell[0], directives);
}

static bool is_header(const struct profile_cells *cells)
{
	for (unsigned int i = 0; i < cells->count; i++)
		if (profile_column_named(cells->cell[i]) == PROFILE_COLUMN_ACTION)
			return cells->count > 1;
	return false;
}

static bool is_number(const char *cell)
{
	return *cell && !cell[strspn(cell, "0123456789abcdefxABCDEFX")];
}

/* A row, even a bad one, must never be skipped as part of a title. */
static bool is_row(const struct profile_cells *cells)
{
	const char *region = cells->cell[PROFILE_COLUMN_REGION];
	const char *value = cells->cell[PROFILE_COLUMN_VALUE];
	struct profile_row row;

	if (*value && *region && !profile_read_region(region, page_shift(), &row))
		return true;
	if (cells->count > 1 && !strncasecmp(cells->cell[0], "huge-", strlen("huge-")) &&
	    isdigit(cells->cell[0][strlen("huge-")]))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(profile_kinds); i++)
		if (cells->count > 1 && !strcasecmp(cells->cell[0], profile_kinds[i].name))
			return true;
	return is_directive(cells) || isdigit(*value) || *value == '/';
}

static const char *foreign_format(const struct profile_cells *cells)
{
	static const char * const policies[] = { "huge", "eager", NULL };
	static const char * const sections[] = { "code", "data", "heap", "mmap", NULL };
	static const char * const quantities[] = {
		"addr", "section_off", "len", "prot", "flags", "fd", "off", NULL
	};
	const char * const *cell = cells->cell;

	if (is_one_of(cell[0], policies) && is_one_of(cell[1], sections) && is_number(cell[2]) &&
	    (cells->count == 3 || is_one_of(cell[3], quantities)))
		return "the CBMM paper's artifact";
	if (is_number(cell[0]) && is_number(cell[1]) && is_number(cell[2]))
		return "the eBPF-mm thesis";
	return NULL;
}

/* The start of the line after @line, with line ends as the parser counts them. */
static char *line_after(char *line)
{
	line += strcspn(line, "\r\n");
	return line + (after(line, "\r\n") ? 2 : !!*line);
}

void read_preamble(char *text, struct preamble *preamble)
{
	char *top = text + (after(text, PROFILE_BOM) ? strlen(PROFILE_BOM) : 0);
	unsigned int number = 1;
	bool ended = false;

	*preamble = (struct preamble) {};
	for (char *line = top; *line && !ended; line = line_after(line), number++) {
		char *copy = allocated(strndup(line, strcspn(line, "\r\n")));
		struct profile_cells cells;

		if (profile_line_is_empty(copy) ||
		    profile_split_cells(copy, profile_find_separator(copy), &cells)) {
			free(copy);
			continue;
		}
		if (is_header(&cells)) {
			preamble->header_line = number;
			preamble->header = cells;
			preamble->header_text = copy;
			for (; top < line; top = line_after(top))
				if (*top != '\r' && *top != '\n')
					*top = '#';
			return;
		}
		preamble->foreign_format = foreign_format(&cells);
		ended = preamble->foreign_format || is_row(&cells);
		free(copy);
	}
}

/* Other columns are notes, unless one of ours is missing: then it may be misspelt. */
static int check_header(const struct profile_cells *header, struct profile_parser *parser)
{
	bool seen[PROFILE_NR_COLUMNS] = {};
	const char *other = NULL;
	unsigned int known = 0;

	for (unsigned int i = 0; i < header->count; i++) {
		const char *name = header->cell[i];
		int column = profile_column_named(name);

		if (column < 0) {
			other = other ?: *name ? name : NULL;
			continue;
		}
		if (seen[column])
			return profile_refuse_cell(parser, "column", name, "is named twice");
		seen[column] = true;
		known++;
	}
	if (other && known < PROFILE_NR_COLUMNS)
		return profile_refuse_cell(parser, "column", other,
					   "is not action, region, start, end or value");
	return 0;
}

static bool same_cells(const struct profile_cells *a, const struct profile_cells *b)
{
	for (unsigned int i = 0; i < PROFILE_MAX_CELLS; i++)
		if (strcasecmp(a->cell[i], b->cell[i]))
			return false;
	return true;
}

int arrange_by_header(const struct preamble *preamble, struct profile_parser *parser,
		      struct profile_cells *cells)
{
	const struct profile_cells *header = &preamble->header;
	const struct profile_cells written = *cells;
	unsigned int extra = PROFILE_NR_COLUMNS;

	if (!preamble->header_line || is_directive(cells))
		return 0;
	if (parser->line == preamble->header_line && check_header(header, parser))
		return parser->err;

	/* The parser wants to see the whole header, in its own order. */
	if (same_cells(cells, header)) {
		memcpy(cells->cell, profile_column_names, sizeof(profile_column_names));
		cells->count = PROFILE_NR_COLUMNS;
		return 0;
	}

	cells->count = 0;
	for (unsigned int i = 0; i < PROFILE_MAX_CELLS; i++)
		cells->cell[i] = "";

	for (unsigned int i = 0; i < written.count; i++) {
		int column = profile_column_named(header->cell[i]);

		if (!*written.cell[i] || (column < 0 && *header->cell[i]))
			continue;
		/* A cell under no name goes after the value, where the parser refuses it. */
		if (column < 0)
			column = extra < PROFILE_MAX_CELLS - 1 ? extra++ : extra;
		cells->cell[column] = written.cell[i];
		cells->count = MAX(cells->count, column + 1U);
	}
	return 0;
}
