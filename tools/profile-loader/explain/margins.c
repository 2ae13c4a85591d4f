// SPDX-License-Identifier: GPL-2.0
/*
 * A record names the first limit that a decision met. Its figures show the others, and
 * advice that left those out would change only the reason.
 */
#include <linux/sizes.h>

#include "lib/files.h"
#include "lib/machine.h"
#include "lib/text.h"
#include "margins.h"
#include "reasons.h"

static bool is_at(const struct record *decision, const char *point)
{
	return same(field_text(decision, "point"), point);
}

static bool is_collapse(const struct record *decision)
{
	return is_at(decision, "promote") || is_at(decision, "compact") || is_at(decision, "khugepaged");
}

/* A collapse earns only the touched share of its row. 0 if no value would do. */
static u64 row_that_pays(const struct record *decision)
{
	u64 size = field_number(decision, "size");
	u64 touched = size - (is_collapse(decision) ? field_number(decision, "untouched") : 0);

	return touched ? (double)field_number(decision, "cost") * size / touched : 0;
}

static u64 wait_of(const struct record *decision)
{
	/* The kernel's own estimate, whatever a BPF model makes of the cost */
	return field_number(decision, "alloc") + field_number(decision, "zero") +
	       field_number(decision, "compact");
}

/* No value in a row brought this benefit, so advice to raise one would be wrong. */
static bool is_learned(const struct record *decision)
{
	const char *reason = field_text(decision, "reason");

	return field_number(decision, "learned") || same(reason, "cold") || same(reason, "unsampled");
}

/* Where shared memory is allowed no hole at all, a bloat row may not be the cause. */
static bool bloat_row_helps(const struct record *decision)
{
	return !is_of_shared_memory(decision) || field_number(decision, "max_untouched");
}

char *further_needs(const struct record *decision)
{
	const char *reason = field_text(decision, "reason"), *supply = field_text(decision, "supply");
	u64 size = field_number(decision, "size"), room = size + MAX(size, SZ_1M);
	bool priced = same(reason, "cost") || same(reason, "no-row") || same(reason, "undone");
	char *needs = NULL;

	if (!same(field_text(decision, "verdict"), "decline") ||
	    !(is_collapse(decision) || is_at(decision, "fault")))
		return NULL;
	if (!priced && !is_learned(decision) &&
	    field_number(decision, "benefit") <= field_number(decision, "cost"))
		list_add(&needs, "a huge row above %s", time_text(row_that_pays(decision)));
	if (!same(reason, "stall") && *field_text(decision, "stall") &&
	    wait_of(decision) > field_number(decision, "stall"))
		list_add(&needs, "a stall row above %s", time_text(wait_of(decision)));
	if (!same(reason, "bloat") && is_collapse(decision) && *field_text(decision, "max_untouched") &&
	    field_number(decision, "untouched") > field_number(decision, "max_untouched"))
		list_add(&needs, "%s", !bloat_row_helps(decision) ? "its holes filled" :
			 format("a bloat row of %llu%%",
				howmany(100 * field_number(decision, "untouched"), size)));
	if (!same(reason, "memory") && !same(supply, "in-place") &&
	    field_number(decision, "headroom") < room)
		list_add(&needs, "%s of memory to spare", size_text(room));
	if (!same(reason, "shared") && field_number(decision, "shared"))
		list_add(&needs, "an end to the block's %s",
			 is_of_shared_memory(decision) ? "pins or mixed charges" : "sharing");
	if (!same(reason, "swapped") && field_number(decision, "swap"))
		list_add(&needs, "its pages back from swap");
	/* Compaction is not considered for a page that is worth nothing. */
	if (!same(reason, "no-free-page") && same(supply, "none"))
		list_add(&needs, "a huge page that is free or can be made");
	return needs;
}

static char *bloat_margin(u64 untouched, u64 limit, u64 size)
{
	static const char cap_file[] = THP_SYSFS "/khugepaged/max_ptes_none";
	const char *cap = read_text("%s", cap_file);
	u64 pages = untouched >> page_shift();

	return format("%s is untouched and %s may be; a bloat row of %llu%% would change that%s.",
		      size_text(untouched), size_text(limit), howmany(100 * untouched, size),
		      cap && strtoull(cap, NULL, 10) < pages ?
		      format(", with %s raised to %llu", cap_file, pages) : "");
}

static char *first_margin(const struct record *decision)
{
	const char *reason = field_text(decision, "reason");
	u64 untouched = field_number(decision, "untouched");
	u64 limit = field_number(decision, "limit");
	u64 cost = field_number(decision, "cost");
	u64 size = field_number(decision, "size");

	if (same(reason, "cost") && same(field_text(decision, "point"), "eager"))
		return format("A chance high enough to bring the benefit above %s would change that.",
			      time_text(cost));
	if (same(reason, "cost") && is_at(decision, "demote"))
		return NULL;
	if ((same(reason, "cost") || same(reason, "no-row")) && is_collapse(decision) && untouched &&
	    !is_learned(decision))
		return format("Only the touched part earns its share, so a huge row above %s would change that.",
			      time_text(row_that_pays(decision)));
	if (same(reason, "cost") && field_number(decision, "cpu_busy"))
		return format("A benefit above %s would change that, and an idle CPU may.",
			      time_text(cost));
	if ((same(reason, "cost") || same(reason, "no-row")) && cost)
		return format("A benefit above %s would change that.", time_text(cost));
	if (same(reason, "stall") && (is_at(decision, "step") || is_at(decision, "reserve")))
		return format("The stall row allows %s, of which allocation would take %s.",
			      time_text(limit), time_text(field_number(decision, "alloc")));
	if (same(reason, "stall"))
		return format("The stall row allows %s; one above %s would change that.",
			      time_text(limit), time_text(wait_of(decision)));
	if (same(reason, "bloat") && size && is_review(decision))
		return format("%s was unused and %s may be; a bloat row of %llu%% would have kept it.",
			      size_text(untouched), size_text(limit), howmany(100 * untouched, size));
	if (same(reason, "bloat") && !bloat_row_helps(decision))
		return format("%s is in holes, and none may be; touching them would change that.",
			      size_text(untouched));
	if (same(reason, "bloat") && size)
		return bloat_margin(untouched, limit, size);
	if (same(reason, "memory"))
		return format("%s of memory was left; %s would change that.",
			      size_text(field_number(decision, "headroom")), size_text(limit));
	if (same(reason, "undone"))
		return format("Leaving the block alone for %s would change that; each purge or copy-on-write in it restarts the wait.",
			      time_text(limit));
	if (same(reason, "budget"))
		return format("The call had %s of its budget left.", size_text(limit));
	return NULL;
}

char *decision_margin(const struct record *decision)
{
	char *margin = first_margin(decision), *needs = further_needs(decision);

	if (!margin || !needs)
		return margin;
	return format("%.*s, but only together with %s.", (int)strlen(margin) - 1, margin, needs);
}
