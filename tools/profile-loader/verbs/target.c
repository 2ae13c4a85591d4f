// SPDX-License-Identifier: GPL-2.0
#include "lib/cgroups.h"
#include "target.h"

bool names_a_cgroup(void)
{
	return option_value("cgroup") || option_value("unit") || option_value("system");
}

struct target parse_target(const struct verb *verb, const char *pid)
{
	const char *cgroup = option_value("cgroup"), *unit = option_value("unit");
	bool system = option_value("system");
	struct target target = {};

	if (!pid && !names_a_cgroup())
		usage_error(verb, "an argument is missing");
	if (!!pid + !!cgroup + !!unit + system > 1)
		usage_error(verb, "give only one of a PID, --cgroup, --unit and --system");

	if (pid)
		target.holder.pid = parse_pid(verb, pid);
	if (unit || system)
		target.unit = system ? whole_system : find_unit(unit, option_value("now"));
	if (cgroup || target.unit.cgroup)
		target.holder.cgroup = find_cgroup(cgroup ?: target.unit.cgroup);
	return target;
}

struct holder parse_holder(const struct verb *verb, const char *pid)
{
	struct target target = parse_target(verb, pid);

	if (!target.holder.pid && !target.holder.cgroup)
		die("%s is not running", target.unit.name);
	return target.holder;
}
