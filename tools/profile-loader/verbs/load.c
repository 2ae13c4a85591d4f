// SPDX-License-Identifier: GPL-2.0
#include "explain/settings.h"
#include "lib/profile_file.h"
#include "lib/regions.h"
#include "verb.h"

static bool names_a_region(const struct row *row, const struct regions *regions)
{
	for_each(region, regions)
		if (row_names_region(&row->is, region))
			return true;
	return false;
}

static void warn_of_older_mappings(const struct profile *profile, const struct regions *regions)
{
	const struct row *first = NULL;
	size_t count = 0;

	for_each(row, &profile->rows) {
		if (row->is.region != PROFILE_MMAP || names_a_region(row, regions))
			continue;
		first = first ?: row;
		count++;
	}
	if (!first)
		return;

	warn("%s:%u: this mmap row%s can match only mappings made from now on: those older than the first load, or made in mode off, have no name. Use any, addr, heap or data for them, or restart the program with cbmm run",
	     profile->name, first->line, count > 1 ? format(" and %zu more", count - 1) : "");
}

static int load(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 2, 2);
	pid_t pid = parse_pid(verb, arguments[1]);
	const struct profile *profile = read_profile_file(arguments[0]);
	struct regions named_before;

	if (profile_is_empty(profile))
		die("%s has no rows, so nothing was loaded; cbmm clear removes a profile",
		    profile->name);

	named_before = read_regions(pid);
	if (!load_profile(pid, profile))
		die("nothing was loaded");
	warn_of_settings(profile);
	warn_of_older_mappings(profile, &named_before);
	return EXIT_SUCCESS;
}

const struct verb load_verb = {
	.name = "load",
	.arguments = "PROFILE PID",
	.summary = "Give a running process a profile",
	.help = "Replace the profile of a running process. If PROFILE is bad, the old one stays.\n"
		"PROFILE is a file, the name of a preset, or - for standard input.\n",
	.main = load,
};
