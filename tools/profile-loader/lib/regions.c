// SPDX-License-Identifier: GPL-2.0
#include "machine.h"
#include "parser_values.h"
#include "record.h"
#include "regions.h"

struct regions read_regions(pid_t pid)
{
	struct records lines = parse_records(read_process_file(pid, "mm_regions"));
	struct regions regions = {};

	for_each(line, &lines) {
		const char *name = field_text(line, "region");
		struct profile_row named;

		/* A later kernel may name regions of other kinds. */
		if (profile_read_region(name, page_shift(), &named))
			continue;
		*append(&regions) = (struct region) {
			.name = name,
			.kind = named.region,
			.span = { field_number(line, "start"), field_number(line, "end") },
			.origin = field_number(line, "origin"),
			.first_length = named.min_length,
			.length = field_number(line, "length"),
			.ordinal = named.ordinal,
			.stack = field_number(line, "stack"),
		};
	}
	return regions;
}

void add_shared_regions(struct regions *regions, const struct mappings *mappings)
{
	for_each(mapping, mappings) {
		if (mapping->kind != MAPPING_SHARED)
			continue;
		*append(regions) = (struct region) {
			.name = format("shared:0x%llx", mapping->object_size),
			.kind = PROFILE_SHARED,
			.span = mapping->span,
			.origin = mapping->span.start - mapping->offset,
			.first_length = mapping->object_size,
			.length = mapping->object_size,
			.ordinal = PROFILE_OPEN,
		};
	}
}

static u64 page_down(u64 bytes)
{
	return bytes & -order_size(0);
}

static u64 saturating_add(u64 a, u64 b)
{
	return a + MIN(b, U64_MAX - a);
}

static u64 page_up(u64 bytes)
{
	return page_down(saturating_add(bytes, order_size(0) - 1));
}

static bool length_matches(const struct profile_row *row, u64 length)
{
	return page_up(row->min_length) <= length && length <= page_up(row->max_length);
}

bool row_names_region(const struct profile_row *row, const struct region *region)
{
	if (row->region != region->kind)
		return false;
	if (!profile_has_lengths(row->region))
		return true;
	if (row->ordinal != PROFILE_OPEN)
		return row->ordinal == region->ordinal && length_matches(row, region->first_length);
	return length_matches(row, region->first_length) || length_matches(row, region->length);
}

static struct span offsets_from(const struct profile_row *row, u64 origin)
{
	return (struct span) {
		page_down(saturating_add(origin, row->start)),
		page_up(saturating_add(origin, row->end)),
	};
}

static struct span part_named(const struct profile_row *row, const struct region *region)
{
	struct span span = region->span;
	u64 origin = region->origin;

	if (region->kind != PROFILE_SHARED)
		return overlap(span, offsets_from(row, origin));

	/* An offset into an object may exceed the address, so that the origin has wrapped. */
	span = overlap((struct span) { span.start - origin, span.end - origin }, offsets_from(row, 0));
	return span_size(span) ? (struct span) { span.start + origin, span.end + origin } :
				 (struct span) {};
}

struct spans row_addresses(const struct profile_row *row, const struct regions *regions)
{
	struct spans spans = {};

	if (row->region == PROFILE_ANY || row->region == PROFILE_ADDR) {
		spans_add(&spans, offsets_from(row, 0));
		return spans;
	}
	for_each(region, regions)
		if (row_names_region(row, region))
			spans_add(&spans, part_named(row, region));
	return spans;
}
