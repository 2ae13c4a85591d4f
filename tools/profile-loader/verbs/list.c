// SPDX-License-Identifier: GPL-2.0
#include "lib/bundle.h"
#include "lib/files.h"
#include "lib/machine.h"
#include "lib/profile_file.h"
#include "lib/standing.h"
#include "lib/text.h"
#include "verb.h"

struct preset {
	const char *name;
	const char *text;
};

struct known_presets {
	struct preset *items;
	size_t count;
};

static struct known_presets read_presets(void)
{
	struct presets names = find_presets();
	struct known_presets presets = {};

	for_each(name, &names) {
		char *path = format("%s/%s.csv", presets_directory(), *name);

		*append(&presets) = (struct preset) { *name, profile_text(read_profile_file(path)) };
	}
	return presets;
}

/* The kernel keeps no name, so a preset is known by its rows. */
static const char *profile_name(const struct known_presets *presets, const char *path)
{
	const char *text = strstr(format("%s\n", read_text("%s", path) ?: ""), PROFILE_HEADER);
	size_t rows = 0;

	if (!text)
		return "-";
	for_each(preset, presets)
		if (same(preset->text, text))
			return preset->name;
	for (text = after(text, PROFILE_HEADER); (text = strchr(text, '\n')); text++)
		rows++;
	return format("%zu row%s", rows, plural(rows));
}

static const char *source_text(const struct standing *process)
{
	if (!process->has_profile)
		return process->governed ? "the BPF model" : "-";
	if (!process->source_id)
		return "its own";
	return process->source ?: "a cgroup above this namespace";
}

static const char *state_text(const struct standing *process)
{
	if (process->miss)
		return miss_codes[process->miss];
	return process->governed ? "governed" : "idle";
}

static void list_cgroups(const struct known_presets *presets, const struct standings *processes)
{
	struct standings cgroups = cgroup_standings(NULL, processes);
	bool any = false;

	for_each(cgroup, &cgroups) {
		if (!cgroup->has_profile)
			continue;
		if (!any)
			printf("%-12s %8s %7s  %s\n", "PROFILE", "GOVERNED", "MISSED", "CGROUP");
		printf("%-12s %8llu %7llu  %s\n",
		       profile_name(presets, cgroup_file(cgroup->cgroup, CGROUP_PROFILE)),
		       cgroup->processes, cgroup->missed, printable(cgroup->cgroup));
		any = true;
	}
	puts(any ? "" : "No cgroup has a profile.\n");
}

static int list(const struct verb *verb, int argc, char **argv)
{
	struct standings processes;
	struct known_presets presets;

	parse_arguments(verb, argc, argv, NULL, 0, 0);
	if (!kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	presets = read_presets();
	processes = process_states(NULL);
	list_cgroups(&presets, &processes);

	if (processes.count)
		printf("%8s %-16s %-12s %-15s %s\n", "PID", "COMMAND", "PROFILE", "STATE", "FROM");
	else
		puts("No process that you may look at has a profile.");
	for_each(process, &processes)
		printf("%8d %-16s %-12s %-15s %s\n", process->pid, printable(process->name),
		       profile_name(&presets, format("/proc/%d/mm_profile", process->pid)),
		       state_text(process), printable(source_text(process)));
	return EXIT_SUCCESS;
}

const struct verb list_verb = {
	.name = "list",
	.arguments = "",
	.summary = "List who is governed, and by what",
	.help = "List the cgroups that have a profile, and the processes that have one or that one\n"
		"misses. Only root sees other users' processes.\n",
	.main = list,
};
