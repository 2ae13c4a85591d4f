// SPDX-License-Identifier: GPL-2.0
#include "explain/learned.h"
#include "explain/map.h"
#include "lib/machine.h"
#include "target.h"

static void show_profile(struct holder holder)
{
	struct profile profile;
	const char *refusal = read_loaded_profile(holder, &profile);
	const char *above = cgroup_with_profile(holder.cgroup, 0);

	if (refusal)
		printf(REFUSED_PREFIX "%s\n", refusal);
	if (profile.rows.count)
		profile_show(&profile);
	else
		complain("cbmm: %s has no profile%s", holder_title(holder),
			 above ? format(" of its own, but is under that of %s", above) : "");
}

/* Addresses are a process's own, so for a cgroup that is its largest. */
static pid_t process_of(struct holder holder)
{
	struct pids pids = holder.pid ? (struct pids) {} : largest_processes(holder.cgroup);

	if (holder.pid)
		return holder.pid;
	if (!pids.count)
		die("cgroup %s has no process that you may look at", holder.cgroup);
	if (pids.count > 1)
		complain("cbmm: this is of process %d, the largest of %zu", *pids.items, pids.count);
	return *pids.items;
}

static int show(const struct verb *verb, int argc, char **argv)
{
	int map = false, learned = false;
	const struct option options[] = {
		{ "map", no_argument, &map, true },
		{ "learned", no_argument, &learned, true },
		CGROUP_OPTION, UNIT_OPTION, SYSTEM_OPTION,
		HELP_OPTION,
		{}
	};
	char **arguments = parse_arguments(verb, argc, argv, options, 0, 1);
	struct holder holder = parse_holder(verb, arguments[0]);
	struct subject subject;

	if (map && learned)
		usage_error(verb, "give only one of --map and --learned");
	if (!map && !learned) {
		show_profile(holder);
		return EXIT_SUCCESS;
	}
	if (!kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	read_subject(process_of(holder), &subject);
	if (map)
		print_map(&subject);
	else
		print_learned(&subject);
	return EXIT_SUCCESS;
}

const struct verb show_verb = {
	.name = "show",
	.arguments = "[--map | --learned] {" TARGET_USAGE "}",
	.summary = "Print a profile, what a process got, or what was learned",
	.help = "Print the profile in force, in a form that can be loaded again.\n\n"
		"  --map          for each row and region, print what was asked for and what it\n"
		"                 got: resident bytes, page sizes and nodes\n"
		"  --learned      add rows for the memory that was found in use, for a warm start\n"
		TARGET_HELP,
	.main = show,
};
