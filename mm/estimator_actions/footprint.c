// SPDX-License-Identifier: GPL-2.0
/* A walk over all of a process's page tables, as for smaps, at the expense of whoever asks. */
#include <linux/hash.h>
#include <linux/pagewalk.h>
#include <linux/sched/signal.h>

#include "../estimator_state/binding.h"
#include "../estimator_state/shared.h"
#include "../estimator_state/usage.h"
#include "../internal.h"
#include "footprint.h"
#include "unused.h"

/* One page in so many of a large one is read. */
#define READ_EVERY	16

struct measurement {
	struct mm_estimator *est;
	struct cbmm_footprint *footprint;
	bool shared;
	struct vm_area_struct *vma;
	unsigned long cursor;
	/* What the profile says of the memory up to @until */
	unsigned long until;
	bool matched;
	bool hot;
};

/* A row for "any" that follows others is their fallback, and no match, unless it learns. */
static void describe(struct measurement *m, unsigned long address, unsigned long end)
{
	unsigned long orders = READ_ONCE(m->est->orders);
	const struct cbmm_profile *profile;
	unsigned int order;

	m->until = end;
	if (m->shared) {
		struct cbmm_terms terms = cbmm_shared_terms(m->est, m->vma, address, end);

		m->matched = terms.row;
		m->hot = terms.learned ? !cbmm_is_cold(cbmm_usage_at(m->est, address)) : terms.worth_ns;
		return;
	}
	guard(rcu)();
	profile = cbmm_profile_in_force(m->est);
	m->matched = false;
	m->hot = false;
	for_each_set_bit(order, &orders, PMD_ORDER + 1) {
		const struct cbmm_row *row = cbmm_lookup(profile, &m->est->regions, order, address,
							 &m->until);

		if (!row)
			continue;
		m->matched |= row->region != PROFILE_ANY || row->learned ||
			      profile->tables[order].catch_all;
		m->hot |= row->learned ? !cbmm_is_cold(cbmm_usage_at(m->est, address)) : row->ns;
	}
}

static void count_mapped(struct measurement *m, unsigned long address, unsigned long end,
			 unsigned long limit, bool huge)
{
	struct cbmm_footprint *footprint = m->footprint;

	for (unsigned long pages; address < end; address += pages * PAGE_SIZE) {
		if (address >= m->until)
			describe(m, address, limit);
		pages = (min(end, m->until) - address) >> PAGE_SHIFT;
		footprint->resident += pages;
		footprint->huge += huge ? pages : 0;
		footprint->matched += m->matched ? pages : 0;
		footprint->hot += m->hot ? pages : 0;
		footprint->hot_huge += m->hot && huge ? pages : 0;
	}
}

static void count_zeroes(struct measurement *m, struct folio *folio, long index,
			 unsigned long address)
{
	if (!(hash_long(address >> PAGE_SHIFT, 16) % READ_EVERY))
		m->footprint->zeroes += READ_EVERY * cbmm_zero_pages(folio, index, index + 1);
}

static void measure_pmd(struct measurement *m, struct vm_area_struct *vma, pmd_t pmd,
			unsigned long address)
{
	struct folio *folio = pmd_present(pmd) ? vm_normal_folio_pmd(vma, address, pmd) : NULL;

	if (!folio)
		return;
	count_mapped(m, address, address + PMD_SIZE, address + PMD_SIZE, true);
	for (long i = 0; i < HPAGE_PMD_NR; i++)
		count_zeroes(m, folio, i, address + i * PAGE_SIZE);
}

static void measure_ptes(struct measurement *m, struct vm_area_struct *vma, pte_t *pte,
			 unsigned long address, unsigned long end)
{
	struct folio *reservation = NULL;

	for (; address < end; address += PAGE_SIZE, pte++) {
		pte_t entry = ptep_get(pte);
		struct page *page = pte_present(entry) ? vm_normal_page(vma, address, entry) : NULL;
		struct folio *folio = page ? page_folio(page) : NULL;

		if (!folio || folio_is_zone_device(folio))
			continue;
		count_mapped(m, address, address + PAGE_SIZE, end, false);
		if (folio_test_large(folio))
			count_zeroes(m, folio, folio_page_idx(folio, page), address);
		if (folio_order(folio) == PMD_ORDER && !reservation) {
			reservation = folio;
			m->footprint->reserved += cbmm_unmapped_pages(folio);
		}
	}
}

static int measure_block(pmd_t *pmd, unsigned long address, unsigned long end, struct mm_walk *walk)
{
	spinlock_t *ptl = pmd_trans_huge_lock(pmd, walk->vma);
	struct measurement *m = walk->private;
	pte_t *pte;

	if (ptl) {
		measure_pmd(m, walk->vma, pmdp_get(pmd), address);
		spin_unlock(ptl);
	} else {
		pte = pte_offset_map_lock(walk->mm, pmd, address, &ptl);
		if (pte) {
			measure_ptes(m, walk->vma, pte, address, end);
			pte_unmap_unlock(pte, ptl);
		}
	}
	m->cursor = end;
	return need_resched() || mmap_lock_is_contended(walk->mm) ? -EAGAIN : 0;
}

static int skip_other_memory(unsigned long start, unsigned long end, struct mm_walk *walk)
{
	struct measurement *m = walk->private;

	m->vma = walk->vma;
	if (m->shared)
		return !cbmm_has_shared_rows(walk->vma);
	return !vma_is_anonymous(walk->vma);
}

/* Of private or of @shared memory. The caller holds a user of the mm. Fails only on a fatal signal. */
int cbmm_measure_footprint(struct mm_estimator *est, struct cbmm_footprint *footprint, bool shared)
{
	static const struct mm_walk_ops ops = {
		.pmd_entry = measure_block,
		.test_walk = skip_other_memory,
		.walk_lock = PGWALK_RDLOCK,
	};
	struct measurement m = { .est = est, .footprint = footprint, .shared = shared };
	int err;

	*footprint = (struct cbmm_footprint) {};
	do {
		if (fatal_signal_pending(current) || mmap_read_lock_killable(est->mm))
			return -EINTR;
		err = walk_page_range(est->mm, m.cursor, TASK_SIZE_MAX, &ops, &m);
		mmap_read_unlock(est->mm);
		cond_resched();
	} while (err == -EAGAIN);
	return 0;
}
