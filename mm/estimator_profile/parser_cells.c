// SPDX-License-Identifier: GPL-2.0
/*
 * Cutting a line of CSV into cells.
 *
 * strim() and isspace() are of no use here: they take 0xa0 for a space, and
 * that byte ends many UTF-8 characters.
 */
#include <linux/string.h>

#include "parser_cells.h"

const char * const profile_column_names[PROFILE_NR_COLUMNS] = {
	[PROFILE_COLUMN_ACTION]	= "action",
	[PROFILE_COLUMN_REGION]	= "region",
	[PROFILE_COLUMN_START]	= "start",
	[PROFILE_COLUMN_END]	= "end",
	[PROFILE_COLUMN_VALUE]	= "value",
};

int profile_column_named(const char *name)
{
	for (int column = 0; column < PROFILE_NR_COLUMNS; column++)
		if (!strcasecmp(name, profile_column_names[column]))
			return column;
	return -1;
}

bool profile_line_is_empty(const char *line)
{
	/* A spreadsheet puts quotes around a comment that holds a separator. */
	line += strspn(line, ",;\"" PROFILE_BLANKS);
	return !*line || *line == '#';
}

char profile_find_separator(const char *line)
{
	const char *next;

	line += strspn(line, PROFILE_BLANKS);
	line += strcspn(line, ",;\t#");
	next = line + strspn(line, PROFILE_BLANKS);

	/* A tab before another separator only lines the columns up. */
	if (*next == ',' || *next == ';')
		return *next;
	return *line == '\t' ? '\t' : 0;
}

static bool is_blank(char c, char separator)
{
	return c == ' ' || (c == '\t' && separator != '\t');
}

static char *skip_blanks(char *text, char separator)
{
	while (is_blank(*text, separator))
		text++;
	return text;
}

/*
 * Each reader takes the cell at @text, sets @end to the end of its contents,
 * and returns what follows it: a separator, a comment or the end of the line.
 */
static char *read_bare(char *text, char separator, char **end)
{
	*end = text;
	for (; *text && *text != separator; text++) {
		/* Past the end of the contents means after a blank. */
		if (*text == '#' && text != *end)
			break;
		if (!is_blank(*text, separator))
			*end = text + 1;
	}
	return text;
}

static char *read_quoted(char *text, char separator, char **end)
{
	*end = text++;
	for (; *text; text++) {
		if (*text == '"' && *++text != '"')
			return skip_blanks(text, separator);
		*(*end)++ = *text;
	}
	return NULL;
}

const char *profile_split_cells(char *line, char separator, struct profile_cells *cells)
{
	*cells = (struct profile_cells) {};
	for (int i = 0; i < PROFILE_MAX_CELLS; i++)
		cells->cell[i] = "";

	for (unsigned int i = 0; ; i++) {
		char *cell = skip_blanks(line, separator);
		char *end, next;

		if (*cell == '#')
			return NULL;

		if (*cell == '"') {
			line = read_quoted(cell, separator, &end);
			if (!line)
				return "a quote is not closed; a cell cannot span lines";
			if (*line && *line != separator && *line != '#')
				return "text follows a closing quote; write a quote in a cell as \"\"";
		} else {
			line = read_bare(cell, separator, &end);
			cells->comment = *line == '#';
		}

		next = *line++;
		*end = '\0';
		cell += strspn(cell, PROFILE_BLANKS);
		/* Only in a path can a blank matter, and only quotes keep one. */
		while (*cell != '/' && end > cell && is_blank(end[-1], 0))
			*--end = '\0';

		if (*cell) {
			if (i >= PROFILE_MAX_CELLS)
				return "too many cells; a row is action,region,start,end,value";
			cells->cell[i] = cell;
			cells->count = i + 1;
		}
		if (!next || next != separator)
			return NULL;
	}
}
