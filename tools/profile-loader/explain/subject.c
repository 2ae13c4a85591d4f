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

void mark_if_learned(const struct subject *subject, struct record *decision)
{
	u64 index = field_number(decision, "row") - 1;

	if (index < subject->profile.rows.count && subject->profile.rows.items[index].is.learned)
		*append(&decision->fields) = (struct field) { "learned", "1" };
}

static void read_decisions(struct subject *subject)
{
	struct records lines = parse_records(read_process_file(subject->pid, "mm_decisions"));
	/* The file is empty for a process without a profile. */
	struct record summary = {};

	for_each(line, &lines) {
		if (*field_text(line, "point")) {
			mark_if_learned(subject, line);
			*append(&subject->decisions) = *line;
		} else if (*field_text(line, "applies")) {
			summary = *line;
		}
	}
	subject->applies = field_number(&summary, "applies");
	subject->governed = field_number(&summary, "governed");
	subject->queued = field_number(&summary, "queued");
	fill_standing(proc_pid(subject->pid), &summary, &subject->standing, true);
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
		if (is_covered_kind(mapping))
			spans_add(mapping->kind == MAPPING_SHARED ? &subject->shared : &subject->anonymous,
				  mapping->span);

	subject->name = read_process_file(pid, "comm");
	subject->exe = read_exe(pid);
	subject->thp_disabled = strstr(read_process_file(pid, "status"), "\nTHP_enabled:\t0");
	if (!kernel_has_cbmm())
		return;

	subject->refusal = read_loaded_profile(PROCESS(pid), &subject->profile);
	subject->governs_shared = profile_has_for(&subject->profile, PROFILE_HUGE, true);
	subject->regions = read_regions(pid);
	add_shared_regions(&subject->regions, &subject->mappings);
	for_each(region, &subject->regions)
		if (region->stack)
			spans_add(&subject->thread_stacks, region->span);
	subject->largest_unnamed = largest_unnamed(subject);
	subject->scanner = open_page_scanner(pid);
	read_decisions(subject);
}

char *subject_title(const struct subject *subject)
{
	return format("Process %d (%s)", subject->pid, subject->name);
}
