// SPDX-License-Identifier: GPL-2.0
#include "lib/machine.h"
#include "steps.h"

/* Each is compared with every other row, and a generated profile may have 65,536. */
#define MOST_ROWS_CHECKED	256

/* Whether @outer names all that @inner does, in any process. */
static bool contains(const struct profile_row *outer, const struct profile_row *inner)
{
	if (outer->region == PROFILE_ANY)
		return inner->region != PROFILE_SHARED;
	return outer->region == inner->region &&
	       outer->min_length <= inner->min_length && inner->max_length <= outer->max_length &&
	       (outer->ordinal == PROFILE_OPEN || outer->ordinal == inner->ordinal) &&
	       outer->start <= inner->start && inner->end <= outer->end;
}

static u64 pages_up(u64 bytes)
{
	return (bytes >> page_shift()) + !!(bytes % order_size(0));
}

/* The kernel rounds lengths up to pages, and a row covers every page that it touches. */
static bool lies_below(const struct profile_row *a, const struct profile_row *b)
{
	return pages_up(a->max_length) < pages_up(b->min_length) ||
	       pages_up(a->end) <= b->start >> page_shift();
}

static bool may_be_anywhere(const struct profile_row *row)
{
	return row->region == PROFILE_ANY || row->region == PROFILE_ADDR;
}

static bool may_overlap(const struct profile_row *a, const struct profile_row *b)
{
	if (a->region != b->region)
		return a->region != PROFILE_SHARED && b->region != PROFILE_SHARED &&
		       (may_be_anywhere(a) || may_be_anywhere(b));
	if (a->ordinal != b->ordinal && a->ordinal != PROFILE_OPEN && b->ordinal != PROFILE_OPEN)
		return false;
	return !lies_below(a, b) && !lies_below(b, a);
}

static bool is_zero(const struct profile_row *row)
{
	return row->action == PROFILE_BLOAT ? !row->share : !row->ns;
}

/* The first row of @action that is above 0 for some of @density's memory, or 0 for all of it. */
static const struct row *deciding_row(const struct profile *profile, enum profile_action action,
				      const struct row *density)
{
	for_each(row, &profile->rows) {
		if (row->is.action != action ||
		    (action == PROFILE_HUGE && row->is.order != pmd_order()))
			continue;
		if (is_zero(&row->is) ? contains(&row->is, &density->is) :
					may_overlap(&row->is, &density->is))
			return row;
	}
	return NULL;
}

void find_step_veto(struct findings *findings, const struct profile *profile,
		    const struct row *density)
{
	static const struct {
		enum profile_action action;
		const char *example;
	} needs[] = { { PROFILE_HUGE, "10ms" }, { PROFILE_STALL, "50us" }, { PROFILE_BLOAT, "10%" } };
	/* Shared memory has no steps for a limit to rule out. */
	size_t count = is_shared(density) ? 1 : ARRAY_SIZE(needs);

	for (size_t i = 0; i < count; i++) {
		const struct row *row = deciding_row(profile, needs[i].action, density);
		const char *name = profile_kinds[needs[i].action].name;

		/* The limits have defaults; the benefit has none. */
		if (row ? !is_zero(&row->is) : needs[i].action != PROFILE_HUGE)
			continue;
		add_finding(findings, "no-steps",
			    format("This density row %s, since %s.",
				   is_shared(density) ? "has no effect" : "gives no steps",
				   row ? format("its memory has a %s row of 0", name) :
					 "no huge row gives its memory a benefit"),
			    format("Give that memory a %s row above 0, such as %s.", name,
				   needs[i].example));
		return;
	}
}

static const struct row *earlier_density(const struct profile *profile, const struct row *density)
{
	for (const struct row *row = profile->rows.items; row < density; row++)
		if (row->is.action == PROFILE_DENSITY && contains(&row->is, &density->is))
			return row;
	return NULL;
}

void warn_of_idle_density(const struct profile *profile)
{
	unsigned int checked = 0;

	for_each(row, &profile->rows) {
		struct findings findings = {};
		const struct row *earlier;

		if (row->is.action != PROFILE_DENSITY || ++checked > MOST_ROWS_CHECKED)
			continue;
		earlier = earlier_density(profile, row);
		if (earlier)
			warn("%s:%u: This density row has no effect, since line %u covers its memory first. Put specific rows before general ones.",
			     profile->name, row->line, earlier->line);
		else
			find_step_veto(&findings, profile, row);
		for_each(finding, &findings)
			warn("%s:%u: %s %s", profile->name, row->line, finding->what, finding->fix);
	}
}
