// SPDX-License-Identifier: GPL-2.0
#include "spans.h"

/* The index of the first span that ends at or after @address. */
static size_t first_reaching(const struct spans *spans, u64 address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].end < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void spans_add(struct spans *spans, struct span span)
{
	size_t first = first_reaching(spans, span.start), next, tail;

	if (!span_size(span))
		return;

	for (next = first; next < spans->count && spans->items[next].start <= span.end; next++) {
		span.start = MIN(span.start, spans->items[next].start);
		span.end = MAX(span.end, spans->items[next].end);
	}
	tail = spans->count - next;
	if (next == first)
		append(spans);

	memmove(&spans->items[first + 1], &spans->items[next], tail * sizeof(span));
	spans->items[first] = span;
	spans->count = first + 1 + tail;
}

void spans_add_inside(struct spans *result, struct span span, const struct spans *set)
{
	for (size_t i = first_reaching(set, span.start);
	     i < set->count && set->items[i].start < span.end; i++)
		spans_add(result, overlap(span, set->items[i]));
}

void spans_add_outside(struct spans *result, struct span span, const struct spans *set)
{
	for (size_t i = first_reaching(set, span.start);
	     i < set->count && set->items[i].start < span.end; i++) {
		spans_add(result, (struct span) { span.start, set->items[i].start });
		span.start = set->items[i].end;
	}
	spans_add(result, span);
}

u64 spans_size(const struct spans *spans)
{
	u64 size = 0;

	for_each(span, spans)
		size += span_size(*span);
	return size;
}

u64 spans_size_within(const struct spans *set, struct span span)
{
	struct spans inside = {};
	u64 size;

	spans_add_inside(&inside, span, set);
	size = spans_size(&inside);
	free(inside.items);
	return size;
}
