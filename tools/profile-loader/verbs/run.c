// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "explain/misses.h"
#include "explain/settings.h"
#include "lib/holder.h"
#include "lib/machine.h"
#include "lib/pids.h"
#include "lib/profile_file.h"
#include "verb.h"

/* As in the shell. */
#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127

static void load_into_self(const struct profile *profile, const char *command)
{
	if (!load_profile(PROCESS(getpid()), profile))
		return;
	warn_of_settings(profile);
	warn_of_command(profile, command);
	if (profile_has(profile, PROFILE_HUGE) && prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) > 0)
		warn("PR_SET_THP_DISABLE is inherited from the caller, and overrules the huge rows");
}

static int run(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 2, INT_MAX);
	char **command = arguments + (same(arguments[1], "--") ? 2 : 1);
	const struct profile *profile;
	int err;

	if (!*command)
		usage_error(verb, "the command is missing");
	profile = read_profile_file(arguments[0]);

	if (proc_view() == PROC_FOREIGN)
		warn(FOREIGN_PROC "; running %s without a profile", *command);
	else if (!kernel_has_cbmm())
		warn(NO_CBMM "; running %s without a profile", *command);
	else if (profile_is_empty(profile))
		warn("%s has no rows; running %s without loading it", profile->name, *command);
	else
		load_into_self(profile, *command);

	execvp(*command, command);
	err = errno;
	complain("cbmm: cannot run %s: %s", *command, strerror(err));
	return err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

const struct verb run_verb = {
	.name = "run",
	.arguments = "PROFILE -- COMMAND [ARGUMENT]...",
	.summary = "Run a command with a profile",
	.help = "Load PROFILE, then become COMMAND. Its children inherit the profile.\n"
		"PROFILE is a file, the name of a preset, or - for standard input.\n"
		"On a kernel without CBMM, warn and run COMMAND anyway. On one that is too old\n"
		"for some rows, warn and load what it understands.\n",
	.runs_command = true,
	.main = run,
};
