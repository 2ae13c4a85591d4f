/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_COSTS_H
#define _MM_ESTIMATOR_STATE_COSTS_H

#include <linux/pgtable.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>

enum cbmm_cost {
	CBMM_COST_COPY,
	CBMM_COST_POPULATE,
	CBMM_COST_PREZERO,
	CBMM_COST_COMPACT,
	CBMM_COST_STEP,		/* zeroing and mapping one of its base pages */
	CBMM_COST_PIECE,	/* copying one, where that is done a few at a time */
	CBMM_COST_MOVE,		/* migrating one out of a block */
	CBMM_COST_DROP,		/* reclaiming one of clean cache */
	CBMM_COST_HOLD,		/* migrating a few that are mapped, at once */
	CBMM_COST_ALLOC,	/* + order */
	CBMM_COST_ZERO = CBMM_COST_ALLOC + PMD_ORDER + 1, /* + order */
	NR_CBMM_COSTS = CBMM_COST_ZERO + PMD_ORDER + 1
};

int cbmm_costs_init(void);
u64 cbmm_cost(int node, enum cbmm_cost which);
u64 cbmm_cost_unfaded(int node, enum cbmm_cost which);
void cbmm_learn(int node, enum cbmm_cost which, u64 ns);

struct cbmm_stopwatch {
	u64 started;
	unsigned long switches;
};

static inline void cbmm_stopwatch_start(struct cbmm_stopwatch *watch)
{
	watch->switches = READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw);
	watch->started = local_clock();
}

/* The time since the start, or 0 if part of it was another task's. */
static inline u64 cbmm_stopwatch_read(const struct cbmm_stopwatch *watch)
{
	u64 now = local_clock();

	if (watch->switches != READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw))
		return 0;
	return max_t(s64, now - watch->started, 1);
}

#endif /* _MM_ESTIMATOR_STATE_COSTS_H */
