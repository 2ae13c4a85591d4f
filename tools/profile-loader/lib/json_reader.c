// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "json_reader.h"

static const char *skip_space(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

static const char *closing_quote(const char *string)
{
	if (*string != '"')
		return NULL;
	for (const char *at = string + 1; *at; at++) {
		if (*at == '"')
			return at;
		if (*at == '\\' && at[1])
			at++;
	}
	return NULL;
}

/* The comma or the bracket that ends a value. */
static const char *end_of_value(const char *at)
{
	for (size_t depth = 0; *at; at++) {
		if (!depth && strchr(",]}", *at))
			return at;
		if (*at == '"')
			at = closing_quote(at);
		if (!at)
			break;
		depth += *at == '[' || *at == '{';
		depth -= *at == ']' || *at == '}';
	}
	return NULL;
}

const char *json_member(const char *object, const char *key)
{
	const char *at = object ? skip_space(object) : NULL;

	for (char opener = '{'; at && *at == opener; opener = ',') {
		const char *name = skip_space(at + 1), *end = closing_quote(name);

		at = end ? skip_space(end + 1) : NULL;
		if (!at || *at != ':')
			break;
		if ((size_t)(end - name) == strlen(key) + 1 && !strncmp(name + 1, key, strlen(key)))
			return skip_space(at + 1);
		at = end_of_value(at + 1);
	}
	return NULL;
}

char *json_text(const char *value)
{
	const char *end = value ? closing_quote(value) : NULL;

	return end ? strndup(value + 1, end - value - 1) : NULL;
}
