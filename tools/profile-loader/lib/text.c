// SPDX-License-Identifier: GPL-2.0
#include "text.h"

#define TEXT_WIDTH	80

size_t utf8_character(const char *text, u32 *code)
{
	static const u32 shortest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t len = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;

	*code = *text;
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code >= 0xf8)
		return 0;

	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < shortest[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

bool is_control(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

char *printable(const char *text)
{
	char *shown = allocated(calloc(strlen(text) + 1, strlen("\\xff")));
	char *end = shown;

	while (*text) {
		u32 code;
		size_t len = utf8_character(text, &code);

		if (len && !is_control(code)) {
			end = mempcpy(end, text, len);
			text += len;
		} else {
			end += sprintf(end, "\\x%02x", *text++);
		}
	}
	return shown;
}

static char *scaled_text(u64 value, unsigned int step, const char * const *unit)
{
	u64 scale = 1;

	for (; unit[1] && value / scale >= step; unit++)
		scale *= step;
	return format("%.*f %s", value % scale ? 1 : 0, (double)value / scale, *unit);
}

char *size_text(u64 bytes)
{
	static const char * const units[] = { "B", "KiB", "MiB", "GiB", "TiB", NULL };

	return scaled_text(bytes, 1024, units);
}

char *time_text(u64 ns)
{
	static const char * const units[] = { "ns", "us", "ms", "s", NULL };

	return scaled_text(ns, 1000, units);
}

/* What is in quotes or backquotes stays on one line, so that it can be found and pasted. */
static size_t word_length(const char *text)
{
	const char *close = *text == '`' || *text == '"' ? strchr(text + 1, *text) : NULL;
	size_t quoted = close ? close - text : 0;
	size_t number = strspn(text, "0123456789.");

	/* So do a number and its unit. */
	if (number && text[number] == ' ' && isdigit(text[number - 1]))
		quoted = number + 1;
	return quoted + strcspn(text + quoted, " ");
}

void print_paragraph(int indent, const char *label, const char *text)
{
	int margin = printf("%*s%s", indent, "", label);
	int column = margin;

	for (text = printable(text); *text; text += *text == ' ') {
		int len = word_length(text);

		if (column > margin && column + 1 + len > TEXT_WIDTH)
			column = printf("\n%*s", margin, "") - 1;
		column += printf("%s%.*s", column > margin ? " " : "", len, text);
		text += len;
	}
	putchar('\n');
}
