// SPDX-License-Identifier: GPL-2.0
#include "explain/steps.h"
#include "lib/machine.h"
#include "lib/profile_file.h"
#include "verb.h"

static void warn_of_missing_nodes(const struct profile *profile)
{
	bool checked[PROFILE_MAX_NODES] = {};

	for_each(row, &profile->rows) {
		if (row->is.action != PROFILE_NODE)
			continue;
		for (unsigned int node = row->is.first_node; node <= row->is.last_node; node++) {
			if (!checked[node] && !node_has_memory(node)) {
				warn("%s:%u: node %u does not exist here or has no memory, so this machine would refuse the profile",
				     profile->name, row->line, node);
				return;
			}
			checked[node] = true;
		}
	}
}

static int check(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 1, 1);
	struct profile *profile = read_profile_file(arguments[0]);

	if (profile_is_empty(profile))
		warn("%s has no rows, so loading it would change nothing", profile->name);
	warn_of_missing_nodes(profile);
	warn_of_idle_density(profile);
	profile_show(profile);
	return EXIT_SUCCESS;
}

const struct verb check_verb = {
	.name = "check",
	.arguments = "PROFILE",
	.summary = "Check a profile, and print its canonical form",
	.help = "Print PROFILE in canonical form; or print file:line: cause and exit with 1.\n"
		"PROFILE is a file, the name of a preset, or - for standard input.\n"
		"This works on any kernel.\n",
	.main = check,
};
