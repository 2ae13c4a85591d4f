// SPDX-License-Identifier: GPL-2.0
/* From an address to the row that covers it, under RCU alone. */
#include <linux/bsearch.h>

#include "lookup.h"

struct search {
	unsigned long address;
	unsigned long until;		/* the answer is the same up to here */
	const struct cbmm_row *row;
};

static __always_inline void try_group(struct search *s, const struct cbmm_group *group,
				      unsigned long origin)
{
	unsigned long offset = (s->address - origin) >> PAGE_SHIFT;
	const struct cbmm_span *span = group->spans;

	for (unsigned long nr = group->nr_spans; nr > 1; nr -= nr / 2)
		if (span[nr / 2 - 1].last < offset)
			span += nr / 2;
	if (span->last - offset < (s->until - s->address) >> PAGE_SHIFT)
		s->until = s->address + ((span->last - offset + 1) << PAGE_SHIFT);
	/* Rows are in one array, in the order of the file. */
	if (span->row && (!s->row || span->row < s->row))
		s->row = span->row;
}

static __always_inline void try_area(struct search *s, const struct cbmm_group *group,
				     unsigned long start, unsigned long end)
{
	if (s->address < start) {
		s->until = min(s->until, start);
	} else if (s->address < end) {
		s->until = min(s->until, end);
		try_group(s, group, start);
	}
}

static __always_inline void try_length(struct search *s, const struct cbmm_table *table,
				       unsigned long origin, unsigned long length, u64 ordinal)
{
	struct cbmm_group key = { .min_length = length, .max_length = length, .ordinal = ordinal };
	struct cbmm_group *group = __inline_bsearch(&key, table->groups + table->nr_general,
						    table->nr_exact, sizeof(key),
						    cbmm_compare_lengths);

	if (group)
		try_group(s, group, origin);
}

static bool length_matches(const struct cbmm_group *group, unsigned long length)
{
	return length >= group->min_length && length <= group->max_length;
}

/* cbmm_lookup(), for a table that has rows and no catch-all. */
const struct cbmm_row *cbmm_search_table(const struct cbmm_table *rows,
					 struct cbmm_regions *regions, unsigned long address,
					 unsigned long *until)
{
	struct search s = { .address = address, .until = *until };
	struct cbmm_mapping name __uninitialized;
	bool named = rows->names_mappings && cbmm_name_at(regions, address, &s.until, &name);
	const struct cbmm_group *group;

	for (group = rows->groups; group < rows->groups + rows->nr_general; group++) {
		if (group->region == PROFILE_ADDR)
			try_group(&s, group, 0);
		else if (group->region == PROFILE_HEAP)
			try_area(&s, group, READ_ONCE(regions->heap_start),
				 cbmm_heap_end(regions));
		else if (group->region == PROFILE_DATA)
			try_area(&s, group, READ_ONCE(regions->data_start),
				 READ_ONCE(regions->data_end));
		else if (named && (length_matches(group, name.length) ||
				   length_matches(group, name.remapped)))
			try_group(&s, group, name.origin);
	}
	if (named && rows->nr_exact) {
		if (rows->names_ordinals)
			try_length(&s, rows, name.origin, name.length, name.ordinal);
		try_length(&s, rows, name.origin, name.length, PROFILE_OPEN);
		if (name.remapped != name.length)
			try_length(&s, rows, name.origin, name.remapped, PROFILE_OPEN);
	}

	*until = s.until;
	return s.row;
}

/* The same at @offset into a shared object of @length pages. @until is an offset too. */
const struct cbmm_row *cbmm_search_shared(const struct cbmm_table *rows, unsigned long length,
					  unsigned long offset, unsigned long *until)
{
	struct search s = { .address = offset, .until = *until };

	for (unsigned int i = 0; i < rows->nr_general; i++)
		if (length_matches(&rows->groups[i], length))
			try_group(&s, &rows->groups[i], 0);
	if (rows->nr_exact)
		try_length(&s, rows, 0, length, PROFILE_OPEN);
	*until = s.until;
	return s.row;
}

/* cbmm_lookup_worth(), where the page has more than one row, or part of one. */
u64 cbmm_mean_worth(const struct cbmm_profile *profile, struct cbmm_regions *regions,
		    unsigned long start, int order, u64 most_ns, const struct cbmm_row **best)
{
	unsigned long address, until, end = start + (PAGE_SIZE << order);
	u64 sum = 0, most = 0;

	*best = NULL;
	for (address = start; address < end; address = until) {
		const struct cbmm_row *row;
		u64 part;

		until = end;
		row = cbmm_lookup(profile, regions, order, address, &until);
		if (!row)
			continue;
		part = min(row->ns, most_ns) * ((until - address) >> PAGE_SHIFT);
		sum += part;
		if (!*best || part > most) {
			*best = row;
			most = part;
		}
	}
	return sum >> order;
}

/* cbmm_lookup_limit(), for a table that has rows. */
u64 cbmm_lowest_limit(const struct cbmm_table *rows, struct cbmm_regions *regions,
		      unsigned long start, unsigned long end, u64 fallback)
{
	unsigned long address, until;
	u64 lowest = U64_MAX;

	for (address = start; address < end; address = until) {
		const struct cbmm_row *row;

		until = end;
		row = cbmm_search_table(rows, regions, address, &until);
		lowest = min(lowest, row ? cbmm_limit_of(row) : fallback);
	}
	return lowest;
}

/* How far from @start, up to @end, a huge page meets the same rows in the same mapping. */
unsigned long cbmm_alike_until(const struct cbmm_profile *profile, struct cbmm_regions *regions,
			       unsigned long start, unsigned long end)
{
	unsigned long heap_start = READ_ONCE(regions->heap_start), heap_end = cbmm_heap_end(regions);
	struct cbmm_mapping name __uninitialized;

	if (start < heap_end)
		end = min(end, start < heap_start ? heap_start : heap_end);
	cbmm_name_at(regions, start, &end, &name);
	cbmm_lookup(profile, regions, PMD_ORDER, start, &end);
	cbmm_lookup(profile, regions, CBMM_TABLE_STALL, start, &end);
	cbmm_lookup(profile, regions, CBMM_TABLE_BLOAT, start, &end);
	cbmm_lookup(profile, regions, CBMM_TABLE_DENSITY, start, &end);
	return end;
}
