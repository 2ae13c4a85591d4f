// SPDX-License-Identifier: GPL-2.0
/*
 * Each node's pool of zeroed huge pages.
 *
 * The pages are allocated like any other, so a page is known to be zero by being
 * on the list, and the allocator needs no flag that could go stale. They belong
 * to no cgroup until they are taken, and count as reclaimable.
 *
 * The thread that fills a pool may be starved of CPU for seconds, so nobody must
 * ever wait for it. The page that it is zeroing stays here, and it works on that
 * page only a chunk at a time under a spinlock: anyone can take the page away.
 */
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/swap.h>
#include <asm/clear_nocache.h>

#include "../estimator_core.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/pool.h"
#include "charge.h"
#include "pool.h"
#include "stock.h"

#define CHUNK			SZ_64K

struct pool {
	spinlock_t lock;		/* for folios and their count */
	struct list_head folios;

	spinlock_t fill_lock;		/* for the rest; taken first */
	struct folio *filling;
	size_t filled;
	bool zeroed;			/* by the allocator */
	unsigned long resting_until;
	unsigned long own_until;	/* a process has lately zeroed for it */
} ____cacheline_aligned;

static struct pool *pools __ro_after_init;
static atomic_t pauses;

static void account(struct folio *folio, int sign)
{
	mod_node_page_state(folio_pgdat(folio), NR_KERNEL_MISC_RECLAIMABLE, sign * HPAGE_PMD_NR);
}

struct folio *cbmm_pool_take(int node, struct mm_struct *mm)
{
	struct pool *pool = &pools[node];
	struct folio *folio;

	scoped_guard(spinlock, &pool->lock) {
		folio = list_first_entry_or_null(&pool->folios, struct folio, lru);
		if (!folio)
			return NULL;
		list_del(&folio->lru);
		cbmm_pool_counted(node, -1);
	}
	account(folio, -1);
	cbmm_charge_page(mm, folio);
	return cbmm_poisoned(folio) ? NULL : folio;
}

bool cbmm_pool_may_fill(int node)
{
	return cbmm_pool_enabled() && !atomic_read(&pauses) &&
	       time_after_eq(jiffies, READ_ONCE(pools[node].resting_until));
}

/* Is a page zeroed in part? */
bool cbmm_pool_under_way(int node)
{
	return data_race(pools[node].filling);	/* each step looks again */
}

/* The few pages that processes zero for themselves are their stock, and are kept as that is. */
bool cbmm_pool_is_stock(int node)
{
	return time_before(jiffies, READ_ONCE(pools[node].own_until)) &&
	       cbmm_pool_count(node) <= CBMM_OWN_POOL;
}

static bool begin_page(struct pool *pool, int node, bool from_stock, bool own)
{
	/* The allocator would zero all of it in one step. */
	gfp_t skip_zero = own && cbmm_zeroed_by_alloc() ? __GFP_SKIP_ZERO : 0;

	pool->zeroed = !from_stock && !skip_zero && cbmm_allocator_zeroes();
	pool->filled = 0;
	if (from_stock)
		pool->filling = cbmm_stock_take(node);
	if (!from_stock)
		pool->filling = __folio_alloc_node(CBMM_GFP | skip_zero, PMD_ORDER, node);
	if (pool->filling)
		account(pool->filling, 1);
	return pool->filling;
}

/* Zero one more chunk, perhaps in a process's @own time. Returns its size in bytes, or -errno. */
long cbmm_pool_fill_step(int node, bool from_stock, bool own)
{
	struct pool *pool = &pools[node];
	size_t size = CHUNK;
	u64 began;

	guard(spinlock)(&pool->fill_lock);
	began = local_clock();
	if (!cbmm_pool_may_fill(node))
		return -EBUSY;
	if (!pool->filling && !begin_page(pool, node, from_stock, own))
		return -ENOMEM;

	if (pool->zeroed)
		size = PMD_SIZE;
	else
		clear_pages_nocache(folio_address(pool->filling) + pool->filled, size);
	pool->filled += size;
	if (own)
		WRITE_ONCE(pool->own_until, jiffies + msecs_to_jiffies(CBMM_POOL_HALF_LIFE_MS));
	else
		cbmm_bill_page(pool->filling, local_clock() - began);

	if (pool->filled == PMD_SIZE) {
		guard(spinlock)(&pool->lock);
		list_add_tail(&pool->filling->lru, &pool->folios);
		cbmm_pool_counted(node, 1);
		pool->filling = NULL;
		count_vm_event(CBMM_POOL_ZEROED);
	}
	return size;
}

/* A page in a range: the unfinished one, or one beyond @keep in the pool. */
static struct folio *remove_one(int node, unsigned int keep, unsigned long start_pfn,
				unsigned long end_pfn)
{
	struct pool *pool = &pools[node];
	struct folio *folio;

	guard(spinlock)(&pool->fill_lock);
	folio = pool->filling;
	if (folio && cbmm_block_overlaps(&folio->page, start_pfn, end_pfn)) {
		pool->filling = NULL;
		return folio;
	}
	guard(spinlock)(&pool->lock);
	if (cbmm_pool_count(node) <= keep)
		return NULL;
	list_for_each_entry(folio, &pool->folios, lru) {
		if (cbmm_block_overlaps(&folio->page, start_pfn, end_pfn)) {
			list_del(&folio->lru);
			cbmm_pool_counted(node, -1);
			return folio;
		}
	}
	return NULL;
}

/* Free all such pages. */
static unsigned int release(int node, unsigned int keep, unsigned long start_pfn,
			    unsigned long end_pfn)
{
	unsigned int released;

	for (released = 0; ; released++) {
		struct folio *folio;

		/* The thread must not be starved with a page that nobody else can find. */
		guard(preempt)();
		folio = remove_one(node, keep, start_pfn, end_pfn);
		if (!folio)
			break;
		account(folio, -1);
		if (!cbmm_poisoned(folio))
			folio_put(folio);
	}
	if (released) {
		/* On a per-CPU list they would not count as free. */
		lru_add_drain_cpu_zone(NULL);
		count_vm_events(CBMM_POOL_RELEASED, released);
	}
	return released;
}

unsigned int cbmm_pool_trim(int node, unsigned int keep)
{
	return release(node, keep, 0, ULONG_MAX);
}

unsigned int cbmm_pool_reclaim(int node)
{
	struct pool *pool = &pools[node];

	/* Reclaim comes back for a page that this misses. */
	if (!cbmm_pool_count(node) && !cbmm_pool_under_way(node))
		return 0;
	WRITE_ONCE(pool->resting_until, jiffies + msecs_to_jiffies(CBMM_POOL_REST_MS));
	return cbmm_pool_trim(node, 0);
}

/* A fill that has not seen this holds fill_lock, and so is over before an eviction begins. */
void cbmm_pool_pause(bool pause)
{
	atomic_add(pause ? 1 : -1, &pauses);
}

/* While the pools are paused. */
unsigned int cbmm_pool_evict(unsigned long start_pfn, unsigned long end_pfn)
{
	unsigned int released = 0;
	int node;

	for_each_node_state(node, N_MEMORY)
		released += release(node, 0, start_pfn, end_pfn);
	return released;
}

int __init cbmm_pool_init(void)
{
	int node;

	pools = kcalloc(nr_node_ids, sizeof(*pools), GFP_KERNEL);
	if (!pools)
		return -ENOMEM;
	for (node = 0; node < nr_node_ids; node++) {
		spin_lock_init(&pools[node].lock);
		spin_lock_init(&pools[node].fill_lock);
		INIT_LIST_HEAD(&pools[node].folios);
	}
	return 0;
}
