/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_EVACUATE_H
#define _MM_ESTIMATOR_ACTIONS_EVACUATE_H

#include <linux/mm_types.h>

/**
 * struct cbmm_evacuation - a block that is isolated, and being emptied
 * @first: its first page, or NULL if there is no such block
 * @migratetype: what it was before
 * @next: the index of the page to go on from
 * @to_drop: the base pages of cache that may still be dropped
 * @tries: the pieces or passes that left a page behind
 * @next_cpu: the first whose lists may still hold one of its pages
 * @moves: pages that are not dropped are moved; else this only makes room
 * @drained: none of its pages is on a per-CPU list
 */
struct cbmm_evacuation {
	struct page *first;
	int migratetype;
	unsigned int next;
	unsigned int to_drop;
	unsigned int tries;
	unsigned int next_cpu;
	bool moves;
	bool drained;
};

bool cbmm_evacuation_begin(struct cbmm_evacuation *ev, struct page *first, unsigned int to_drop,
			   bool moves);
struct folio *cbmm_evacuate_piece(struct cbmm_evacuation *ev, gfp_t gfp, u64 most_ns);
void cbmm_evacuation_end(struct cbmm_evacuation *ev);

#endif /* _MM_ESTIMATOR_ACTIONS_EVACUATE_H */
