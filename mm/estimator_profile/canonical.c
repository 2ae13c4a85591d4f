// SPDX-License-Identifier: GPL-2.0
/* The canonical form of a row, which the parser reads back as the same row. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "parser.h"

struct row_text {
	char *buf;
	size_t len;
};

static __printf(2, 3) void put(struct row_text *text, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	text->len += vscnprintf(text->buf + text->len, PROFILE_ROW_SIZE - text->len, fmt, args);
	va_end(args);
}

static void put_action(struct row_text *text, const struct profile_row *row,
		       const struct profile_machine *machine)
{
	u64 size = 1ULL << (machine->page_shift + row->order);

	put(text, "%s", profile_kinds[row->action].name);
	if (row->action != PROFILE_HUGE || row->order == machine->pmd_order)
		return;
	if (size < SZ_1M)
		put(text, "-%lluk", size / SZ_1K);
	else
		put(text, "-%llum", size / SZ_1M);
}

static void put_region(struct row_text *text, const struct profile_row *row)
{
	static const char * const names[] = {
		[PROFILE_ANY]	= "any",
		[PROFILE_ADDR]	= "addr",
		[PROFILE_HEAP]	= "heap",
		[PROFILE_DATA]	= "data",
		[PROFILE_MMAP]	= "mmap",
		[PROFILE_SHARED] = "shared",
	};

	put(text, "%s", names[row->region]);
	if (!profile_has_lengths(row->region) ||
	    (!row->min_length && row->max_length == PROFILE_OPEN))
		return;

	put(text, ":0x%llx", row->min_length);
	if (row->max_length == PROFILE_OPEN)
		put(text, "-");
	else if (row->max_length != row->min_length)
		put(text, "-0x%llx", row->max_length);
	else if (row->ordinal != PROFILE_OPEN)
		put(text, ":%llu", row->ordinal);
}

static void put_place(struct row_text *text, const struct profile_row *row)
{
	if (row->action != PROFILE_EXE)
		put_region(text, row);
	put(text, ",");
	if (row->region != PROFILE_ANY)
		put(text, "0x%llx", row->start);
	put(text, ",");
	if (row->region != PROFILE_ANY && row->end != PROFILE_OPEN)
		put(text, "0x%llx", row->end);
}

static void put_share(struct row_text *text, u32 share)
{
	u32 digit = PROFILE_WHOLE / 100;

	put(text, "%u%s", share / digit, share % digit ? "." : "");
	while ((share %= digit)) {
		digit /= 10;
		put(text, "%u", share / digit);
	}
	put(text, "%%");
}

static void put_path(struct row_text *text, const char *path)
{
	if (!strpbrk(path, ",;\t\"#") && path[strlen(path) - 1] != ' ') {
		put(text, "%s", path);
		return;
	}

	put(text, "\"");
	for (const char *quote; (quote = strchr(path, '"')); path = quote + 1)
		put(text, "%.*s\"\"", (int)(quote - path), path);
	put(text, "%s\"", path);
}

static void put_value(struct row_text *text, const struct profile_row *row)
{
	switch (profile_kinds[row->action].value) {
	case PROFILE_TIME:
		if (row->learned)
			put(text, "auto");
		else
			put(text, "%lluns", row->ns);
		break;
	case PROFILE_SHARE:
	case PROFILE_SHARE_OR_AUTO:
		if (row->share == PROFILE_AUTO)
			put(text, "auto");
		else
			put_share(text, row->share);
		break;
	case PROFILE_NODES:
		put(text, "%u", row->first_node);
		if (row->last_node != row->first_node)
			put(text, "-%u", row->last_node);
		break;
	case PROFILE_PATH:
		put_path(text, row->path);
		break;
	}
}

/* A row too long for @buf loses its newline, which is how the parser knows to refuse it. */
size_t profile_format_row(char buf[PROFILE_ROW_SIZE], const struct profile_row *row,
			  const struct profile_machine *machine)
{
	struct row_text text = { .buf = buf };

	put_action(&text, row, machine);
	put(&text, ",");
	put_place(&text, row);
	put(&text, ",");
	put_value(&text, row);
	put(&text, "\n");
	return text.len;
}
