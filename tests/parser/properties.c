// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>

#include "properties.h"

static bool node_has_memory(unsigned int node)
{
	return node < TEST_NODES;
}

const struct profile_machine machines[] = {
	{ 12, 9, node_has_memory },
	{ 14, 11, node_has_memory },
	{ 16, 13, node_has_memory },
};

static int keep_row(struct profile_parser *parser, const struct profile_row *row)
{
	struct parsed *parsed = container_of(parser, struct parsed, parser);
	unsigned int count = parser->nr_rows;

	if (powerof2(count))
		parsed->rows = reallocarray(parsed->rows, count ? 2 * count : 1, sizeof(*row));
	parsed->rows[count] = *row;
	if (row->action == PROFILE_EXE)
		parsed->rows[count].path = strdup(row->path);
	return 0;
}

struct parsed *parse(const struct sample *sample, unsigned int *seed)
{
	struct parsed *parsed = calloc(1, sizeof(*parsed));
	size_t done = 0;

	parsed->parser.machine = sample->machine;
	parsed->parser.add_row = keep_row;
	parsed->parser.arrange = sample->arrange;
	do {
		size_t most = seed ? rand_r(seed) % (2U << rand_r(seed) % 6) : sample->len;
		size_t len = MIN(most, sample->len - done);

		profile_parse(&parsed->parser, sample->text + done, len);
		done += len;
	} while (done < sample->len);
	profile_parse_end(&parsed->parser);
	return parsed;
}

void discard(struct parsed *parsed)
{
	for (unsigned int i = 0; i < parsed->parser.nr_rows; i++)
		if (parsed->rows[i].action == PROFILE_EXE)
			free((char *)parsed->rows[i].path);
	free(parsed->rows);
	free(parsed);
}

static bool same_row(const struct profile_row *a, const struct profile_row *b)
{
	return a->action == b->action && a->region == b->region && a->order == b->order &&
	       a->min_length == b->min_length && a->max_length == b->max_length &&
	       a->ordinal == b->ordinal && a->start == b->start && a->end == b->end &&
	       a->learned == b->learned &&
	       (a->action == PROFILE_EXE ? !strcmp(a->path, b->path) : a->ns == b->ns);
}

bool has_rows(const struct parsed *parsed, const struct profile_row *rows, unsigned int count)
{
	bool same = parsed->parser.nr_rows == count;

	for (unsigned int i = 0; same && i < count; i++)
		same = same_row(&parsed->rows[i], &rows[i]);
	return same;
}

bool splits_do_not_matter(const struct sample *sample, const struct parsed *whole)
{
	unsigned int seed = sample->len;
	struct parsed *split = parse(sample, &seed);
	const struct profile_parser *a = &whole->parser, *b = &split->parser;
	bool same = a->err == b->err && a->line == b->line && !strcmp(a->cause, b->cause) &&
		    a->clear == b->clear && a->committed == b->committed &&
		    has_rows(split, whole->rows, a->nr_rows);

	discard(split);
	return same;
}

bool canonical_form_round_trips(const struct sample *sample, const struct parsed *whole)
{
	struct sample canonical = { .machine = sample->machine };
	char row[PROFILE_ROW_SIZE], *text;
	FILE *out = open_memstream(&text, &canonical.len);
	struct parsed *again;
	bool same;

	fputs(PROFILE_HEADER, out);
	for (unsigned int i = 0; i < whole->parser.nr_rows; i++)
		fwrite(row, 1, profile_format_row(row, &whole->rows[i], sample->machine), out);
	fclose(out);

	canonical.text = text;
	again = parse(&canonical, NULL);
	same = !again->parser.err && has_rows(again, whole->rows, whole->parser.nr_rows);
	discard(again);
	free(text);
	return same;
}

bool suits_shared(const struct profile_row *row, const struct profile_machine *machine)
{
	if (row->action == PROFILE_HUGE)
		return row->order == machine->pmd_order;
	return row->action == PROFILE_STALL || row->action == PROFILE_BLOAT ||
	       row->action == PROFILE_DENSITY;
}

/* The kernel indexes arrays and trees with these, and checks them no further. */
static bool row_is_well_formed(const struct profile_row *row, const struct profile_machine *machine)
{
	if (row->start >= row->end || row->min_length > row->max_length)
		return false;
	if (row->region == PROFILE_SHARED && (row->ordinal != PROFILE_OPEN || !suits_shared(row, machine)))
		return false;
	switch (row->action) {
	case PROFILE_HUGE:
		return row->order >= 2 && row->order <= machine->pmd_order;
	case PROFILE_BLOAT:
	case PROFILE_EAGER:
		return row->share <= PROFILE_WHOLE;
	case PROFILE_DENSITY:
		return row->share <= PROFILE_WHOLE || row->share == PROFILE_AUTO;
	case PROFILE_NODE:
		return row->first_node <= row->last_node && row->last_node < TEST_NODES;
	case PROFILE_EXE:
		return row->path[0] == '/';
	default:
		return row->action == PROFILE_STALL;
	}
}

/* The cause is read back in a comment line, perhaps on a terminal. */
static bool refusal_is_well_formed(const struct sample *sample, const struct profile_parser *parser)
{
	unsigned int lines = 1;

	for (const char *c = parser->cause; *c; c++)
		if (*c < ' ' || *c > '~')
			return false;
	for (size_t i = 0; i < sample->len; i++)
		lines += sample->text[i] == '\n' || sample->text[i] == '\r';
	return (parser->err == -EINVAL || parser->err == -EFBIG) && parser->cause[0] &&
	       parser->line >= 1 && parser->line <= lines;
}

bool result_is_well_formed(const struct sample *sample, const struct parsed *whole)
{
	for (unsigned int i = 0; i < whole->parser.nr_rows; i++)
		if (!row_is_well_formed(&whole->rows[i], sample->machine))
			return false;
	if (whole->parser.err)
		return refusal_is_well_formed(sample, &whole->parser);
	return !whole->parser.clear || !whole->parser.nr_rows;
}
