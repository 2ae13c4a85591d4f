// SPDX-License-Identifier: GPL-2.0
/* Where a process's pages have changed, and how much, so that a survey can follow that. */
#include <linux/mm.h>

#include "../estimator_models/promotion.h"
#include "changes.h"

/* A block beyond what the span can count stands for all the rest. */
static void widen(union cbmm_extent *span, unsigned long first, unsigned long last)
{
	union cbmm_extent old = { .word = READ_ONCE(span->word) }, new;

	do {
		new.not_first = max_t(u32, old.not_first, ~min(first, U32_MAX - 1UL));
		new.end = max_t(u32, old.end, min(last + 1, (unsigned long)U32_MAX));
	} while (new.word != old.word && !try_cmpxchg64(&span->word, &old.word, new.word));
}

static bool raise(struct cbmm_changes *changes, int flag)
{
	return !test_bit(flag, &changes->flags) && !test_and_set_bit(flag, &changes->flags);
}

/* True if it is the first change, or makes them much. Takes no lock. */
bool cbmm_note_change(struct cbmm_changes *changes, unsigned long start, unsigned long len)
{
	unsigned long now = jiffies, pages;
	bool news;

	widen(&changes->span, start >> PMD_SHIFT, (start + len - 1) >> PMD_SHIFT);
	if (READ_ONCE(changes->last) != now)
		WRITE_ONCE(changes->last, now);
	if (cbmm_changed_much(changes))
		return false;

	pages = READ_ONCE(changes->pages) + PFN_UP(len);
	WRITE_ONCE(changes->pages, pages);
	news = raise(changes, CBMM_CHANGED);
	news |= pages >= CBMM_MUCH_CHANGE && raise(changes, CBMM_CHANGED_MUCH);
	if (news)
		WRITE_ONCE(changes->first, now);
	return news;
}

/* Returns the flags. Full barriers: a survey sees every change that did not raise them again. */
unsigned long cbmm_take_changes(struct cbmm_changes *changes, unsigned long *start,
				unsigned long *end)
{
	unsigned long flags = xchg(&changes->flags, 0);
	union cbmm_extent span = { .word = xchg(&changes->span.word, 0) };

	WRITE_ONCE(changes->pages, 0);
	*start = (unsigned long)(u32)~span.not_first << PMD_SHIFT;
	*end = span.end == U32_MAX ? TASK_SIZE_MAX : (unsigned long)span.end << PMD_SHIFT;
	return flags;
}
