/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_COMPACTION_H
#define _MM_ESTIMATOR_MODELS_COMPACTION_H

#include "models.h"

/* The huge pages that a node keeps in stock for faults, and for how long after the last */
#define CBMM_MAX_STOCK		4
#define CBMM_ORDER_MS		1500
/* The bounds on one turn at making a page, which a busy process pays for in advance */
#define CBMM_LEAST_TURN_NS	(25 * NSEC_PER_USEC)
#define CBMM_SUPPLY_TURN_NS	(200 * NSEC_PER_USEC)
/* The base pages that are moved at once, or dropped */
#define CBMM_LEAST_PIECE	4
#define CBMM_MOVE_PIECE		12
#define CBMM_DROP_PIECE		48
/* A page may be locked or in transit for a moment. */
#define CBMM_EVACUATION_TRIES	4
/* After wasting this much, a user rests: on an idle CPU no price would stop us. */
#define CBMM_MAX_WASTE_NS	(50 * NSEC_PER_MSEC)
#define CBMM_COMPACTOR_REST_MS	1000

extern const struct cbmm_model cbmm_supply_model;

u64 cbmm_supply_turn_ns(u64 stall_ns);
u32 cbmm_pages_within(u64 ns, u64 page_ns, u32 most);
u32 cbmm_stock_ahead(u64 resident_blocks);
u32 cbmm_refault_chance(u64 refaults, u64 period_ns, u64 cached_pages, u32 pressure);
u32 cbmm_pages_to_drop(const struct cbmm_inputs *in);
bool cbmm_only_makes_room(const struct cbmm_inputs *in);
u64 cbmm_block_rank(const struct cbmm_inputs *in);
bool cbmm_searched_enough(u64 searched_ns, u64 best_rank);

#endif /* _MM_ESTIMATOR_MODELS_COMPACTION_H */
