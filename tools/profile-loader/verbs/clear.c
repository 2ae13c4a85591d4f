// SPDX-License-Identifier: GPL-2.0
#include "lib/pids.h"
#include "lib/standing.h"
#include "target.h"

static void warn_of_cgroup_above(struct holder holder)
{
	const char *cgroup = holder.pid ? cgroup_of(format("/proc/%d", proc_pid(holder.pid))) :
					  holder.cgroup;

	cgroup = cgroup_with_profile(cgroup, 0);
	if (cgroup)
		warn("the profile of cgroup %s still covers %s", cgroup, holder_title(holder));
}

static int clear(const struct verb *verb, int argc, char **argv)
{
	const struct option options[] = { CGROUP_OPTION, UNIT_OPTION, SYSTEM_OPTION, HELP_OPTION, {} };
	char **arguments = parse_arguments(verb, argc, argv, options, 0, 1);
	struct target target = parse_target(verb, arguments[0]);
	/* First, so that it can be done on any kernel. */
	bool was_kept = target.unit.name && forget_profile(&target.unit);

	if (!target.holder.pid && !target.holder.cgroup)
		return EXIT_SUCCESS;
	if (!was_kept || cgroup_has_profile(target.holder.cgroup))
		load_profile(target.holder, &(struct profile) { .clear = true });
	warn_of_cgroup_above(target.holder);
	return EXIT_SUCCESS;
}

const struct verb clear_verb = {
	.name = "clear",
	.arguments = "{" TARGET_USAGE "}",
	.summary = "Remove the profile of a process, a cgroup or a unit",
	.help = "Remove a profile, and whatever cbmm load wrote to keep it. Processes keep the\n"
		"pages that they have.\n\n" TARGET_HELP,
	.main = clear,
};
