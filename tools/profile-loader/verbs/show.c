// SPDX-License-Identifier: GPL-2.0
#include "explain/map.h"
#include "lib/machine.h"
#include "verb.h"

static void show_profile(pid_t pid)
{
	struct profile profile;
	const char *refusal = read_loaded_profile(pid, &profile);

	if (refusal)
		printf(REFUSED_PREFIX "%s\n", refusal);
	if (!profile.rows.count) {
		complain("cbmm: process %d has no profile", pid);
		return;
	}
	profile_show(&profile);
}

static void show_map(pid_t pid)
{
	struct subject subject;

	if (!kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	read_subject(pid, &subject);
	print_map(&subject);
}

static int show(const struct verb *verb, int argc, char **argv)
{
	int map = false;
	const struct option options[] = { { "map", no_argument, &map, true }, HELP_OPTION, {} };
	char **arguments = parse_arguments(verb, argc, argv, options, 1, 1);
	pid_t pid = parse_pid(verb, arguments[0]);

	if (map)
		show_map(pid);
	else
		show_profile(pid);
	return EXIT_SUCCESS;
}

const struct verb show_verb = {
	.name = "show",
	.arguments = "[--map] PID",
	.summary = "Print a process's profile, or what it got",
	.help = "Print the profile of a running process, in a form that can be loaded again.\n\n"
		"  --map  for each row and region, print what was asked for and what it got:\n"
		"         resident bytes, page sizes and nodes\n",
	.main = show,
};
