// SPDX-License-Identifier: GPL-2.0
/*
 * How many pages each node's pool has, and who wants them.
 *
 * Demand is the faults that lately wanted a pool page, plus the profitable blocks
 * that are mapped and not yet touched. The second part is what lets the first
 * faults of a large mapping find the pool full.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "owner.h"
#include "pool.h"

/* Users whose hashes collide count as one. */
#define USER_BITS		8
#define MAX_TAKEN		(INT_MAX >> (USER_BITS + 1))

struct usage {
	atomic_t expected;
	atomic_t recent;		/* faults that wanted a page */
	atomic_t taken;			/* and those of them that got one */
};

struct pool_state {
	unsigned int count;
	struct usage total;
	struct usage users[1 << USER_BITS];
} ____cacheline_aligned;

static struct pool_state *states __ro_after_init;

int __init cbmm_pool_state_init(void)
{
	states = kvcalloc(nr_node_ids, sizeof(*states), GFP_KERNEL);
	return states ? 0 : -ENOMEM;
}

bool cbmm_pool_enabled(void)
{
	if (cbmm_setting(mode) != CBMM_MODE_ON || !cbmm_setting(huge) || !cbmm_setting(prezero))
		return false;
	if (mm_estimator_may_adopt())
		return true;
	return atomic_read(&cbmm_nr_governed);
}

unsigned int cbmm_pool_limit(int node)
{
	unsigned long pages = (unsigned long)cbmm_setting(pool_max_mb) << (20 - PAGE_SHIFT);

	if (!cbmm_pool_enabled())
		return 0;
	return cbmm_pool_cap(pages, node_present_pages(node)) >> PMD_ORDER;
}

unsigned int cbmm_pool_count(int node)
{
	return READ_ONCE(states[node].count);
}

/* Under the lock of that node's pool. */
void cbmm_pool_counted(int node, int change)
{
	WRITE_ONCE(states[node].count, states[node].count + change);
}

static unsigned int user_of(struct mm_estimator *est)
{
	return hash_32(__kuid_val(cbmm_user_of(est->mm)), USER_BITS);
}

/* The counts are not changed together, and may be below zero for a moment. */
static struct cbmm_pool_use use_of(const struct usage *usage)
{
	return (struct cbmm_pool_use) {
		.demand = max(atomic_read(&usage->expected), 0) +
			  max(atomic_read(&usage->recent), 0),
		.taken = max(atomic_read(&usage->taken), 0),
	};
}

struct cbmm_pool_use cbmm_demand(int node)
{
	return use_of(&states[node].total);
}

/* Is there any that has yet to fade? */
bool cbmm_demand_is_recent(int node)
{
	return atomic_read(&states[node].total.recent) || atomic_read(&states[node].total.taken);
}

/* Has the node's pool a page that this process can pay for, and need not leave to others? */
bool cbmm_pool_offered(struct mm_estimator *est, int node)
{
	unsigned int pooled = cbmm_pool_count(node);

	return pooled && !cbmm_overdrawn(est->mm) &&
	       cbmm_pool_offers(pooled, cbmm_pool_limit(node),
				use_of(&states[node].users[user_of(est)]), cbmm_demand(node));
}

static void add_expected(int node, unsigned int user, int blocks)
{
	atomic_add(blocks, &states[node].total.expected);
	atomic_add(blocks, &states[node].users[user].expected);
}

/* The process has this many untouched blocks that would take a page. True if that is news. */
bool cbmm_demand_expect(struct mm_estimator *est, int node, unsigned int blocks)
{
	unsigned int user = user_of(est);

	lockdep_assert_held(&est->lock);
	if (blocks == est->expected && node == est->expected_node && user == est->expected_user)
		return false;

	add_expected(est->expected_node, est->expected_user, -est->expected);
	add_expected(node, user, blocks);
	est->expected_user = user;
	WRITE_ONCE(est->expected, blocks);
	WRITE_ONCE(est->expected_node, node);
	return true;
}

/* A fault took a page from the pool, or would have. If it @lingers, more are foreseen. */
void cbmm_demand_fault(struct mm_estimator *est, int node, bool lingers, bool took)
{
	struct pool_state *state = &states[node];
	struct usage *own = &state->users[user_of(est)];

	if (lingers && atomic_add_unless(&own->recent, 1, CBMM_MAX_EXPECTED))
		atomic_inc(&state->total.recent);
	if (took && atomic_add_unless(&own->taken, 1, MAX_TAKEN))
		atomic_inc(&state->total.taken);
}

static void fade(atomic_t *count, atomic_t *total, bool wholly)
{
	int part = atomic_read(count);

	if (!part)
		return;
	if (!wholly)
		part = DIV_ROUND_UP(part, 2);
	atomic_sub(part, count);
	atomic_sub(part, total);
}

void cbmm_demand_fade(int node, bool wholly)
{
	struct pool_state *state = &states[node];
	struct usage *user;

	for (user = state->users; user < state->users + ARRAY_SIZE(state->users); user++) {
		fade(&user->recent, &state->total.recent, wholly);
		fade(&user->taken, &state->total.taken, wholly);
	}
}
