/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_COMPACTOR_H
#define _MM_ESTIMATOR_STATE_COMPACTOR_H

#include <linux/mm_types.h>

/* One user's tries on one node. Those whose hashes collide count as one. */
struct cbmm_effort {
	u64 wasted_ns;			/* since the last success or rest */
	u64 least_worth_ns;		/* that is heard while it rests */
	unsigned long resting_until;
};

/**
 * struct cbmm_order - a request for huge pages to be made
 * @worth_ns: what one would gain
 * @turn_ns: for how long at a time it may hold a busy CPU
 * @effort: of the user who asks
 * @mm: the process that asks, which may be gone; only compared
 * @may_drop: page cache may be dropped for it
 * @grows: it is for new memory, and not to replace base pages
 */
struct cbmm_order {
	u64 worth_ns;
	u64 turn_ns;
	struct cbmm_effort *effort;
	const struct mm_struct *mm;
	bool may_drop;
	bool grows;
};

/**
 * struct cbmm_block - what is in one block of physical memory, in base pages
 * @first: its first page
 * @free: the pages that are free
 * @droppable: those that are cold, clean and unprotected page cache
 */
struct cbmm_block {
	struct page *first;
	unsigned int free;
	unsigned int droppable;
};

struct cbmm_order cbmm_order_of(struct mm_struct *mm, int node, u64 worth_ns);
bool cbmm_can_compact(const struct cbmm_order *order, int node);
void cbmm_compactor_rest(int node);
void cbmm_effort_rest(struct cbmm_effort *effort, u64 least_worth_ns);

unsigned int cbmm_stock_count(int node);
void cbmm_stock_counted(int node, int change);

#endif /* _MM_ESTIMATOR_STATE_COMPACTOR_H */
