// SPDX-License-Identifier: GPL-2.0
/* Files whose lines are made of key=value words. */
#include "library.h"

/* Finds a word that is, or with @prefix begins with, @length bytes of @word. */
static const char *find_word(const char *line, const char *word, size_t length, bool prefix)
{
	for (const char *at = line; *at; at += strspn(at, " \n")) {
		size_t found = strcspn(at, " \n");

		if ((prefix || found == length) && !strncmp(at, word, length))
			return at;
		at += found;
	}
	return NULL;
}

static bool has_words(const char *line, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " ");

		if (!find_word(line, words, length, false))
			return false;
		words += length;
		words += strspn(words, " ");
	}
	return true;
}

FILE *open_records(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		die("open %s: %m", path);
	return file;
}

bool next_record(FILE *file, const char *words, struct record *record)
{
	while (fgets(record->line, sizeof(record->line), file)) {
		if (has_words(record->line, words))
			return true;
	}
	if (ferror(file))
		die("read records: %m");
	return false;
}

int find_records(const char *path, const char *words, struct record *last)
{
	FILE *file = open_records(path);
	struct record record;
	int count = 0;

	while (next_record(file, words, &record)) {
		count++;
		if (last)
			*last = record;
	}
	fclose(file);
	return count;
}

const char *field_text(const struct record *record, const char *key)
{
	const char *prefix = text("%s=", key);
	const char *value = find_word(record->line, prefix, strlen(prefix), true);

	if (!value)
		die("no %s in: %s", prefix, record->line);
	value += strlen(prefix);
	return text("%.*s", (int)strcspn(value, " \n"), value);
}

long field(const struct record *record, const char *key)
{
	const char *value = field_text(record, key);
	char *end;
	long number = strtoul(value, &end, 0);

	if (end == value || *end)
		die("%s=%s is not a number", key, value);
	return number;
}
