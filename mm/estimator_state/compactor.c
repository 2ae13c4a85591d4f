// SPDX-License-Identifier: GPL-2.0
/* What the compactor has in stock, and when it is not to be asked: on a node, or by one user. */
#include <linux/hash.h>
#include <linux/jiffies.h>

#include "../estimator_models/compaction.h"
#include "compactor.h"
#include "owner.h"
#include "settings.h"

#define EFFORT_BITS	8
#define REST		msecs_to_jiffies(CBMM_COMPACTOR_REST_MS)

static unsigned long resting_until[MAX_NUMNODES];
static unsigned int stocked[MAX_NUMNODES];
static struct cbmm_effort efforts[1 << EFFORT_BITS];

struct cbmm_order cbmm_order_of(struct mm_struct *mm, int node, u64 worth_ns)
{
	unsigned int user = hash_32(__kuid_val(cbmm_user_of(mm)), EFFORT_BITS);

	return (struct cbmm_order) {
		.worth_ns = worth_ns,
		.turn_ns = CBMM_SUPPLY_TURN_NS,
		.effort = &efforts[(user + node) % ARRAY_SIZE(efforts)],
		.mm = mm,
		.may_drop = true,
	};
}

void cbmm_compactor_rest(int node)
{
	WRITE_ONCE(resting_until[node], jiffies + REST);
}

void cbmm_effort_rest(struct cbmm_effort *effort, u64 least_worth_ns)
{
	WRITE_ONCE(effort->wasted_ns, 0);
	WRITE_ONCE(effort->least_worth_ns, least_worth_ns);
	WRITE_ONCE(effort->resting_until, jiffies + REST);
}

bool cbmm_can_compact(const struct cbmm_order *order, int node)
{
	return cbmm_setting(compact) && time_after_eq(jiffies, READ_ONCE(resting_until[node])) &&
	       (time_after_eq(jiffies, READ_ONCE(order->effort->resting_until)) ||
		order->worth_ns > READ_ONCE(order->effort->least_worth_ns));
}

unsigned int cbmm_stock_count(int node)
{
	return READ_ONCE(stocked[node]);
}

/* Under the lock of that node's stock. */
void cbmm_stock_counted(int node, int change)
{
	WRITE_ONCE(stocked[node], stocked[node] + change);
}
