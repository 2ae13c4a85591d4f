// SPDX-License-Identifier: GPL-2.0
#include "lib/files.h"
#include "lib/machine.h"
#include "lib/pids.h"
#include "report.h"

static const struct span everywhere = { 0, U64_MAX };

static struct residency residency_of(const struct subject *subject, const struct spans *spans)
{
	/* Older kernels cannot be scanned, and have no profiles to compare with. */
	return kernel_has_cbmm() ? measure_residency(&subject->scanner, spans) :
				   (struct residency) {};
}

/* The subject's decisions, as a list for each row number. */
static struct records *decisions_by_row(const struct subject *subject)
{
	size_t rows = subject->profile.rows.count + 1;
	struct records *lists = allocated(calloc(rows, sizeof(*lists)));

	/* A load may have come between the reads of the two files. */
	for_each(line, &subject->decisions)
		if (field_number(line, "row") < rows)
			*append(&lists[field_number(line, "row")]) = *line;
	return lists;
}

/* A section for each row; or, in a @window, for the rows that decide there. */
static void add_sections(struct report *report, struct span window)
{
	const struct subject *subject = report->subject;
	struct coverages coverages = find_coverage(subject);
	struct records *decisions = decisions_by_row(subject);

	for_each(coverage, &coverages) {
		struct section *section;

		if (report->mapping && !spans_size_within(&coverage->covered, window))
			continue;

		section = append(&report->sections);
		section->row = coverage->row;
		section->spans = coverage->covered;
		section->residency = residency_of(subject, &section->spans);
		section->decisions = decisions[coverage->row ? coverage->row->number : 0];
		find_row_vetoes(&section->vetoes, subject, coverage, window);
	}
}

void report_on_process(struct report *report, const struct subject *subject)
{
	struct spans all = {};

	*report = (struct report) { .subject = subject };
	find_process_vetoes(&report->vetoes, subject);
	add_sections(report, everywhere);

	spans_add(&all, everywhere);
	find_foreign_memory(&report->not_covered, subject, &all, true);
}

static void find_latest_decision(struct report *report)
{
	struct records recent = parse_records(read_text(CBMM_DEBUGFS "/decisions"));
	u64 pid = machine_pid(report->subject->pid), address = report->address;
	struct record *latest = NULL;

	if (!pid) {
		report->latest_hidden = recent.count;
		return;
	}
	for_each(decision, &recent)
		if (field_number(decision, "pid") == pid &&
		    address - field_number(decision, "address") < field_number(decision, "size"))
			latest = decision;
	if (latest)
		mark_if_learned(report->subject, latest);
	report->latest = latest;
}

static struct span aligned_around(u64 address, unsigned int order)
{
	u64 start = address & -order_size(order);

	return (struct span) { start, start + order_size(order) };
}

void report_on_address(struct report *report, const struct subject *subject, u64 address)
{
	struct spans block = {};

	*report = (struct report) { .subject = subject, .address = address };
	for_each(mapping, &subject->mappings)
		if (mapping->span.start <= address && address < mapping->span.end)
			report->mapping = mapping;
	if (!report->mapping)
		die("process %d has nothing mapped at 0x%llx", subject->pid, address);

	find_process_vetoes(&report->vetoes, subject);
	spans_add(&block, overlap(report->mapping->span, aligned_around(address, pmd_order())));
	find_foreign_memory(&report->not_covered, subject, &block, false);
	if (!is_covered_kind(report->mapping))
		return;

	add_sections(report, aligned_around(address, 0));
	report->block = residency_of(subject, &block);
	find_latest_decision(report);
}
