/* SPDX-License-Identifier: GPL-2.0 */
/* The bounds on freeing a block. Its price is in submodels.c. */
#ifndef _MM_ESTIMATOR_MODELS_COMPACTION_H
#define _MM_ESTIMATOR_MODELS_COMPACTION_H

#include <linux/time64.h>

/* Blocks' worth of pages that one search looks at: about as long as migrating one takes */
#define CBMM_SEARCH_BLOCKS	512UL
/* A block with no more than these eighths in use ends the search. */
#define CBMM_GOOD_EIGHTHS	5
/* After wasting this much, a user rests: on an idle CPU no price would stop us. */
#define CBMM_MAX_WASTE_NS	(50 * NSEC_PER_MSEC)
#define CBMM_COMPACTOR_REST_MS	1000

#endif /* _MM_ESTIMATOR_MODELS_COMPACTION_H */
