// SPDX-License-Identifier: GPL-2.0
/*
 * What actions cost on each node: moving averages that start from priors.
 *
 * An estimate that is too low corrects itself, because the action is taken and
 * timed. One that is too high would stop the action, and with it the samples.
 * Besides, interrupts and a hypervisor only ever add to a sample. So the average
 * rises slowly, by a bounded step, and falls quickly; and without samples its
 * excess halves every minute. The excess is over the prior, or over the least
 * sample if that is more: waiting does not make a machine faster than it ever was.
 *
 * Updates are not serialised. A race loses one sample.
 */
#include <linux/jiffies.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../estimator_models/models.h"
#include "costs.h"

/* Priors: a server of about 2020, which clears memory at 20 GB/s. */
#define PRIOR_ALLOC_NS			500
#define PRIOR_ALLOC_NS_PER_PAGE		8
#define PRIOR_ZERO_NS_PER_4K		200
#define PRIOR_COPY_NS_PER_4K		500
#define PRIOR_PIECE_NS_PER_4K	3000
/* High, since the first steps must keep to the stall row too */
#define PRIOR_STEP_NS_PER_4K		800
#define PRIOR_MAP_NS			1300
#define PRIOR_MIGRATE_NS_PER_4K		8000
#define PRIOR_DROP_NS			1000
#define PRIOR_HOLD_NS			96000

#define HALF_LIFE			(60 * HZ)
/* The first few samples count for half each, to get away from the prior. */
#define QUICK_SAMPLES			4

struct learned_cost {
	u64 ns;
	u64 least_ns;
	unsigned long sampled_at;
	unsigned int samples;
};

static struct learned_cost (*learned)[NR_CBMM_COSTS] __ro_after_init;

static u64 prior(enum cbmm_cost which)
{
	const u64 units = PAGE_SIZE / SZ_4K;

	switch (which) {
	case CBMM_COST_COPY:
		return PRIOR_COPY_NS_PER_4K * units;
	case CBMM_COST_PIECE:
		return PRIOR_PIECE_NS_PER_4K * units;
	case CBMM_COST_POPULATE:
		return PRIOR_MAP_NS + PRIOR_ZERO_NS_PER_4K * units;
	case CBMM_COST_STEP:
		return PRIOR_STEP_NS_PER_4K * units;
	case CBMM_COST_PREZERO:
		return PRIOR_ZERO_NS_PER_4K * units << PMD_ORDER;
	case CBMM_COST_COMPACT:
		/* A block that is half in use */
		return PRIOR_MIGRATE_NS_PER_4K * units << (PMD_ORDER - 1);
	case CBMM_COST_MOVE:
		return PRIOR_MIGRATE_NS_PER_4K * units;
	case CBMM_COST_DROP:
		return PRIOR_DROP_NS;
	case CBMM_COST_HOLD:
		return PRIOR_HOLD_NS;
	default:
		if (which >= CBMM_COST_ZERO)
			return PRIOR_ZERO_NS_PER_4K * units << (which - CBMM_COST_ZERO);
		return PRIOR_ALLOC_NS + (PRIOR_ALLOC_NS_PER_PAGE << (which - CBMM_COST_ALLOC));
	}
}

u64 cbmm_cost(int node, enum cbmm_cost which)
{
	const struct learned_cost *cost = &learned[node][which];
	unsigned long sampled_at = READ_ONCE(cost->sampled_at);
	u64 ns = READ_ONCE(cost->ns), base;

	if (!READ_ONCE(cost->samples) || time_before(jiffies, sampled_at + HALF_LIFE))
		return ns;
	base = prior(which);
	/*
	 * One or two samples may all have been unlucky. So may all steps, which stop
	 * within one block of memory that a hypervisor has yet to back.
	 */
	if (READ_ONCE(cost->samples) >= QUICK_SAMPLES && which != CBMM_COST_STEP)
		base = max(base, READ_ONCE(cost->least_ns));
	if (ns <= base)
		return ns;
	return base + ((ns - base) >> min((jiffies - sampled_at) / HALF_LIFE, 63UL));
}

/* For a cost that varies much, where someone else will find out if it has fallen. */
u64 cbmm_cost_unfaded(int node, enum cbmm_cost which)
{
	return READ_ONCE(learned[node][which].ns);
}

/* A sample of 0 is one that could not be timed. */
void cbmm_learn(int node, enum cbmm_cost which, u64 ns)
{
	struct learned_cost *cost = &learned[node][which];
	unsigned int samples = READ_ONCE(cost->samples);
	u64 average = cbmm_cost(node, which);

	if (!ns)
		return;
	if (!samples || ns < READ_ONCE(cost->least_ns))
		WRITE_ONCE(cost->least_ns, ns);
	ns = min(ns, 2 * average);
	if (samples < QUICK_SAMPLES) {
		average = (average + ns) / 2;
		WRITE_ONCE(cost->samples, samples + 1);
	} else if (ns > average) {
		average += DIV_ROUND_UP(ns - average, 16);
	} else {
		average -= (average - ns) / 4;
	}
	WRITE_ONCE(cost->ns, min_t(u64, average, CBMM_MAX_NS));
	WRITE_ONCE(cost->sampled_at, jiffies);
}

int __init cbmm_costs_init(void)
{
	int node, which;

	learned = kvcalloc(nr_node_ids, sizeof(*learned), GFP_KERNEL);
	if (!learned)
		return -ENOMEM;
	for (node = 0; node < nr_node_ids; node++)
		for (which = 0; which < NR_CBMM_COSTS; which++)
			learned[node][which].ns = prior(which);
	return 0;
}
