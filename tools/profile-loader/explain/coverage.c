// SPDX-License-Identifier: GPL-2.0
#include "coverage.h"

static void cover(struct coverage *coverage, const struct subject *subject, struct spans *taken)
{
	coverage->named = row_addresses(&coverage->row->is, &subject->regions);
	for_each(span, &coverage->named)
		spans_add_inside(&coverage->matched, *span,
				 is_shared(coverage->row) ? &subject->shared : &subject->anonymous);
	for_each(span, &coverage->matched)
		spans_add_outside(&coverage->covered, *span, taken);
	for_each(span, &coverage->covered)
		spans_add(taken, *span);
}

struct coverages find_coverage(const struct subject *subject)
{
	/* Each size of huge page is an action of its own. */
	struct spans taken[PROFILE_EXE][MAX_ORDERS] = {};
	struct coverages coverages = {};
	struct spans with_benefit = {};
	struct coverage *coverage;

	for_each(row, &subject->profile.rows) {
		if (row->is.action == PROFILE_EXE)
			continue;
		coverage = append(&coverages);
		coverage->row = row;
		cover(coverage, subject, &taken[row->is.action][row->is.order]);
	}

	for (unsigned int order = 0; order < MAX_ORDERS; order++)
		for_each(span, &taken[PROFILE_HUGE][order])
			spans_add(&with_benefit, *span);

	coverage = append(&coverages);
	for_each(span, &subject->anonymous)
		spans_add_outside(&coverage->covered, *span, &with_benefit);
	if (subject->governs_shared)
		for_each(span, &subject->shared)
			spans_add_outside(&coverage->covered, *span, &with_benefit);
	return coverages;
}
