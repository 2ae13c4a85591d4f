/* SPDX-License-Identifier: GPL-2.0 */
/* Text for people. */
#ifndef CBMM_TEXT_H
#define CBMM_TEXT_H

#include "base.h"

/* The bytes in the UTF-8 character at @text and its code point, or 0 if it is not one. */
size_t utf8_character(const char *text, u32 *code);
/* The C0 and C1 controls, line separators, and marks that reverse the text after them. */
bool is_control(u32 code);

/* @text with \xNN for each byte that a terminal might do more with than show. */
char *printable(const char *text);
char *size_text(u64 bytes);
char *time_text(u64 ns);

/* Print @text, made printable and wrapped, to the right of @label. */
void print_paragraph(int indent, const char *label, const char *text);

#endif
