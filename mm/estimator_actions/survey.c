// SPDX-License-Identifier: GPL-2.0
/*
 * A look over one address space, in short steps. It finds the blocks that are best
 * to collapse, and counts the untouched ones that will want a page from the pool.
 */
#include <linux/sort.h>

#include "../estimator_profile/profile.h"
#include "../internal.h"
#include "actions.h"

/* The work in one step, where a glance at a block or a VMA is 1. */
#define STEP_WORK	256
#define DECISION_WORK	4
#define CENSUS_WORK	16

/* Asked as a fault would ask, so that a VMA that is still untouched counts. */
bool cbmm_promotable(struct vm_area_struct *vma)
{
	return vma_is_anonymous(vma) &&
	       thp_vma_allowable_order(vma, vma->vm_flags | VM_HUGEPAGE,
				       TVA_IN_PF | TVA_ENFORCE_SYSFS, PMD_ORDER);
}

/* Could the block become worth collapsing without a fault to tell us? */
bool cbmm_may_pass(const struct cbmm_decision *d)
{
	const struct cbmm_shares *share = &d->estimate.share;

	/* A BPF model may change its mind at any time. */
	if (d->model[0] && (d->reason == CBMM_REASON_COST || d->reason == CBMM_REASON_NO_ROW))
		return true;
	if (d->reason == CBMM_REASON_COST)
		return d->estimate.benefit + share->compact + share->memory > d->estimate.cost;
	return d->verdict == CBMM_GRANT_FAILED || d->reason == CBMM_REASON_NO_FREE_PAGE ||
	       d->reason == CBMM_REASON_MEMORY || d->reason == CBMM_REASON_SHARED ||
	       d->reason == CBMM_REASON_FREED || d->reason == CBMM_REASON_SWAPPED ||
	       d->reason == CBMM_REASON_UNDONE;
}

/* Worst first; among equals, the lowest address last. */
static int compare_candidates(const void *left, const void *right)
{
	const struct cbmm_candidate *a = left, *b = right;

	if (a->net != b->net)
		return a->net < b->net ? -1 : 1;
	return (a->address < b->address) - (a->address > b->address);
}

static void sort_candidates(struct cbmm_survey *survey)
{
	sort(survey->best, survey->nr, sizeof(*survey->best), compare_candidates, NULL);
}

static void add_candidate(struct cbmm_survey *survey, const struct cbmm_estimate *e,
			  const struct cbmm_candidate *ceiling)
{
	const struct cbmm_candidate candidate = {
		.address = e->in.address,
		.net = e->benefit - e->cost,
		.worth = e->in.worth_ns,
	};

	if (ceiling->net && compare_candidates(&candidate, ceiling) >= 0)
		return;
	survey->best[survey->nr++] = candidate;
	if (survey->nr < ARRAY_SIZE(survey->best))
		return;

	sort_candidates(survey);
	survey->nr = CBMM_SURVEY_KEEPS;
	memcpy(survey->best, survey->best + survey->nr, survey->nr * sizeof(*survey->best));
	survey->floor = survey->best[0].worth;
	survey->overflowed = true;
}

/* The worth of the block at the cursor; if it has none, @next may be moved further on. */
static u64 block_worth(struct mm_estimator *est, unsigned long address, unsigned long end,
		       unsigned long *next)
{
	const struct cbmm_binding *binding;
	const struct cbmm_row *row;

	/* A BPF model may find worth anywhere. */
	if (cbmm_bpf_loaded())
		return CBMM_MAX_NS;

	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	row = cbmm_lookup(est, binding, PMD_ORDER, address, &end);
	if ((!row || !row->ns) && end >= *next) {
		*next = end & PMD_MASK;
		return 0;
	}
	return cbmm_lookup_worth(est, binding, address, PMD_ORDER, &row);
}

/* Look at the block at the cursor, move on, and return the work that it took. */
static unsigned int survey_block(struct mm_estimator *est, struct cbmm_survey *survey,
				 struct vm_area_struct *vma)
{
	unsigned long address = survey->cursor;
	struct cbmm_census census;
	struct cbmm_decision d;
	pmd_t *pmd;
	u64 worth;

	survey->cursor += PMD_SIZE;
	worth = block_worth(est, address, vma->vm_end, &survey->cursor);
	if (!worth)
		return 1;

	pmd = mm_find_pmd(est->mm, address);
	if (!pmd || pmd_none(pmdp_get_lockless(pmd))) {
		bool demand = survey->untouched < CBMM_MAX_EXPECTED;

		if (demand) {
			cbmm_decide_fault(&d, est, vma, address, PMD_ORDER,
					  READ_ONCE(est->expected_node));
			demand = cbmm_worth_prezeroing(&d.estimate);
			survey->untouched += demand;
		}
		/* Reservations can be terabytes long. */
		if (!pmd && !demand)
			survey->cursor = pud_addr_end(address, vma->vm_end & PMD_MASK);
		return DECISION_WORK;
	}

	if (!cbmm_setting(promote) || (survey->overflowed && worth <= survey->floor) ||
	    !cbmm_take_census(vma, address, &census))
		return 1;
	cbmm_decide_collapse(&d, est, vma, address, &census, CBMM_POINT_PROMOTE);
	if (cbmm_acts(&d)) {
		/* It is decided anew, and recorded, when its turn comes. */
		add_candidate(survey, &d.estimate, &est->promotion.ceiling);
	} else {
		survey->waiting |= !d.shadow && cbmm_may_pass(&d);
		cbmm_record(est, &d);
	}
	return CENSUS_WORK;
}

/* Under mmap_lock. Returns true when the survey is complete. */
bool cbmm_survey_step(struct mm_estimator *est, struct cbmm_survey *survey)
{
	VMA_ITERATOR(vmi, est->mm, survey->cursor);
	struct vm_area_struct *vma;
	unsigned int work = 0;

	for_each_vma(vmi, vma) {
		if (cbmm_promotable(vma)) {
			survey->cursor = ALIGN(max(survey->cursor, vma->vm_start), PMD_SIZE);
			while (survey->cursor + PMD_SIZE <= vma->vm_end) {
				/* A contrived profile can make even a glance slow. */
				if (work >= STEP_WORK || (work && need_resched()))
					return false;
				work += survey_block(est, survey, vma);
			}
		}
		survey->cursor = vma->vm_end;
		if (++work >= STEP_WORK)
			return false;
	}
	sort_candidates(survey);
	return true;
}
