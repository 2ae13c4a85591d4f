// SPDX-License-Identifier: GPL-2.0
#include "files.h"
#include "record.h"

struct records parse_records(char *text)
{
	struct records records = {};

	for (char *line; (line = next_line(&text));) {
		struct record *record = append(&records);

		for (char *word; (word = strsep(&line, " "));) {
			char *key = strsep(&word, "=");

			if (word)
				*append(&record->fields) = (struct field) { key, word };
		}
	}
	return records;
}

struct record prefixed_counters(char *text)
{
	struct record counters = {};

	for (char *line; (line = next_line(&text));) {
		const char *name = after(strsep(&line, " "), "cbmm_");

		if (name && line)
			*append(&counters.fields) = (struct field) { name, line };
	}
	return counters;
}

void free_records(struct records *records)
{
	for_each(record, records)
		free(record->fields.items);
	free(records->items);
}

const char *field_text(const struct record *record, const char *key)
{
	for_each(field, &record->fields)
		if (same(field->key, key))
			return field->value;
	return "";
}

u64 field_number(const struct record *record, const char *key)
{
	return strtoull(field_text(record, key), NULL, 0);
}
