/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_CHANGES_H
#define _MM_ESTIMATOR_STATE_CHANGES_H

#include <linux/jiffies.h>
#include <linux/pgtable.h>

enum {
	CBMM_CHANGED,
	CBMM_CHANGED_MUCH,
};

/* A range of blocks in one word, so that it can grow without a lock. All zero is empty. */
union cbmm_extent {
	struct {
		u32 not_first;
		u32 end;
	};
	u64 word;
};

/**
 * struct cbmm_changes - what has happened to a process's pages since its last survey began
 * @flags: CBMM_CHANGED and CBMM_CHANGED_MUCH
 * @span: covers all the blocks
 * @pages: how many, until that is much; a race loses one change's
 * @first: when they began
 * @last: the latest
 */
struct cbmm_changes {
	unsigned long flags;
	union cbmm_extent span;
	unsigned long pages;
	unsigned long first;
	unsigned long last;
};

bool cbmm_note_change(struct cbmm_changes *changes, unsigned long start, unsigned long len);
unsigned long cbmm_take_changes(struct cbmm_changes *changes, unsigned long *start,
				unsigned long *end);

/* Either flag: a survey may have begun between the raising of the two. */
static inline bool cbmm_has_changed(const struct cbmm_changes *changes)
{
	return READ_ONCE(changes->flags);
}

static inline bool cbmm_changed_much(const struct cbmm_changes *changes)
{
	return test_bit(CBMM_CHANGED_MUCH, &changes->flags);
}

/* Would noting it change nothing? Most faults end here. */
static inline bool cbmm_change_is_known(const struct cbmm_changes *changes, unsigned long start,
					unsigned long len)
{
	union cbmm_extent span = { .word = READ_ONCE(changes->span.word) };
	unsigned long now = jiffies;

	return READ_ONCE(changes->last) == now && cbmm_changed_much(changes) &&
	       start >> PMD_SHIFT >= (u32)~span.not_first && (start + len - 1) >> PMD_SHIFT < span.end;
}

#endif /* _MM_ESTIMATOR_STATE_CHANGES_H */
