// SPDX-License-Identifier: GPL-2.0
/*
 * The demand for each node's stock.
 *
 * Whoever finds no free huge page places an order, which lapses soon. The node's
 * promotion thread fills the latest with part of its budget, and beyond that as far as
 * a busy process has paid for the time in advance.
 */
#include <linux/slab.h>

#include "../estimator_models/compaction.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/owner.h"
#include "../estimator_state/settings.h"
#include "compact.h"
#include "promote_queue.h"
#include "supply.h"

struct demand {
	spinlock_t lock;
	struct cbmm_order order;
	unsigned int pages;
	unsigned long until;
	s64 credit_ns;
} ____cacheline_aligned;

static struct demand *demands __ro_after_init;

/* Keep up to @pages in stock for a while. Does not sleep. */
void cbmm_supply_place(const struct cbmm_order *order, int node, unsigned int pages)
{
	struct demand *demand = &demands[node];

	guard(spinlock)(&demand->lock);
	if (time_after_eq(jiffies, demand->until))
		demand->pages = 0;
	/* Benefits are claims, so they decide only among the orders of one user. */
	if (!demand->pages || order->effort != demand->order.effort ||
	    order->worth_ns >= demand->order.worth_ns) {
		demand->order = *order;
		demand->until = jiffies + msecs_to_jiffies(CBMM_ORDER_MS);
	}
	demand->pages = max(demand->pages, pages);
}

/* A fault could use a huge page, and so will the next. False if it is not to have one. */
bool cbmm_supply_want(struct mm_struct *mm, const struct cbmm_inputs *fault, u64 worth_ns)
{
	unsigned int pages = CBMM_MAX_STOCK;
	struct cbmm_order order;
	int node = fault->node;

	if (cbmm_node_has_free(node, PMD_ORDER, WMARK_LOW) || cbmm_overdrawn(mm))
		return false;
	order = cbmm_order_of(mm, node, worth_ns);
	if (!cbmm_can_compact(&order, node))
		return false;
	if (fault->grows) {
		order.grows = true;
		order.turn_ns = cbmm_supply_turn_ns(fault->stall_ns);
		pages = cbmm_stock_ahead(get_mm_counter(mm, MM_ANONPAGES) >> PMD_ORDER);
	}
	cbmm_supply_place(&order, node, pages);
	cbmm_promoter_wake(node);
	return true;
}

/* The process has gone, and with it the reason to drop anybody's cache. */
void cbmm_supply_cancel(const struct mm_struct *mm)
{
	int node;

	for_each_node_state(node, N_MEMORY) {
		struct demand *demand = &demands[node];

		/* Most exits have no order, and take no lock. */
		if (data_race(demand->order.mm) != mm)
			continue;
		guard(spinlock)(&demand->lock);
		if (demand->order.mm == mm)
			demand->pages = 0;
		cbmm_promoter_wake(node);
	}
}

static bool lacks_pages(int node, const struct cbmm_order *order, unsigned int pages)
{
	return cbmm_compact_under_way(node) ||
	       (cbmm_stock_count(node) < pages && cbmm_can_compact(order, node) &&
		!cbmm_node_has_free(node, PMD_ORDER, WMARK_LOW));
}

/* Is there work to be done for an order? */
bool cbmm_supply_is_short(int node)
{
	struct demand *demand = &demands[node];

	guard(spinlock)(&demand->lock);
	return demand->pages && time_before(jiffies, demand->until) &&
	       lacks_pages(node, &demand->order, demand->pages);
}

/*
 * Buy the node's thread one turn of @turn_ns beyond its budget. Returns the price, which
 * includes up to as much again of what earlier ones overran; or 0 if it still owes one.
 */
u64 cbmm_supply_prepay(int node, u64 turn_ns)
{
	struct demand *demand = &demands[node];
	u64 price = 0;

	scoped_guard(spinlock, &demand->lock) {
		if (demand->credit_ns <= 0) {
			price = turn_ns + min_t(u64, -demand->credit_ns, turn_ns);
			WRITE_ONCE(demand->credit_ns, demand->credit_ns + price);
			demand->order.turn_ns = turn_ns;
		}
	}
	cbmm_promoter_wake(node);
	return price;
}

void cbmm_supply_spend(int node, u64 ns)
{
	struct demand *demand = &demands[node];

	guard(spinlock)(&demand->lock);
	/* A turn that ended early must not leave the next one owed. */
	WRITE_ONCE(demand->credit_ns, min_t(s64, demand->credit_ns - ns, 0));
}

/* Returns the time that it worked. If none, @wake_at may be lowered to when to call again. */
u64 cbmm_supply_turn(int node, unsigned long *wake_at)
{
	struct demand *demand = &demands[node];
	struct cbmm_order order;
	unsigned long until;
	unsigned int pages;
	u64 spent;

	scoped_guard(spinlock, &demand->lock) {
		order = demand->order;
		pages = demand->pages;
		until = demand->until;
	}
	if (!pages || time_after_eq(jiffies, until) || cbmm_setting(mode) != CBMM_MODE_ON) {
		if (cbmm_compact_under_way(node) || cbmm_stock_count(node))
			cbmm_compact_abandon(node, 0, ULONG_MAX);
		return 0;
	}
	*wake_at = min(*wake_at, until);
	if (!lacks_pages(node, &order, pages))
		return 0;
	spent = cbmm_compact_turn(node, &order);
	if (!spent)
		*wake_at = jiffies + 1;
	return spent;
}

/* True if it took one. The caller then spends the credit. */
bool cbmm_supply_prepaid_turn(int node)
{
	unsigned long wake_at = CBMM_NEVER;

	return READ_ONCE(demands[node].credit_ns) > 0 && cbmm_supply_turn(node, &wake_at);
}

/* Once the threads have stopped. */
void cbmm_supply_stop(void)
{
	int node;

	for_each_node(node)
		cbmm_compact_abandon(node, 0, ULONG_MAX);
}

int __init cbmm_supply_init(void)
{
	demands = kvcalloc(nr_node_ids, sizeof(*demands), GFP_KERNEL);
	if (!demands)
		return -ENOMEM;
	for (int node = 0; node < nr_node_ids; node++)
		spin_lock_init(&demands[node].lock);
	return cbmm_compact_init();
}
