/* SPDX-License-Identifier: GPL-2.0 */
/* A line of key=value words, as the kernel writes them. */
#ifndef CBMM_RECORD_H
#define CBMM_RECORD_H

#include "base.h"

struct field {
	const char *key;
	const char *value;
};

struct record {
	DECLARE_ARRAY(struct field, fields);
};

struct records {
	struct record *items;
	size_t count;
};

/* Cut @text up in place: a record for each line. NULL has none. */
struct records parse_records(char *text);
/* The same for the lines "cbmm_NAME VALUE" of /proc/vmstat or memory.stat: a field for each NAME. */
struct record prefixed_counters(char *text);
void free_records(struct records *records);
/* A missing key reads as "" or 0, and a repeated one as its first value. */
const char *field_text(const struct record *record, const char *key);
u64 field_number(const struct record *record, const char *key);

#endif
