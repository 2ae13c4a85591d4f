// SPDX-License-Identifier: GPL-2.0
/* From an address to the row that covers it, under RCU alone. */
#include <linux/bsearch.h>

#include "lookup.h"

struct search {
	unsigned long address;
	unsigned long until;		/* the answer is the same up to here */
	const struct cbmm_row *row;
};

static void try_group(struct search *s, struct cbmm_group *group, unsigned long origin)
{
	unsigned long offset = (s->address - origin) >> PAGE_SHIFT;
	const struct cbmm_row *row;

	MA_STATE(mas, &group->rows, offset, offset);

	row = mas_walk(&mas);
	if (mas.last - offset < (s->until - s->address) >> PAGE_SHIFT)
		s->until = s->address + ((mas.last - offset + 1) << PAGE_SHIFT);
	/* Rows are in one array, in the order of the file. */
	if (row && (!s->row || row < s->row))
		s->row = row;
}

static void try_area(struct search *s, struct cbmm_group *group, unsigned long start,
		     unsigned long end)
{
	if (s->address < start) {
		s->until = min(s->until, start);
	} else if (s->address < end) {
		s->until = min(s->until, end);
		try_group(s, group, start);
	}
}

static void try_length(struct search *s, const struct cbmm_table *table, unsigned long origin,
		       unsigned long length, u64 ordinal)
{
	struct cbmm_group key = { .min_length = length, .max_length = length, .ordinal = ordinal };
	struct cbmm_group *group = bsearch(&key, table->groups + table->nr_general,
					   table->nr_exact, sizeof(key), cbmm_compare_lengths);

	if (group)
		try_group(s, group, origin);
}

static bool length_matches(const struct cbmm_group *group, unsigned long length)
{
	return length >= group->min_length && length <= group->max_length;
}

/**
 * cbmm_lookup - find the first row of a table that covers a page
 * @profile: the profile, or NULL
 * @regions: those of the process
 * @table: an order, or CBMM_TABLE_*
 * @address: the start of the page
 * @until: a page-aligned bound above @address, lowered to where the answer may change
 */
const struct cbmm_row *cbmm_lookup(const struct cbmm_profile *profile,
				   struct cbmm_regions *regions, int table, unsigned long address,
				   unsigned long *until)
{
	struct search s = { .address = address, .until = *until };
	struct cbmm_mapping name __uninitialized;
	const struct cbmm_table *rows;
	struct cbmm_group *group;
	bool named;

	if (!cbmm_has_rows(profile, table))
		return NULL;
	rows = &profile->tables[table];
	if (rows->catch_all)
		return rows->catch_all;
	named = rows->names_mappings && cbmm_name_at(regions, address, &s.until, &name);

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

/*
 * The mean benefit over the page of @order at @start, and the row that adds most to
 * it. No row counts for more than @most_ns.
 */
u64 cbmm_lookup_worth(const struct cbmm_profile *profile, struct cbmm_regions *regions,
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

/* The lowest value of a table of times or shares over a range; @fallback where it has no row. */
u64 cbmm_lookup_limit(const struct cbmm_profile *profile, struct cbmm_regions *regions, int table,
		      unsigned long start, unsigned long end, u64 fallback)
{
	unsigned long address, until;
	u64 lowest = U64_MAX;

	if (!cbmm_has_rows(profile, table))
		return fallback;
	for (address = start; address < end; address = until) {
		const struct cbmm_row *row;

		until = end;
		row = cbmm_lookup(profile, regions, table, address, &until);
		if (!row)
			lowest = min(lowest, fallback);
		else if (profile_kinds[row->action].value == PROFILE_TIME)
			lowest = min(lowest, row->ns);
		else
			lowest = min_t(u64, lowest, row->share);
	}
	return lowest;
}
