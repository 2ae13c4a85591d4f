// SPDX-License-Identifier: GPL-2.0
#include "coverage.h"
#include "lib/machine.h"
#include "lib/text.h"
#include "map.h"

static const char *request_text(const struct profile_row *row)
{
	const char *growth = row->region == PROFILE_SHARED ? "huge first touches only where dense" :
							     "growth by steps";
	double percent = 100.0 * row->share / PROFILE_WHOLE;

	switch (row->action) {
	case PROFILE_HUGE:
		if (row->learned)
			return format("%s pages, with their worth learned", size_text(order_size(row->order)));
		return format("%s pages, each worth %s", size_text(order_size(row->order)),
			      time_text(row->ns));
	case PROFILE_STALL:
		return format("faults that wait at most %s", time_text(row->ns));
	case PROFILE_BLOAT:
		return format("at most %g%% of a collapsed block untouched", percent);
	case PROFILE_EAGER:
		return format("eager paging, with a %g%% chance of use", percent);
	case PROFILE_DENSITY:
		if (row->share == PROFILE_AUTO)
			return format("%s, with the density learned", growth);
		return format("%s, expecting %g%% of a block to be touched", growth, percent);
	case PROFILE_NODE:
		if (row->first_node == row->last_node)
			return format("node %u", row->first_node);
		return format("nodes %u-%u, interleaved", row->first_node, row->last_node);
	case PROFILE_EXE:
		break;
	}
	return row->path;
}

/* Print a line on @spans, if it is not empty. */
static void print_piece(const struct subject *subject, const char *name, const struct spans *spans)
{
	struct residency residency = measure_residency(&subject->scanner, spans);

	if (!spans->count)
		return;

	printf("  %s %s: %s mapped, %s resident\n", name,
	       spans->count > 1 ? format("in %zu ranges", spans->count) :
				  format("at 0x%llx-0x%llx", spans->items->start, spans->items->end),
	       size_text(spans_size(spans)), size_text(residency.resident));
	if (residency.resident)
		printf("    got: %s\n", page_sizes_text(&subject->scanner, &residency));
	if (residency.by_node.count)
		printf("    nodes: %s\n", nodes_text(&residency));
}

/* Regions smaller than @least are added up with the memory that has no name. */
static void print_regions(const struct subject *subject, const struct spans *covered, u64 least)
{
	struct spans named = {}, unnamed = {};

	for_each(region, &subject->regions) {
		struct spans piece = {};

		if (span_size(region->span) < least)
			continue;
		spans_add_inside(&piece, region->span, covered);
		print_piece(subject, region->name, &piece);
		for_each(span, &piece)
			spans_add(&named, *span);
	}
	for_each(span, covered)
		spans_add_outside(&unnamed, *span, &named);
	print_piece(subject, least ? "small or unnamed" : "unnamed", &unnamed);
}

void print_map(const struct subject *subject)
{
	struct coverages coverages = find_coverage(subject);

	puts(printable(subject_title(subject)));
	if (subject->profile.rows.count && !subject->applies)
		puts("No row applies, because no exe row names this program.");

	for_each(coverage, &coverages) {
		const struct row *row = coverage->row;

		if (row)
			printf("\nRow %u: %s\n  asked: %s\n", row->number, row->text,
			       request_text(&row->is));
		else if (coverage->covered.count)
			puts("\nNo huge row:");

		if (coverage->covered.count)
			print_regions(subject, &coverage->covered,
				      row ? 0 : order_size(pmd_order()) / 2);
		else if (row)
			puts("  covers no memory; cbmm why says why");
	}
}
