// SPDX-License-Identifier: GPL-2.0
#include "lib/json.h"
#include "lib/machine.h"
#include "margins.h"
#include "reasons.h"
#include "report.h"

static void json_span(const char *key, struct span span)
{
	json_open(key, '{');
	json_address("start", span.start);
	json_address("end", span.end);
	json_close('}');
}

static void json_residency(const char *key, const struct residency *residency)
{
	if (!kernel_has_cbmm())
		return;

	json_open(key, '{');
	json_number("bytes", residency->resident);
	json_open("by_page_size", '{');
	for (unsigned int order = 0; order < MAX_ORDERS; order++)
		if (residency->by_order[order])
			json_number(format("%llu", order_size(order)), residency->by_order[order]);
	json_close('}');
	json_open("by_node", '{');
	for (size_t node = 0; node < residency->by_node.count; node++)
		json_number(format("%zu", node), residency->by_node.items[node]);
	json_close('}');
	json_close('}');
}

static bool is_count(const struct field *field)
{
	return same(field->key, "grant") || same(field->key, "decline") ||
	       same(field->key, "failed");
}

static void json_decision(const char *key, const struct record *decision)
{
	json_open(key, '{');
	for_each(field, &decision->fields)
		if (!is_count(field) && !same(field->key, "reasons"))
			json_field(field);
	json_string("text", decision_text(decision));
	json_string("margin", decision_margin(decision));
	json_close('}');
}

static void json_point(const struct record *line)
{
	struct findings reasons = explain_reasons(line);

	json_open(NULL, '{');
	json_string("point", field_text(line, "point"));
	for_each(field, &line->fields)
		if (is_count(field))
			json_field(field);
	json_findings("reasons", &reasons);
	json_decision("latest", line);
	json_close('}');
}

static void json_section(const struct section *section)
{
	json_open(NULL, '{');
	json_number("row", section->row ? section->row->number : 0);
	json_string("text", section->row ? section->row->text : NULL);
	json_number("bytes", spans_size(&section->spans));
	json_open("ranges", '[');
	for_each(span, &section->spans)
		json_span(NULL, *span);
	json_close(']');
	json_residency("resident", &section->residency);
	json_findings("vetoes", &section->vetoes);
	json_open("decisions", '[');
	for_each(line, &section->decisions)
		json_point(line);
	json_close(']');
	json_close('}');
}

void print_report_json(const struct report *report)
{
	const struct subject *subject = report->subject;

	json_open(NULL, '{');
	json_number("pid", subject->pid);
	json_string("name", subject->name);
	json_string("exe", subject->exe);
	json_string("mode", cbmm_mode());
	json_string("bpf_model", bpf_model());
	json_number("governed", subject->governed);
	json_string("profile_cgroup", subject->standing.source);
	json_number("queued", subject->queued);
	json_findings("vetoes", &report->vetoes);

	if (report->mapping) {
		json_address("address", report->address);
		json_span("mapping", report->mapping->span);
		if (is_covered_kind(report->mapping))
			json_residency("block", &report->block);
		if (report->latest)
			json_decision("latest", report->latest);
		if (report->latest_hidden)
			json_number("latest_hidden", true);
	}

	json_open("rows", '[');
	for_each(section, &report->sections)
		json_section(section);
	json_close(']');
	json_findings("not_covered", &report->not_covered);
	json_close('}');
}
