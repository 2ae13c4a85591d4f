/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_BLOCK_SEARCH_H
#define _MM_ESTIMATOR_ACTIONS_BLOCK_SEARCH_H

#include "../estimator_state/compactor.h"
#include "../estimator_state/decision.h"

/**
 * struct cbmm_block_search - one node's search for a block to empty
 * @cursor: offset into the node, in blocks
 * @fruitless: blocks passed since one could be emptied
 * @spent_ns: since it found one
 * @best: the best so far, if its first page is set
 * @rank: of that block
 */
struct cbmm_block_search {
	unsigned long cursor;
	unsigned long fruitless;
	u64 spent_ns;
	struct cbmm_block best;
	u64 rank;
};

bool cbmm_search_blocks(struct cbmm_block_search *search, int node, const struct cbmm_order *order);

#endif /* _MM_ESTIMATOR_ACTIONS_BLOCK_SEARCH_H */
