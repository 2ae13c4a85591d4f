// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "lib/json.h"
#include "lib/machine.h"
#include "stat/snapshot.h"
#include "target.h"

#define LINES_PER_HEADER	22

static struct timespec parse_interval(const struct verb *verb, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if ((*end && !same(end, "s")) || !(seconds >= 0.01 && seconds <= INT_MAX))
		usage_error(verb, "INTERVAL must be seconds, from 0.01, not \"%s\"", text);
	return (struct timespec) { seconds, (seconds - (time_t)seconds) * 1e9 };
}

/* A @count of 0 means for ever. Without a @table, print JSON. */
static void watch(struct timespec interval, u64 count, const struct table *table)
{
	struct snapshot before = {}, now;

	for (u64 line = 0; !count || line < count; line++) {
		if (line)
			nanosleep(&interval, NULL);
		take_snapshot(&now);

		if (!table) {
			print_snapshot_json(&now, NULL);
		} else {
			if (!line || (line % LINES_PER_HEADER == 0 && isatty(STDOUT_FILENO)))
				table->print_header();
			table->print_line(&now, &before);
		}
		if (fflush(stdout))
			die("cannot write the output: %m");

		free_snapshot(&before);
		before = now;
	}
}

static void print_target(struct holder holder, bool json, bool prometheus)
{
	struct gains gains;

	if (!kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	gains = read_gains(holder);
	if (prometheus) {
		print_gains_prometheus(&gains);
	} else if (json) {
		json_open(NULL, '{');
		print_gains_json(&gains);
		json_close('}');
	} else {
		print_gains(&gains);
	}
}

static void print_machine(bool json, bool prometheus)
{
	struct snapshot snapshot;
	struct gains gains;

	take_snapshot(&snapshot);
	gains = read_gains((struct holder) {});
	if (prometheus) {
		print_prometheus(&snapshot);
		print_gains_prometheus(&gains);
	} else if (json) {
		print_snapshot_json(&snapshot, &gains);
	} else {
		print_summary(&snapshot);
		if (gains.cgroups.count || gains.processes.count) {
			putchar('\n');
			print_gains(&gains);
		}
	}
}

static int stat_main(const struct verb *verb, int argc, char **argv)
{
	int json = false, prometheus = false, steps = false;
	const struct option options[] = {
		{ "json", no_argument, &json, true },
		{ "prometheus", no_argument, &prometheus, true },
		{ "steps", no_argument, &steps, true },
		VALUE_OPTION("pid"),
		CGROUP_OPTION, UNIT_OPTION, SYSTEM_OPTION,
		HELP_OPTION,
		{}
	};
	char **arguments = parse_arguments(verb, argc, argv, options, 0, 2);
	const struct table *table = steps ? &steps_table : &decisions_table;
	bool targeted = option_value("pid") || names_a_cgroup();

	if (prometheus && (json || arguments[0]))
		usage_error(verb, "--prometheus prints once, and takes no INTERVAL or --json");
	if (steps && (json || !arguments[0]))
		usage_error(verb, "--steps needs an INTERVAL, and takes no --json");

	if (targeted && arguments[0])
		usage_error(verb, "the gain of a process or cgroup is printed once, and takes no INTERVAL");

	if (arguments[0])
		watch(parse_interval(verb, arguments[0]),
		      arguments[1] ? parse_positive(verb, "COUNT", arguments[1]) : 0,
		      json ? NULL : table);
	else if (targeted)
		print_target(parse_holder(verb, option_value("pid")), json, prometheus);
	else
		print_machine(json, prometheus);
	return EXIT_SUCCESS;
}

const struct verb stat_verb = {
	.name = "stat",
	.arguments = "[--json | --prometheus | --steps] [INTERVAL [COUNT] | --pid " TARGET_USAGE "]",
	.summary = "Print what profiles have gained, and the machine's decisions",
	.help = "Print the totals since boot, and the gain of each governed cgroup and process; or,\n"
		"with INTERVAL, a line every so many seconds, COUNT times or until interrupted.\n"
		"Reasons, the errors of estimates and other users' processes need root.\n\n"
		"  --json         print the totals as one JSON object a line\n"
		"  --prometheus   print them once, for node_exporter's textfile collector\n"
		"  --steps        with INTERVAL, show steps, reservations and what was taken back\n\n"
		"Print only the gain of:\n"
		"  --pid PID      a process\n" TARGET_HELP,
	.main = stat_main,
};
