// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <unistd.h>

#include "lib/holder.h"
#include "lib/machine.h"
#include "lib/pids.h"
#include "subject.h"

static char *read_exe(pid_t pid)
{
	char path[PATH_MAX];
	ssize_t len = readlink(process_path(pid, "exe"), path, sizeof(path));

	return len < 0 ? NULL : format("%.*s", (int)len, path);
}

static void read_decisions(struct subject *subject)
{
	struct records lines = parse_records(read_process_file(subject->pid, "mm_decisions"));

	for_each(line, &lines) {
		if (*field_text(line, "point")) {
			*append(&subject->decisions) = *line;
		} else if (*field_text(line, "applies")) {
			subject->applies = field_number(line, "applies");
			subject->governed = field_number(line, "governed");
			subject->queued = field_number(line, "queued");
		}
	}
}

static struct span largest_unnamed(const struct subject *subject)
{
	struct spans named = {}, unnamed = {};
	struct span largest = {};

	for_each(region, &subject->regions)
		spans_add(&named, region->span);
	for_each(mapping, &subject->mappings)
		if (mapping->kind == MAPPING_ANONYMOUS && !same(mapping->name, "[stack]"))
			spans_add_outside(&unnamed, mapping->span, &named);
	for_each(span, &unnamed)
		if (span_size(*span) > span_size(largest))
			largest = *span;
	return largest;
}

void read_subject(pid_t pid, struct subject *subject)
{
	*subject = (struct subject) { .pid = pid };

	subject->mappings = read_mappings(pid);
	for_each(mapping, &subject->mappings)
		if (mapping->kind == MAPPING_ANONYMOUS)
			spans_add(&subject->anonymous, mapping->span);

	subject->name = read_process_file(pid, "comm");
	subject->exe = read_exe(pid);
	subject->thp_disabled = strstr(read_process_file(pid, "status"), "\nTHP_enabled:\t0");
	if (!kernel_has_cbmm())
		return;

	subject->refusal = read_loaded_profile(PROCESS(pid), &subject->profile);
	subject->regions = read_regions(pid);
	for_each(region, &subject->regions)
		if (region->stack)
			spans_add(&subject->thread_stacks, region->span);
	subject->largest_unnamed = largest_unnamed(subject);
	subject->scanner = open_page_scanner(pid);
	read_decisions(subject);
	read_standing(proc_pid(pid), &subject->standing);
}

char *subject_title(const struct subject *subject)
{
	return format("Process %d (%s)", subject->pid, subject->name);
}
