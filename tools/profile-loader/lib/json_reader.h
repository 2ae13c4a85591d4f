/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Picking values out of JSON that a program wrote. A value is a pointer to its
 * first character. These take NULL, and return it for what is missing or malformed.
 */
#ifndef CBMM_JSON_READER_H
#define CBMM_JSON_READER_H

const char *json_member(const char *object, const char *key);
/* A copy of a string's text, with its escapes as they were written. */
char *json_text(const char *value);

#endif
