// SPDX-License-Identifier: GPL-2.0
#include "lib/machine.h"
#include "lib/text.h"
#include "margins.h"
#include "reasons.h"
#include "report.h"

static const char *residency_text(const struct report *report, const struct residency *residency)
{
	if (!kernel_has_cbmm())
		return "";
	if (!residency->resident)
		return " Nothing is resident.";
	return format(" Resident: %s.", page_sizes_text(&report->subject->scanner, residency));
}

static void print_decision(int indent, const char *label, const struct record *decision)
{
	const char *margin = decision_margin(decision);

	print_paragraph(indent, label,
			format("%s%s%s", decision_text(decision), margin ? " " : "", margin ?: ""));
}

static void print_point(const struct record *line)
{
	bool shadow = same(field_text(line, "mode"), "shadow");
	struct findings reasons = explain_reasons(line);
	u64 failed = field_number(line, "failed");
	bool review = is_review(line);

	print_paragraph(2, "", format("%s: %s%llu %s, %llu %s%s.",
				      point_text(field_text(line, "point")),
				      shadow ? "in shadow mode, would have been " : "",
				      field_number(line, "grant"), review ? "taken back" : "granted",
				      field_number(line, "decline"), review ? "kept" : "declined",
				      failed ? format(", %llu failed", failed) : ""));
	print_findings(4, &reasons);
	print_decision(4, "Latest: ", line);
}

/* Why a row that has no veto has no decisions. */
static const char *silence_text(const struct section *section, bool overruled)
{
	const struct row *row = section->row;

	if (is_shared(row) && !section->spans.count)
		return "The process maps no shared memory, or earlier rows cover it all.";
	if (row->is.action == PROFILE_HUGE && !row->is.ns)
		return "The value is 0, so this memory gets no such pages. Its decisions count as no-row, below.";
	if (profile_kinds[row->is.action].is_limit)
		return "This row is a limit. What it refuses is listed under the huge rows.";
	if (is_shared(row) && row->is.action == PROFILE_DENSITY)
		return "The first touches that this row keeps on base pages are listed under the huge rows, as sparse.";
	if (overruled)
		return "No decision yet; see above.";
	if (row->is.action == PROFILE_DENSITY)
		return "No step yet: none of this memory was touched in a run, or densely, since the load, exec or fork. Memory whose huge, stall or bloat row is 0 gets none.";
	if (row->is.action == PROFILE_EAGER)
		return "No decision yet: none of this memory became writable since the load, exec or fork.";
	return "No decision yet: none of this memory was first touched, or looked at for promotion, since the load, exec or fork.";
}

static void print_heading(const struct report *report, const struct section *section)
{
	const struct subject *subject = report->subject;

	if (section->row)
		printf("\nRow %u: %s\n", section->row->number, section->row->text);
	else if (subject->governed && !subject->profile.rows.count)
		puts("\nPrivate anonymous memory, priced by the BPF model:");
	else if (subject->governed && same(cbmm_mode() ?: "", "on") && !bpf_model())
		puts("\nMemory that no huge row covers, which therefore gets no huge pages:");
	else if (profile_has(&subject->profile, PROFILE_HUGE))
		puts("\nMemory that no huge row covers:");
	else
		puts("\nPrivate anonymous memory, with huge pages left to the usual THP settings:");
}

static void print_section(const struct report *report, const struct section *section)
{
	const struct spans *spans = &section->spans;

	if (!section->row && !spans->count && !section->decisions.count)
		return;

	print_heading(report, section);
	if (spans->count)
		print_paragraph(2, "", format("%s %s.%s", size_text(spans_size(spans)),
					      spans->count > 1 ? format("in %zu ranges", spans->count) :
					      format("at 0x%llx-0x%llx", spans->items->start,
						     spans->items->end),
					      residency_text(report, &section->residency)));
	if (section->row && section->row->is.action == PROFILE_NODE && nodes_text(&section->residency))
		print_paragraph(2, "Nodes: ", nodes_text(&section->residency));

	print_findings(2, &section->vetoes);
	for_each(line, &section->decisions)
		print_point(line);

	if (!section->row || section->decisions.count || section->vetoes.count)
		return;
	print_paragraph(2, "", silence_text(section, report->vetoes.count));
}

static void print_address(const struct report *report)
{
	const struct mapping *mapping = report->mapping;
	u64 address = report->address;

	printf("\n0x%llx is in the mapping 0x%llx-0x%llx%s%s\n", address, mapping->span.start,
	       mapping->span.end, *mapping->name ? " " : "", printable(mapping->name));
	for_each(region, &report->subject->regions)
		if (region->span.start <= address && address < region->span.end)
			printf("  A row would call it %s, offset 0x%llx.\n", region->name,
			       address - region->origin);
	if (is_covered_kind(mapping) && kernel_has_cbmm())
		print_paragraph(2, "", format("Around it is a block of %s.%s",
					      size_text(order_size(pmd_order())),
					      residency_text(report, &report->block)));
	if (report->latest)
		print_decision(2, "Latest here: ", report->latest);
	if (report->latest_hidden)
		print_paragraph(2, "Latest here: ",
				"unknown, since debugfs has the PIDs of the initial namespace. Ask from there.");
}

void print_report(const struct report *report)
{
	const struct subject *subject = report->subject;
	size_t rows = subject->profile.rows.count;

	fputs(printable(subject_title(subject)), stdout);
	if (rows)
		printf(" has a profile of %zu row%s", rows, plural(rows));
	if (subject->standing.source)
		printf(" from cgroup %s", printable(subject->standing.source));
	if (subject->queued)
		printf(", and %llu block%s waiting for promotion", subject->queued,
		       plural(subject->queued));
	puts(rows ? "." : "");
	if (!rows && subject->governed)
		printf("The BPF model \"%s\" governs the process, which has no profile.\n",
		       printable(bpf_model() ?: ""));

	if (report->vetoes.count)
		putchar('\n');
	print_findings(0, &report->vetoes);

	if (report->mapping)
		print_address(report);
	for_each(section, &report->sections)
		print_section(report, section);

	if (report->not_covered.count)
		puts("\nOther memory:");
	print_findings(2, &report->not_covered);
}
