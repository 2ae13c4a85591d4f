// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>

#include "generator.h"

#define below(limit)	((u64)random() % (limit))
#define sometimes()	(!below(4))
#define strings(...)	((const char *[]) { __VA_ARGS__ })
#define one_of(...)	strings(__VA_ARGS__)[below(ARRAY_SIZE(strings(__VA_ARGS__)))]

struct cell {
	char text[80];
};

#define add(cell, ...)	sprintf(strchr((cell)->text, '\0'), __VA_ARGS__)

/* Of any magnitude below 2^62, and often round */
static u64 number(void)
{
	return ((u64)random() << 31 | random()) >> below(62) & U64_MAX << 10 * below(4);
}

static void add_size(struct cell *cell, u64 size)
{
	static const char * const suffixes[] = { "", "K", "M", "G", "T" };
	unsigned int power = 0;

	while (size % 1024 == 0 && power < ARRAY_SIZE(suffixes) - 1 && !sometimes()) {
		size /= 1024;
		power++;
	}
	add(cell, one_of("%llu%s", "0%llu%s", "0x%llx%s"), size, suffixes[power]);
}

/* @value in units of 10^@digits */
static void add_scaled(struct cell *cell, u64 value, int digits, const char *unit)
{
	u64 scale = 1;

	for (int i = 0; i < digits; i++)
		scale *= 10;
	add(cell, "%llu", value / scale);
	/* A comma before three digits could be a thousands separator. */
	if (value % scale)
		add(cell, "%s%0*llu", digits == 3 ? "." : one_of(".", ","), digits, value % scale);
	add(cell, "%s", unit);
}

static void choose_lengths(struct profile_row *row, struct cell *cell)
{
	if (sometimes())
		return;
	add(cell, ":");
	row->min_length = number() + 1;
	add_size(cell, row->min_length);
	if (below(2)) {
		row->max_length = row->min_length;
		if (row->region == PROFILE_MMAP && below(2)) {
			row->ordinal = number();
			add(cell, ":%llu", row->ordinal);
		}
		return;
	}
	add(cell, "-");
	if (!sometimes()) {
		row->max_length = row->min_length + number();
		add_size(cell, row->max_length);
	}
}

static void choose_place(struct profile_row *row, bool may_share, struct cell cells[3])
{
	static const char * const names[] = { "any", "addr", "heap", "data", "mmap", "shared" };

	if (may_share && sometimes())
		row->region = PROFILE_SHARED;
	else if (row->action != PROFILE_EXE)
		row->region = sometimes() ? PROFILE_MMAP : below(PROFILE_SHARED);
	if (row->region == PROFILE_ANY) {
		add(&cells[0], "%s", one_of("any", ""));
		return;
	}
	add(&cells[0], "%s", names[row->region]);
	if (profile_has_lengths(row->region))
		choose_lengths(row, &cells[0]);
	if (!sometimes()) {
		row->start = number();
		add_size(&cells[1], row->start);
	}
	if (!sometimes()) {
		row->end = row->start + (number() ?: 1);
		add_size(&cells[2], row->end);
	}
}

static void choose_value(struct profile_row *row, bool may_learn, struct cell *cell)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	unsigned int unit = below(ARRAY_SIZE(units));

	switch (row->action) {
	case PROFILE_HUGE:
	case PROFILE_STALL:
		if (may_learn && sometimes()) {
			row->learned = true;
			row->ns = PROFILE_ASSUMED_NS;
			add(cell, "auto");
			break;
		}
		row->ns = number();
		add_scaled(cell, row->ns, 3 * unit, !unit && sometimes() ? "" : units[unit]);
		break;
	case PROFILE_DENSITY:
	case PROFILE_BLOAT:
	case PROFILE_EAGER:
		if (row->action == PROFILE_DENSITY && below(2)) {
			row->share = PROFILE_AUTO;
			add(cell, "auto");
			break;
		}
		row->share = sometimes() ? below(101) * 10000 : below(PROFILE_WHOLE);
		add_scaled(cell, row->share, 4, "%");
		break;
	case PROFILE_NODE:
		row->first_node = below(TEST_NODES);
		row->last_node = row->first_node + below(TEST_NODES - row->first_node);
		add(cell, "%u", row->first_node);
		if (row->last_node != row->first_node || sometimes())
			add(cell, "-%u", row->last_node);
		break;
	case PROFILE_EXE:
		row->path = one_of("/usr/bin/Server", "/a b", "/a,b;c\td", "/\"a\"", "/a #b",
				   "/a ", "/voil\xc3\xa0");
		add(cell, "%s", row->path);
		break;
	}
}

