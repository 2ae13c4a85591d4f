/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_LOOKUP_H
#define _MM_ESTIMATOR_PROFILE_LOOKUP_H

#include "profile.h"
#include "regions.h"

/* All under RCU. The profile may be NULL. What most profiles need is in line. */
const struct cbmm_row *cbmm_search_table(const struct cbmm_table *rows,
					 struct cbmm_regions *regions, unsigned long address,
					 unsigned long *until);
u64 cbmm_mean_worth(const struct cbmm_profile *profile, struct cbmm_regions *regions,
		    unsigned long start, int order, u64 most_ns, const struct cbmm_row **best);
u64 cbmm_lowest_limit(const struct cbmm_table *rows, struct cbmm_regions *regions,
		      unsigned long start, unsigned long end, u64 fallback);
unsigned long cbmm_alike_until(const struct cbmm_profile *profile, struct cbmm_regions *regions,
			       unsigned long start, unsigned long end);
const struct cbmm_row *cbmm_search_shared(const struct cbmm_table *rows, unsigned long length,
					  unsigned long offset, unsigned long *until);

/**
 * cbmm_lookup - find the first row of a table that covers a page
 * @profile: the profile, or NULL
 * @regions: those of the process
 * @table: an order, or CBMM_TABLE_*
 * @address: the start of the page
 * @until: a page-aligned bound above @address, lowered to where the answer may change
 */
static inline const struct cbmm_row *cbmm_lookup(const struct cbmm_profile *profile,
						 struct cbmm_regions *regions, int table,
						 unsigned long address, unsigned long *until)
{
	if (!cbmm_has_rows(profile, table))
		return NULL;
	return profile->tables[table].catch_all ?:
	       cbmm_search_table(&profile->tables[table], regions, address, until);
}

/*
 * The mean benefit over the page of @order at @start, and the row that adds most to
 * it. No row counts for more than @most_ns.
 */
static __always_inline u64 cbmm_lookup_worth(const struct cbmm_profile *profile,
					     struct cbmm_regions *regions, unsigned long start,
					     int order, u64 most_ns, const struct cbmm_row **best)
{
	unsigned long end = start + (PAGE_SIZE << order), until = end;

	*best = cbmm_lookup(profile, regions, order, start, &until);
	if (until < end)
		return cbmm_mean_worth(profile, regions, start, order, most_ns, best);
	return *best ? min((*best)->ns, most_ns) : 0;
}

static inline u64 cbmm_limit_of(const struct cbmm_row *row)
{
	return profile_kinds[row->action].value == PROFILE_TIME ? row->ns : row->share;
}

/* The lowest value of a table of times or shares over a range; @fallback where it has no row. */
static inline u64 cbmm_lookup_limit(const struct cbmm_profile *profile,
				    struct cbmm_regions *regions, int table, unsigned long start,
				    unsigned long end, u64 fallback)
{
	if (!cbmm_has_rows(profile, table))
		return fallback;
	if (profile->tables[table].catch_all && start < end)
		return cbmm_limit_of(profile->tables[table].catch_all);
	return cbmm_lowest_limit(&profile->tables[table], regions, start, end, fallback);
}

#endif /* _MM_ESTIMATOR_PROFILE_LOOKUP_H */
