/* SPDX-License-Identifier: GPL-2.0 */
/* Memory and messages. The command is short-lived: most of what it allocates stays. */
#ifndef CBMM_BASE_H
#define CBMM_BASE_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>

/* A growable array, empty when zeroed. */
#define DECLARE_ARRAY(type, name)	struct { typeof(type *) items; size_t count; } name

/* Add a zeroed item to @array, and return it. Earlier items may move. */
#define append(array) ({								\
	typeof(array) array_ = (array);							\
	array_->items = make_room(array_->items, array_->count, sizeof(*array_->items));	\
	&array_->items[array_->count++];						\
})

#define for_each(item, array)								\
	for (__auto_type item = (array)->items;						\
	     item && item < (array)->items + (array)->count; item++)

void *make_room(void *items, size_t count, size_t item_size);
/* Return @memory, the result of an allocation, or die if there is none. */
void *allocated(void *memory);
__printf(1, 0) char *vformat(const char *fmt, va_list args);
__printf(1, 2) char *format(const char *fmt, ...);
/* Add to @list, a string that starts as NULL, with ", " between its items. */
__printf(2, 3) void list_add(char **list, const char *fmt, ...);

/* Sorts @values. */
double median(double *values, size_t count);

/* One line on stderr. Control characters in it are escaped. */
__printf(1, 2) void complain(const char *fmt, ...);
__printf(1, 2) __noreturn void die(const char *fmt, ...);
#define warn(fmt, ...)	complain("cbmm: warning: " fmt, ##__VA_ARGS__)

static inline bool same(const char *a, const char *b)
{
	return !strcmp(a, b);
}

/* What follows @prefix in @text, or NULL. */
static inline const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
