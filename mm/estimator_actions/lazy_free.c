// SPDX-License-Identifier: GPL-2.0
/*
 * Making MADV_FREE free as much as it would among base pages.
 *
 * A large page has one dirty bit, so a write to any part would take all of it back:
 * it is split. And core mm ignores the advice for a page that fork() left shared, if
 * that is large or has the dirty flag that a split leaves behind. Such pages are
 * dropped at once, which the advice allows. Being shared, they cannot be pinned.
 */
#include <linux/pagewalk.h>

#include "../estimator_core.h"
#include "lazy_free.h"
#include "unused.h"

/* A stretch in which every page is to be dropped; empty at first. */
struct run {
	unsigned long start;
	unsigned long end;
};

static bool advice_is_ignored(struct page *page)
{
	struct folio *folio = page_folio(page);

	return folio_test_anon(folio) && !folio_test_ksm(folio) && !folio_is_zone_device(folio) &&
	       !PageAnonExclusive(page) && folio_likely_mapped_shared(folio) &&
	       (folio_test_large(folio) || folio_test_dirty(folio));
}

/* Returns 1, which stops the walk, at the first page after the run that is to stay. */
static int extend(struct run *run, struct page *page, unsigned long start, unsigned long end)
{
	if (!page)
		return 0;
	if (!advice_is_ignored(page))
		return run->start < run->end;
	if (run->start == run->end)
		run->start = start;
	run->end = end;
	return 0;
}

static int visit_pmd(pmd_t *pmd, unsigned long start, unsigned long end, struct mm_walk *walk)
{
	spinlock_t *ptl;
	int ended = 0;

	cond_resched();
	ptl = pmd_trans_huge_lock(pmd, walk->vma);
	if (!ptl)
		return 0;
	walk->action = ACTION_CONTINUE;
	if (pmd_present(*pmd))
		ended = extend(walk->private, vm_normal_page_pmd(walk->vma, start, *pmd),
			       start, end);
	spin_unlock(ptl);
	return ended;
}

static int visit_pte(pte_t *pte, unsigned long start, unsigned long end, struct mm_walk *walk)
{
	pte_t entry = ptep_get(pte);

	/* A run may cross these: the advice drops swap, and migration leaves pinned pages alone. */
	if (!pte_present(entry))
		return 0;
	return extend(walk->private, vm_normal_page(walk->vma, start, entry), start, end);
}

static void drop_shared(struct vm_area_struct *vma, unsigned long start, unsigned long end)
{
	static const struct mm_walk_ops ops = {
		.pmd_entry = visit_pmd,
		.pte_entry = visit_pte,
		.walk_lock = PGWALK_RDLOCK,
	};
	struct run run;

	for (unsigned long at = start; at < end; at = run.end) {
		run = (struct run) {};
		walk_page_range_vma(vma, at, end, &ops, &run);
		if (!run.end)
			break;
		cbmm_zap(vma, run.start, run.end);
		cond_resched();
	}
}

/* Under mmap_lock. */
void cbmm_prepare_lazy_free(struct vm_area_struct *vma, unsigned long start, unsigned long end)
{
	drop_shared(vma, start, end);
	cbmm_split_range(vma->vm_mm, start, end, NULL);
	/* Whether a large page is shared is only a guess, which its pieces may prove wrong. */
	drop_shared(vma, start, end);
}
