// SPDX-License-Identifier: GPL-2.0
#include "base.h"
#include "text.h"

void *allocated(void *memory)
{
	if (memory)
		return memory;
	fputs("cbmm: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *make_room(void *items, size_t count, size_t item_size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (powerof2(count))
		items = allocated(reallocarray(items, count ? 2 * count : 1, item_size));
	memset((char *)items + count * item_size, 0, item_size);
	return items;
}

char *vformat(const char *fmt, va_list args)
{
	char *text;

	return allocated(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	return text;
}

void list_add(char **list, const char *fmt, ...)
{
	char *head = *list, *item;
	va_list args;

	va_start(args, fmt);
	item = vformat(fmt, args);
	va_end(args);

	*list = format("%s%s%s", head ?: "", head ? ", " : "", item);
	free(head);
	free(item);
}

static __printf(2, 0) void put_message(const char *prefix, const char *fmt, va_list args)
{
	fprintf(stderr, "%s%s\n", prefix, printable(vformat(fmt, args)));
}

void complain(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	put_message("", fmt, args);
	va_end(args);
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	put_message("cbmm: ", fmt, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

static int compare_numbers(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_numbers);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
