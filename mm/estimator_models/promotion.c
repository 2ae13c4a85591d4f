// SPDX-License-Identifier: GPL-2.0
/* When promotion asks again, whose turn it is, and how long it rests. */
#include <linux/minmax.h>

#include "promotion.h"

#define MAX_RETRY_MS	16000
/* How far one user may get ahead of another. */
#define QUANTUM_NS	(10 * NSEC_PER_MSEC)
/* About four blocks */
#define NEWCOMER_NS	(12 * NSEC_PER_MSEC)
#define WORK_PER_SURVEY	12
/* With its last step and the switches, a thread on that CPU waits for under 200 us. */
#define SHORT_TURN_NS	(50 * NSEC_PER_USEC)
#define OWN_PERCENT	10
/* The interrupt that starts a process's own step, and the way to it. Not learned. */
#define OWN_START_NS	5000
#define MIN_OWN_NAP_NS	(50 * NSEC_PER_USEC)
#define LONG_TURN_NS	(500 * NSEC_PER_USEC)
#define IDLE_POLL_NS	(10 * NSEC_PER_MSEC)

/*
 * Could a block that was refused become worth collapsing without a fault to tell us?
 * A source that has @revised the price may change its mind at any time.
 */
bool cbmm_may_pass(const struct cbmm_estimate *e, enum cbmm_reason reason, bool revised)
{
	switch (reason) {
	case CBMM_REASON_NO_ROW:
		return revised;
	case CBMM_REASON_COST:
		return revised || e->benefit + e->share.compact + e->share.memory > e->cost;
	case CBMM_REASON_NO_FREE_PAGE:
	case CBMM_REASON_MEMORY:
	case CBMM_REASON_SHARED:
	case CBMM_REASON_FREED:
	case CBMM_REASON_SWAPPED:
	case CBMM_REASON_UNDONE:
	case CBMM_REASON_SPARSE:
		return true;
	default:
		return false;
	}
}

/* For a process that never pauses. Promotion in pieces holds up no fault, and can begin sooner. */
u32 cbmm_max_unsettled_ms(bool grows)
{
	return grows ? 250 : 1000;
}

/* Nothing tells us when memory is freed or a child exits: ask again, ever less often. */
u32 cbmm_next_retry_ms(u32 delay_ms, bool promoted)
{
	return clamp_t(u32, promoted ? 0 : 2 * delay_ms, CBMM_MIN_RETRY_MS, MAX_RETRY_MS);
}

/* How long a slight change waits. One process's fault a second must not cost a survey each. */
u32 cbmm_next_quiet_ms(u32 quiet_ms, bool fruitful)
{
	return fruitful ? 0 : cbmm_next_retry_ms(2 * quiet_ms, false);
}

bool cbmm_survey_has_repaid(u64 surveyed_ns, u64 worked_ns)
{
	return worked_ns >= WORK_PER_SURVEY * surveyed_ns;
}

/* A process that has had little need not wait for the backlog of its user's others. */
enum cbmm_lane cbmm_lane_of(u64 served_ns, bool has_blocks, bool changed_much)
{
	if (served_ns < NEWCOMER_NS && (has_blocks || changed_much))
		return CBMM_LANE_NEWCOMERS;
	return has_blocks ? CBMM_LANE_BLOCKS : CBMM_LANE_SURVEYS;
}

/* The lane that was charged least goes next. So when all are in use, they get 85, 14 and 1%. */
u64 cbmm_lane_charge(enum cbmm_lane lane, u64 ns)
{
	if (lane == CBMM_LANE_NEWCOMERS)
		return ns;
	return lane == CBMM_LANE_BLOCKS ? 6 * ns : 6 * WORK_PER_SURVEY * ns;
}

/* Benefits are claims, so they decide only among the processes of one user. */
bool cbmm_has_turn(u64 used_ns, u64 least_ns)
{
	return used_ns <= least_ns + QUANTUM_NS;
}

/* With a budget of 1%, a collapse of 2 ms is followed by 198 ms of rest. */
u64 cbmm_rest_owed(u64 spent_ns, u32 percent)
{
	return spent_ns * (100 - percent) / percent;
}

/*
 * The CPU may fall idle, and less be owed. The longer it has not, the less often we look.
 * A long turn has likely kept some task waiting, which may need the CPU only for a moment.
 */
u64 cbmm_next_nap(u64 spent_ns, u64 owed_ns, u64 rested_ns)
{
	if (!rested_ns && spent_ns >= LONG_TURN_NS)
		return min(owed_ns, spent_ns);
	return min(owed_ns - rested_ns, max_t(u64, IDLE_POLL_NS, rested_ns / 2));
}

/* For a process that @grows by steps, no step of promotion is longer than one of those. */
u32 cbmm_survey_work(bool grows)
{
	return grows ? CBMM_CENSUS_WORK : CBMM_SURVEY_STEP_WORK;
}

/* How long the promotion thread goes on taking steps for one process. */
u64 cbmm_turn_ns(bool grows)
{
	return grows ? SHORT_TURN_NS : 0;
}

u32 cbmm_piece_pages(u64 copy_ns)
{
	return clamp_t(u64, CBMM_PIECE_NS / copy_ns, CBMM_MIN_PIECE, CBMM_MAX_PIECE);
}

/* The CPU time that a thread has for itself, after a step of its own promotion. */
u64 cbmm_own_rest(u64 spent_ns)
{
	return (spent_ns + OWN_START_NS) * 100 / OWN_PERCENT;
}

/* After a turn at the stock for its faults. While savings last, it keeps half of its time. */
u64 cbmm_refill_rest(u64 spent_ns, u64 *savings_ns)
{
	u64 cost = spent_ns + OWN_START_NS;

	if (*savings_ns < cost)
		return cbmm_own_rest(spent_ns);
	*savings_ns -= cost;
	return cost;
}

/* Interrupts take some of a nap, which must not leave it just short. */
u64 cbmm_own_nap(u64 owed_ns)
{
	return max_t(u64, owed_ns + owed_ns / 16, MIN_OWN_NAP_NS);
}
