// SPDX-License-Identifier: GPL-2.0
#include "explain/misses.h"
#include "explain/settings.h"
#include "lib/machine.h"
#include "lib/profile_file.h"
#include "lib/regions.h"
#include "lib/text.h"
#include "target.h"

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

static void load_into_process(pid_t pid, const struct profile *profile)
{
	struct regions named_before = read_regions(pid);

	if (!load_profile(PROCESS(pid), profile))
		die("nothing was loaded");
	warn_of_settings(profile);
	warn_of_older_mappings(profile, &named_before);
}

static void load_into_cgroup(struct holder holder, const struct profile *profile)
{
	if (!load_profile(holder, profile))
		die("nothing was loaded");
	warn_of_settings(profile);
	warn_of_processes(holder.cgroup);
}

/* A profile that lasted across reboots goes on doing so, or the old one would come back. */
static bool will_keep(const struct unit *unit, bool persist)
{
	return persist || unit_persists(unit) ||
	       (unit_can_restart(unit) && !same(unit->name, whole_system.name));
}

static void keep_for_unit(const struct target *target, const struct profile *profile, bool persist)
{
	const struct unit *unit = &target->unit;

	keep_profile(unit, profile, persist);
	printf("%s %s, %s.\n", printable(unit->name),
	       target->holder.cgroup ? "has the profile now and at each start" :
				       "is not running, and will get the profile at each start",
	       persist ? "across reboots" : "until the next boot; --persist keeps it for good");
}

static int load(const struct verb *verb, int argc, char **argv)
{
	int persist = false, now = false;
	const struct option options[] = {
		CGROUP_OPTION, UNIT_OPTION, SYSTEM_OPTION,
		{ "persist", no_argument, &persist, true },
		{ "now", no_argument, &now, true },
		HELP_OPTION,
		{}
	};
	char **arguments = parse_arguments(verb, argc, argv, options, 1, 2);
	struct target target = parse_target(verb, arguments[1]);
	const struct profile *profile;
	bool keep;

	if (persist && (now || !target.unit.name || !unit_can_restart(&target.unit)))
		usage_error(verb, "--persist is for a service, a slice or --system, and excludes --now");
	profile = read_profile_file(arguments[0]);
	if (profile_is_empty(profile))
		die("%s has no rows, so nothing was loaded; cbmm clear removes a profile",
		    profile->name);

	keep = target.unit.name && !now && will_keep(&target.unit, persist);
	if (keep)
		check_own_path();
	if (target.holder.pid)
		load_into_process(target.holder.pid, profile);
	else if (target.holder.cgroup)
		load_into_cgroup(target.holder, profile);
	else if (now || !unit_can_restart(&target.unit))
		die("%s is not running", target.unit.name);
	else if (!kernel_has_cbmm())
		warn(NO_CBMM);
	if (keep)
		keep_for_unit(&target, profile, persist || unit_persists(&target.unit));
	return EXIT_SUCCESS;
}

const struct verb load_verb = {
	.name = "load",
	.arguments = "PROFILE {" TARGET_USAGE "} [--persist | --now]",
	.summary = "Give a profile to a running process, a cgroup or a unit",
	.help = "Replace the profile of a process; or that of a cgroup, which governs the processes\n"
		"there now and later. If PROFILE is bad, the old one stays. It is a file, the name\n"
		"of a preset, or - for standard input. A unit keeps it when it is restarted.\n\n"
		TARGET_HELP
		"  --persist      keep it for the unit, or the system, across reboots too\n"
		"  --now          keep it only until the unit stops, and write no file\n",
	.main = load,
};
