/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_PROMOTION_H
#define _MM_ESTIMATOR_MODELS_PROMOTION_H

#include "models.h"

/* A collapse blocks the faults of its VMA, so wait for a pause, though not for ever. */
#define CBMM_SETTLE_MS		100
#define CBMM_MIN_RETRY_MS	250
/* Draining the LRU batches disturbs other CPUs, so it waits for the retries to slow. */
#define CBMM_DRAIN_AT_RETRY_MS	(4 * CBMM_MIN_RETRY_MS)
/* A process that never stops faulting is surveyed for at most 1% of the time. */
#define CBMM_SURVEY_REST	100
/* And beyond what has changed, for 0.1%. No hook tells of a veto that is lifted. */
#define CBMM_WHOLE_SURVEY_REST	1000
/* A change of this many base pages is surveyed at once, however little the last ones gave. */
#define CBMM_MUCH_CHANGE	64
/* While processes wait, they get this many times the time that goes to orders for the stock. */
#define CBMM_PROMOTION_PER_ORDER 4
/* The wait for a cgroup that owes more than its cpu.max repays in a period */
#define CBMM_OVERDRAWN_MS	20

/* The work in one step of a survey, where passing a block or a VMA is 1 */
#define CBMM_SURVEY_STEP_WORK	256
#define CBMM_GLANCE_WORK	2
#define CBMM_DECISION_WORK	4
#define CBMM_CENSUS_WORK	16

/* A process can hold its mmap_lock for ever. */
#define CBMM_LOCK_TRIES		50
/* One piece of a promotion by copy, and the bounds on its base pages */
#define CBMM_PIECE_NS		(50 * NSEC_PER_USEC)
#define CBMM_MIN_PIECE		4
#define CBMM_MAX_PIECE		24
/* A thread that was working for its process has gone to sleep. */
#define CBMM_STALLED_MS		20
/* After a fault has wanted a page of the stock, its process pays for more for this long. */
#define CBMM_REFILL_MS		100
/* A smaller one may well be a short job, and gone before the page is made. */
#define CBMM_REFILL_FROM_BLOCKS	2
/* What reservations have saved is kept up to this. */
#define CBMM_MAX_SAVINGS_NS	(8 * NSEC_PER_MSEC)
/* A cgroup counts as throttled for longer than the longest period of cpu.max. */
#define CBMM_THROTTLED_MS	1250

enum cbmm_lane {
	CBMM_LANE_NEWCOMERS,
	CBMM_LANE_BLOCKS,
	CBMM_LANE_SURVEYS,
	NR_CBMM_LANES
};

bool cbmm_may_pass(const struct cbmm_estimate *e, enum cbmm_reason reason, bool revised);
u32 cbmm_max_unsettled_ms(bool grows);
u32 cbmm_next_retry_ms(u32 delay_ms, bool promoted);
u32 cbmm_next_quiet_ms(u32 quiet_ms, bool fruitful);
bool cbmm_survey_has_repaid(u64 surveyed_ns, u64 worked_ns);
enum cbmm_lane cbmm_lane_of(u64 served_ns, bool has_blocks, bool changed_much);
u64 cbmm_lane_charge(enum cbmm_lane lane, u64 ns);
bool cbmm_has_turn(u64 used_ns, u64 least_ns);
u64 cbmm_rest_owed(u64 spent_ns, u32 percent);
u64 cbmm_next_nap(u64 spent_ns, u64 owed_ns, u64 rested_ns);
u32 cbmm_survey_work(bool grows);
u64 cbmm_turn_ns(bool grows);
u32 cbmm_piece_pages(u64 copy_ns);
u64 cbmm_own_rest(u64 spent_ns);
u64 cbmm_refill_rest(u64 spent_ns, u64 *savings_ns);
u64 cbmm_own_nap(u64 owed_ns);

#endif /* _MM_ESTIMATOR_MODELS_PROMOTION_H */
