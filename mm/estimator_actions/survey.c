// SPDX-License-Identifier: GPL-2.0
/*
 * A look over one address space, in short steps. It finds the blocks that are best
 * to collapse, and counts the untouched ones that will want a page from the pool.
 */
#include <linux/sort.h>

#include "../estimator.h"
#include "../estimator_benefits/benefits.h"
#include "../estimator_models/prezero.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/census.h"
#include "../estimator_state/log.h"
#include "../estimator_state/pool.h"
#include "../estimator_state/shared.h"
#include "../estimator_state/usage.h"
#include "../estimator_state/vma.h"
#include "../internal.h"
#include "prezero.h"
#include "small_collapse.h"
#include "survey.h"

bool cbmm_worth_retrying(const struct cbmm_decision *d)
{
	return d->verdict == CBMM_GRANT_FAILED ||
	       cbmm_may_pass(&d->estimate, d->reason, d->model[0]);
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

/* The end of the untouched blocks from @address on, within one table of PMDs. */
static unsigned long untouched_until(pmd_t *pmd, unsigned long address, unsigned long end)
{
	end = pud_addr_end(address, end);
	if (!pmd)
		return end;
	do {
		address += PMD_SIZE;
	} while (address < end && pmd_none(pmdp_get_lockless(++pmd)));
	return address;
}

/*
 * Would the first touch of the blocks from @address to the cursor want a page from the pool?
 * Moves the cursor back to where the answer may change, unless it is no and they are @vast.
 */
static void count_demand(struct mm_estimator *est, struct cbmm_survey *survey,
			 struct vm_area_struct *vma, unsigned long address, bool vast)
{
	struct cbmm_decision d __uninitialized;
	bool wanted;

	/* A page table tells nothing of what a shared object holds. */
	if (cbmm_is_shared(vma))
		return;
	if (survey->untouched >= CBMM_MAX_EXPECTED || cbmm_demand_has_lapsed(est))
		return;
	cbmm_decide_fault(&d, est, vma, address, PMD_ORDER, READ_ONCE(est->expected_node), NULL);
	wanted = cbmm_worth_prezeroing(&d.estimate);
	if (wanted || !vast)
		survey->cursor = max(cbmm_forecast_until(&d, est, survey->cursor) & PMD_MASK,
				     address + PMD_SIZE);
	if (wanted)
		survey->untouched = min_t(unsigned long, CBMM_MAX_EXPECTED, survey->untouched +
					  ((survey->cursor - address) >> PMD_SHIFT));
}

/* A census takes twenty times as long, and cannot change that a block is not used enough. */
static bool too_little_used(struct mm_estimator *est, struct cbmm_survey *survey,
			    struct vm_area_struct *vma, unsigned long address)
{
	struct cbmm_decision d __uninitialized;
	struct cbmm_census census;

	if (!cbmm_learns_at(est, vma, address) || !cbmm_glance(vma, address, &census))
		return false;
	cbmm_decide_collapse(&d, est, vma, address, &census, CBMM_POINT_PROMOTE);
	if (d.reason != CBMM_REASON_UNSAMPLED && d.reason != CBMM_REASON_COLD)
		return survey->overflowed && d.estimate.in.worth_ns <= survey->floor;
	survey->unsampled |= d.reason == CBMM_REASON_UNSAMPLED;
	cbmm_usage_refused(est, &d);
	cbmm_record(est, &d);
	return true;
}

/* Lowers @until, the end of the VMA at first, to where the answer may change. */
static u64 most_worth(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
		      unsigned long *until)
{
	if (cbmm_is_shared(vma)) {
		*until = address + PMD_SIZE;
		/* Without a page table there is no block to judge, however vast the object. */
		if (!cbmm_has_page_table(est->mm, address))
			return CBMM_MAX_NS;
		return max(cbmm_shared_terms(est, vma, address, *until).worth_ns,
			   cbmm_usage_worth(cbmm_usage_at(est, address)));
	}
	return cbmm_benefit_bound(est, address, until);
}

/* Look at the block at the cursor, move on, and return the work that it took. */
static unsigned int survey_block(struct mm_estimator *est, struct cbmm_survey *survey,
				 struct vm_area_struct *vma)
{
	unsigned long address = survey->cursor, until = vma->vm_end;
	struct cbmm_census census;
	struct cbmm_decision d;
	pmd_t *pmd;
	u64 worth;

	worth = most_worth(est, vma, address, &until);
	survey->cursor = worth ? address + PMD_SIZE : until & PMD_MASK;
	if (!worth)
		return 1;

	pmd = mm_find_pmd(est->mm, address);
	if (!pmd || pmd_none(pmdp_get_lockless(pmd))) {
		survey->cursor = untouched_until(pmd, address, vma->vm_end & PMD_MASK);
		/* Reservations can be terabytes long. */
		count_demand(est, survey, vma, address, !pmd);
		return CBMM_DECISION_WORK;
	}

	if (!cbmm_setting(promote) || (survey->overflowed && worth <= survey->floor))
		return 1;
	if (too_little_used(est, survey, vma, address))
		return CBMM_GLANCE_WORK;
	if (!cbmm_take_census(vma, address, &census))
		return 1;
	cbmm_decide_collapse(&d, est, vma, address, &census, CBMM_POINT_PROMOTE);
	if (cbmm_acts(&d)) {
		/* It is decided anew, and recorded, when its turn comes. */
		add_candidate(survey, &d.estimate, &est->promotion.ceiling);
	} else {
		survey->waiting |= !d.shadow && cbmm_worth_retrying(&d);
		survey->held += d.reason == CBMM_REASON_SHARED ? census.pinned : 0;
		survey->unsampled |= d.reason == CBMM_REASON_UNSAMPLED;
		cbmm_usage_refused(est, &d);
		cbmm_record(est, &d);
	}
	return CBMM_CENSUS_WORK;
}

/* Under mmap_lock, for about @most work. Returns true when the survey is complete. */
bool cbmm_survey_step(struct mm_estimator *est, struct cbmm_survey *survey, unsigned int most)
{
	VMA_ITERATOR(vmi, est->mm, survey->cursor);
	struct vm_area_struct *vma;
	unsigned int work = 0;

	for_each_vma_range(vmi, vma, survey->end) {
		cbmm_invite_khugepaged(est, vma);
		if (cbmm_may_promote(vma)) {
			survey->cursor = ALIGN(max(survey->cursor, vma->vm_start), PMD_SIZE);
			while (survey->cursor + PMD_SIZE <= min(vma->vm_end, survey->end)) {
				/* A contrived profile can make even a glance slow. */
				if (work >= most || (work && need_resched()))
					return false;
				work += survey_block(est, survey, vma);
			}
		}
		survey->cursor = vma->vm_end;
		if (++work >= most)
			return false;
	}
	sort_candidates(survey);
	return true;
}
