// SPDX-License-Identifier: GPL-2.0
/*
 * The few huge pages that each node has made, and that nobody has taken yet. They are
 * not zeroed, even under init_on_alloc. Like the pool's, they belong to no cgroup and
 * count as reclaimable.
 */
#include "../estimator_core.h"
#include "../estimator_state/compactor.h"
#include "../estimator_state/machine.h"
#include "charge.h"
#include "stock.h"

/* A page passes through it in no less than a millisecond, so all nodes can share this. */
static LIST_HEAD(stock);
static DEFINE_SPINLOCK(stock_lock);

static void account(struct folio *folio, int sign)
{
	cbmm_stock_counted(folio_nid(folio), sign);
	mod_node_page_state(folio_pgdat(folio), NR_KERNEL_MISC_RECLAIMABLE, sign * HPAGE_PMD_NR);
}

void cbmm_stock_add(struct folio *folio)
{
	guard(spinlock)(&stock_lock);
	list_add_tail(&folio->lru, &stock);
	account(folio, 1);
}

static struct folio *remove_first(int node, unsigned long start_pfn, unsigned long end_pfn)
{
	struct folio *folio;

	guard(spinlock)(&stock_lock);
	list_for_each_entry(folio, &stock, lru) {
		if (folio_nid(folio) == node && cbmm_block_overlaps(&folio->page, start_pfn, end_pfn)) {
			list_del(&folio->lru);
			account(folio, -1);
			return folio;
		}
	}
	return NULL;
}

/* A page that still carries its bill, or NULL. Does not sleep. */
struct folio *cbmm_stock_take(int node)
{
	struct folio *folio = cbmm_stock_count(node) ? remove_first(node, 0, ULONG_MAX) : NULL;

	return folio && !cbmm_poisoned(folio) ? folio : NULL;
}

struct folio *cbmm_stock_buy(int node, struct mm_struct *mm)
{
	struct folio *folio = cbmm_stock_take(node);

	if (folio)
		cbmm_charge_page(mm, folio);
	return folio;
}

/* Free the node's pages in a range. Returns how many. */
unsigned int cbmm_stock_release(int node, unsigned long start_pfn, unsigned long end_pfn)
{
	unsigned int released = 0;
	struct folio *folio;

	while (cbmm_stock_count(node) && (folio = remove_first(node, start_pfn, end_pfn))) {
		struct zone *zone = folio_zone(folio);

		if (!cbmm_poisoned(folio))
			folio_put(folio);
		/* On a per-CPU list it would not count as free. All of a long list takes 10 ms. */
		drain_some_local_pages(zone, 2 * HPAGE_PMD_NR);
		released++;
	}
	return released;
}
