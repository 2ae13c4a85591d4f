/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of addresses. */
#ifndef CBMM_SPANS_H
#define CBMM_SPANS_H

#include "base.h"

struct span {
	u64 start;
	u64 end;
};

/* In order, and with a gap between each and the next. */
struct spans {
	struct span *items;
	size_t count;
};

static inline struct span overlap(struct span a, struct span b)
{
	return (struct span) { MAX(a.start, b.start), MIN(a.end, b.end) };
}

static inline u64 span_size(struct span span)
{
	return span.end > span.start ? span.end - span.start : 0;
}

void spans_add(struct spans *spans, struct span span);
/* Add to @result the parts of @span that are in @set, or that are not. */
void spans_add_inside(struct spans *result, struct span span, const struct spans *set);
void spans_add_outside(struct spans *result, struct span span, const struct spans *set);
u64 spans_size(const struct spans *spans);
/* The bytes of @span that are in @set. */
u64 spans_size_within(const struct spans *set, struct span span);

#endif
