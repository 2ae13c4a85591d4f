// SPDX-License-Identifier: GPL-2.0
/*
 * Hot blocks get their worth, so that the next start need not sample them, and those that
 * are full are believed dense. Cold ones are left to the "auto" row, since they may warm up.
 */
#include "coverage.h"
#include "learned.h"
#include "lib/machine.h"
#include "lib/text.h"

/* About what copying a block costs: one that is worth less gains nothing from a row. */
#define LEAST_WORTH_NS	2000000

/* Adjacent blocks that are worth about the same */
struct stretch {
	struct span span;
	u64 worth_ns;
	bool full;
};

struct stretches {
	struct stretch *items;
	size_t count;
};

static bool continues(const struct stretch *stretch, const struct stretch *block)
{
	return stretch->span.end == block->span.start && stretch->full == block->full &&
	       block->worth_ns < 2 * stretch->worth_ns && stretch->worth_ns < 2 * block->worth_ns;
}

static struct stretches hot_stretches(pid_t pid)
{
	struct records lines = parse_records(read_process_file(pid, "mm_blocks"));
	struct stretches stretches = {};
	struct stretch *last = NULL;

	for_each(line, &lines) {
		u64 address = field_number(line, "address");
		struct stretch block = {
			.span = { address, address + order_size(pmd_order()) },
			.worth_ns = field_number(line, "worth"),
			.full = field_number(line, "present_percent") == 100,
		};

		if (block.worth_ns < LEAST_WORTH_NS)
			continue;
		if (last && continues(last, &block)) {
			last->span.end = block.span.end;
		} else {
			last = append(&stretches);
			*last = block;
		}
	}
	return stretches;
}

/* Returns the bytes that the rows cover. */
static u64 add_rows(struct profile *profile, const struct region *region,
		    const struct stretch *stretch, const struct coverage *coverage, bool dense)
{
	struct spans parts = {};

	spans_add_inside(&parts, overlap(region->span, stretch->span), &coverage->covered);
	for_each(part, &parts) {
		const char *place = format("%s,0x%llx,0x%llx", region->name, part->start - region->origin,
					   part->end - region->origin);

		append(&profile->rows)->text = format("huge,%s,%lluns", place, stretch->worth_ns);
		if (dense && stretch->full)
			append(&profile->rows)->text = format("density,%s,100%%", place);
	}
	return spans_size(&parts);
}

static u64 add_learned_rows(struct profile *profile, const struct subject *subject,
			    const struct stretches *stretches, const struct coverage *coverage)
{
	bool shared = is_shared(coverage->row);
	/* A density row would change how a profile without one works. */
	bool dense = profile_has_for(&subject->profile, PROFILE_DENSITY, shared);
	u64 named = 0;

	for_each(stretch, stretches)
		for_each(region, &subject->regions)
			if ((region->kind == PROFILE_SHARED) == shared &&
			    span_size(overlap(region->span, stretch->span)))
				named += add_rows(profile, region, stretch, coverage, dense);
	return named;
}

void print_learned(const struct subject *subject)
{
	struct coverages coverages = find_coverage(subject);
	struct stretches stretches = hot_stretches(subject->pid);
	struct profile warm = {};
	u64 hot = 0, named = 0;
	bool learns = false;

	for_each(row, &subject->profile.rows) {
		for_each(coverage, &coverages)
			if (row->is.learned && coverage->row == row)
				named += add_learned_rows(&warm, subject, &stretches, coverage);
		*append(&warm.rows) = *row;
		learns |= row->is.learned;
	}
	if (!learns)
		die("process %d learns no benefits: it has no huge row that says auto", subject->pid);
	if (warm.rows.count > PROFILE_MAX_ROWS)
		die("process %d has too many hot ranges for one profile", subject->pid);

	for_each(stretch, &stretches)
		hot += span_size(stretch->span);
	if (!hot)
		warn("no memory of process %d has been seen in use yet", subject->pid);
	else if (named < hot - hot / 10)
		warn("%s of hot memory gets no row: it was mapped before the profile was loaded, and so has no name",
		     size_text(hot - named));
	profile_show(&warm);
}
