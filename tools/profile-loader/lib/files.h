/* SPDX-License-Identifier: GPL-2.0 */
/* Reading whole files. */
#ifndef CBMM_FILES_H
#define CBMM_FILES_H

#include "base.h"

/* Up to @limit bytes from @fd, with a NUL after them; or NULL, with errno. */
char *read_all(int fd, size_t limit, size_t *len);
/* The text of a file of the kernel's, without its last newline; or NULL, with errno. */
__printf(1, 2) char *read_text(const char *path_fmt, ...);
/* Cut the next line that is not empty off @text, or return NULL. */
char *next_line(char **text);
/* What execvp() would run, or NULL. */
const char *find_program(const char *name);

#endif
