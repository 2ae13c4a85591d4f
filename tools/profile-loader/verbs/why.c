// SPDX-License-Identifier: GPL-2.0
#include "explain/report.h"
#include "target.h"

/* Of a cgroup, so many are explained. */
#define LARGEST	5

static u64 parse_address(const struct verb *verb, const char *text)
{
	u64 address;
	char *end;

	errno = 0;
	address = strtoull(text, &end, 16);
	if (!isxdigit(*text) || *end || errno)
		usage_error(verb, "ADDRESS must be hex, as in /proc/PID/maps, not \"%s\"", text);
	return address;
}

static void explain(pid_t pid, const u64 *address, bool json)
{
	struct subject subject;
	struct report report;

	read_subject(pid, &subject);
	if (address)
		report_on_address(&report, &subject, *address);
	else
		report_on_process(&report, &subject);

	if (json)
		print_report_json(&report);
	else
		print_report(&report);
}

static void explain_cgroup(const char *cgroup, bool json)
{
	struct pids pids = largest_processes(cgroup);

	if (!pids.count)
		die("cgroup %s has no process that you may look at", cgroup);
	for (size_t i = 0; i < MIN(pids.count, LARGEST); i++) {
		if (i && !json)
			putchar('\n');
		explain(pids.items[i], NULL, json);
	}
	if (pids.count > LARGEST)
		complain("cbmm: those are the largest %d of %zu processes; see cbmm list", LARGEST,
			 pids.count);
}

static int why(const struct verb *verb, int argc, char **argv)
{
	int json = false;
	const struct option options[] = {
		{ "json", no_argument, &json, true },
		CGROUP_OPTION, UNIT_OPTION, SYSTEM_OPTION, HELP_OPTION, {}
	};
	char **arguments = parse_arguments(verb, argc, argv, options, 0, 2);
	const char *typed = arguments[0] ? arguments[1] : NULL;
	u64 address = typed ? parse_address(verb, typed) : 0;
	struct holder holder = parse_holder(verb, arguments[0]);

	if (holder.pid)
		explain(holder.pid, typed ? &address : NULL, json);
	else
		explain_cgroup(holder.cgroup, json);
	return EXIT_SUCCESS;
}

const struct verb why_verb = {
	.name = "why",
	.arguments = "[--json] {PID [ADDRESS] | --cgroup PATH | --unit NAME | --system}",
	.summary = "Explain what was decided for a process, and why",
	.help = "Say, row by row, what was decided for a process, what overrules its profile,\n"
		"and what would change that. With a hex ADDRESS, keep to the rows that decide\n"
		"there. Of a cgroup, explain the five largest. A process's owner needs no privilege.\n\n"
		"  --json         print one JSON object for each process\n" TARGET_HELP,
	.main = why,
};
