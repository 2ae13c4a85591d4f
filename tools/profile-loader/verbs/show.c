// SPDX-License-Identifier: GPL-2.0
#include "lib/process.h"
#include "verb.h"

static int show(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 1, 1);
	pid_t pid = parse_pid(verb, arguments[0]);
	struct profile profile;
	const char *refusal = read_loaded_profile(pid, &profile);

	if (refusal)
		printf(REFUSED_PREFIX "%s\n", refusal);
	if (profile.rows.count)
		profile_print(&profile, stdout);
	else
		complain("cbmm: process %d has no profile", pid);
	return EXIT_SUCCESS;
}

const struct verb show_verb = {
	.name = "show",
	.arguments = "PID",
	.summary = "Print a process's profile",
	.help = "Print the profile of a running process, in a form that can be loaded again.\n",
	.main = show,
};
