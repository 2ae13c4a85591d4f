/* SPDX-License-Identifier: GPL-2.0 */
/* Text for people. Each function returns a new string. */
#ifndef CBMM_TEXT_H
#define CBMM_TEXT_H

#include "base.h"

/* The bytes in the UTF-8 character at @text and its code point, or 0 if it is not one. */
size_t utf8_character(const char *text, u32 *code);
/* @text with \xNN for each byte that a terminal might do more with than show. */
char *printable(const char *text);
char *size_text(u64 bytes);
char *time_text(u64 ns);

#endif
