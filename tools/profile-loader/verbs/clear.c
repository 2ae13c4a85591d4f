// SPDX-License-Identifier: GPL-2.0
#include "lib/process.h"
#include "verb.h"

static int clear(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 1, 1);

	load_profile(parse_pid(verb, arguments[0]), &(struct profile) { .clear = true });
	return EXIT_SUCCESS;
}

const struct verb clear_verb = {
	.name = "clear",
	.arguments = "PID",
	.summary = "Remove a process's profile",
	.help = "Remove the profile of a running process. It keeps the pages that it has.\n",
	.main = clear,
};
