/* SPDX-License-Identifier: GPL-2.0 */
/* Writing JSON to stdout, a document to a line. In an array, @key is NULL. */
#ifndef CBMM_JSON_H
#define CBMM_JSON_H

#include "record.h"

/* @bracket is '{' or '[', and then its partner. */
void json_open(const char *key, char bracket);
void json_close(char bracket);
/* NULL is null. Bytes that are not UTF-8 become the four characters \xNN. */
void json_string(const char *key, const char *text);
void json_number(const char *key, u64 number);
void json_signed(const char *key, long long number);
/* As a hex string: many readers keep only 53 bits of a number. */
void json_address(const char *key, u64 address);
/* As a number if it is one, unless @field is a name. */
void json_field(const struct field *field);
void json_records(const char *key, const struct records *records);

#endif
