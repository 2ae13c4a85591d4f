// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "machine.h"
#include "profile.h"
#include "text.h"

/* Only the kernel that loads a profile refuses a node, so that one can be checked anywhere. */
static bool any_node(unsigned int node)
{
	return true;
}

static int keep_row(struct profile_parser *parser, const struct profile_row *parsed)
{
	struct profile *profile = container_of(parser, struct profile_reader, parser)->profile;
	struct row *row = append(&profile->rows);
	char text[PROFILE_ROW_SIZE];
	int len = profile_format_row(text, parsed, parser->machine);

	row->is = *parsed;
	if (parsed->action == PROFILE_EXE)
		row->is.path = format("%s", parsed->path);
	row->number = profile->rows.count;
	row->line = parser->line;
	row->text = format("%.*s", len - 1, text);
	return 0;
}

bool profile_read(struct profile_reader *reader, const char *text, size_t len)
{
	static struct profile_machine machine;
	struct profile_parser *parser = &reader->parser;

	machine = (struct profile_machine) { page_shift(), pmd_order(), any_node };
	parser->machine = &machine;
	parser->add_row = keep_row;

	if (profile_parse(parser, text, len) || profile_parse_end(parser))
		return false;
	reader->profile->clear = parser->clear;
	return true;
}

char *profile_text(const struct profile *profile)
{
	char *text;
	size_t len;
	FILE *out = allocated(open_memstream(&text, &len));

	fputs(PROFILE_HEADER, out);
	for_each(row, &profile->rows)
		fprintf(out, "%s\n", row->text);
	if (profile->clear)
		fputs("clear,,,,\n", out);
	if (fclose(out))
		die("out of memory");
	return text;
}

void profile_show(struct profile *profile)
{
	/* Anywhere else, the paths must stay as they are, to be loaded again. */
	if (isatty(STDOUT_FILENO))
		for_each(row, &profile->rows)
			row->text = printable(row->text);
	fputs(profile_text(profile), stdout);
}

bool profile_has_for(const struct profile *profile, enum profile_action action, bool shared)
{
	for_each(row, &profile->rows)
		if (row->is.action == action && is_shared(row) == shared)
			return true;
	return false;
}

bool profile_has(const struct profile *profile, enum profile_action action)
{
	return profile_has_for(profile, action, false) || profile_has_for(profile, action, true);
}

struct profile profile_without(const struct profile *profile, bool (*unwanted)(const struct row *))
{
	struct profile rest = { .name = profile->name };

	for_each(row, &profile->rows) {
		struct row *copy;

		if (unwanted(row))
			continue;
		copy = append(&rest.rows);
		*copy = *row;
		copy->number = rest.rows.count;
	}
	return rest;
}

struct profile profile_unlearned(const struct profile *profile)
{
	struct profile copy = { .name = profile->name };

	for_each(row, &profile->rows) {
		struct row *fixed = append(&copy.rows);

		*fixed = *row;
		fixed->is.learned = false;
		if (row->is.learned)
			fixed->text = format("%.*s%lluns", (int)(strlen(row->text) - strlen("auto")),
					     row->text, row->is.ns);
	}
	return copy;
}
