// SPDX-License-Identifier: GPL-2.0
#include "json.h"
#include "text.h"

static unsigned int depth;
static bool needs_comma;

static void put_string(const char *text)
{
	putchar('"');
	while (*text) {
		u32 code;
		size_t len = utf8_character(text, &code);

		if (!len)
			printf("\\\\x%02x", *text);
		else if (code == '"' || code == '\\')
			printf("\\%c", code);
		else if (is_control(code))
			printf("\\u%04x", code);
		else
			fwrite(text, 1, len, stdout);
		text += len ?: 1;
	}
	putchar('"');
}

static void begin_value(const char *key)
{
	if (needs_comma)
		putchar(',');
	needs_comma = true;
	if (key) {
		put_string(key);
		putchar(':');
	}
}

void json_open(const char *key, char bracket)
{
	begin_value(key);
	putchar(bracket);
	needs_comma = false;
	depth++;
}

void json_close(char bracket)
{
	putchar(bracket);
	needs_comma = --depth;
	if (!depth)
		putchar('\n');
}

void json_string(const char *key, const char *text)
{
	begin_value(key);
	if (text)
		put_string(text);
	else
		fputs("null", stdout);
}

void json_number(const char *key, u64 number)
{
	begin_value(key);
	printf("%llu", number);
}

void json_signed(const char *key, long long number)
{
	begin_value(key);
	printf("%lld", number);
}

void json_address(const char *key, u64 address)
{
	begin_value(key);
	printf("\"0x%llx\"", address);
}

static bool is_json_number(const char *text)
{
	static const char digits[] = "0123456789";
	size_t whole;

	text += *text == '-';
	whole = strspn(text, digits);
	if (!whole || (whole > 1 && *text == '0'))
		return false;
	text += whole;
	if (*text == '.' && isdigit(text[1]))
		text += 1 + strspn(text + 1, digits);
	return !*text;
}

void json_field(const struct field *field)
{
	if (same(field->key, "comm") || same(field->key, "model") || !is_json_number(field->value)) {
		json_string(field->key, field->value);
		return;
	}
	begin_value(field->key);
	fputs(field->value, stdout);
}

void json_records(const char *key, const struct records *records)
{
	json_open(key, '[');
	for_each(record, records) {
		json_open(NULL, '{');
		for_each(field, &record->fields)
			json_field(field);
		json_close('}');
	}
	json_close(']');
}