static void choose_row(const struct profile_machine *machine, struct profile_row *row,
		       struct cell cells[5])
{
	static const char * const names[] = {
		"huge", "stall", "bloat", "eager", "node", "density", "exe"
	};

	*row = (struct profile_row) {
		.action = below(ARRAY_SIZE(names)),
		.max_length = PROFILE_OPEN,
		.ordinal = PROFILE_OPEN,
		.end = PROFILE_OPEN,
	};
	add(&cells[0], "%s", names[row->action]);
	if (row->action == PROFILE_HUGE) {
		row->order = below(2) ? machine->pmd_order : 2 + below(machine->pmd_order - 1);
		if (row->order != machine->pmd_order || sometimes()) {
			add(&cells[0], "-");
			add_size(&cells[0], 1ULL << (machine->page_shift + row->order));
		}
	}
	choose_place(row, suits_shared(row, machine), &cells[1]);
	choose_value(row, row->order == machine->pmd_order, &cells[4]);
}

static void put_cell(FILE *out, const char *text, char separator)
{
	const char *quote = strchr(text, separator) || strpbrk(text, "\"# ") || sometimes() ? "\"" : "";
	bool shout = *text != '/' && sometimes();

	fprintf(out, "%s%s", one_of("", "", " "), quote);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(shout ? toupper(*text) : *text, out);
	}
	fprintf(out, "%s%s", quote, one_of("", "", "  "));
}

static void put_row(FILE *out, const struct cell cells[5], char separator)
{
	for (int i = 0; i < 5; i++) {
		put_cell(out, cells[i].text, separator);
		if (i < 4 || sometimes())
			fputc(separator, out);
	}
}

void generate(struct generated *profile)
{
	static const struct cell header[] = {
		{ "action" }, { "region" }, { "start" }, { "end" }, { "value" }
	};
	const char *newline = one_of("\n", "\r\n", "\r");
	FILE *out = fmemopen(profile->text, sizeof(profile->text), "w");
	char separator = *one_of(",", ";", "\t");

	profile->sample.machine = &machines[below(ARRAY_SIZE(machines))];
	profile->nr_rows = 1 + below(MOST_ROWS);
	if (sometimes())
		fputs("\xef\xbb\xbf", out);
	if (below(2)) {
		put_row(out, header, separator);
		fputs(newline, out);
	}
	for (unsigned int i = 0; i < profile->nr_rows; i++) {
		struct cell cells[5] = {};

		if (sometimes())
			fprintf(out, "%s%s", one_of("", ",,,,", ";;", " # a, \"b; c"), newline);
		choose_row(profile->sample.machine, &profile->rows[i], cells);
		put_row(out, cells, separator);
		if (i + 1 < profile->nr_rows)
			fputs(newline, out);
	}
	if (sometimes())
		fprintf(out, "%scommit", newline);
	if (!sometimes())
		fputs(newline, out);

	profile->sample.text = profile->text;
	profile->sample.len = ftell(out);
	fclose(out);
}

void damage(struct generated *profile)
{
	static const char special[] = ",;\t\"# \r\n-:.%09xK/";
	size_t *len = &profile->sample.len;

	for (int changes = 1 + below(3); changes && *len; changes--) {
		size_t at = below(*len), count = MIN(*len - at, 3);
		char *text = profile->text + at;

		switch (below(4)) {
		case 0:
			*text = random();
			break;
		case 1:
			*text = special[below(sizeof(special))];
			break;
		case 2:
			*len -= count;
			memmove(text, text + count, *len - at);
			break;
		default:
			memmove(text + count, text, *len - at);
			*len += count;
		}
	}
}
