// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "stat/snapshot.h"
#include "verb.h"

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
			print_snapshot_json(&now);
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

static int stat_main(const struct verb *verb, int argc, char **argv)
{
	int json = false, prometheus = false, steps = false;
	const struct option options[] = {
		{ "json", no_argument, &json, true },
		{ "prometheus", no_argument, &prometheus, true },
		{ "steps", no_argument, &steps, true },
		HELP_OPTION,
		{}
	};
	char **arguments = parse_arguments(verb, argc, argv, options, 0, 2);
	const struct table *table = steps ? &steps_table : &decisions_table;
	struct snapshot snapshot;

	if (prometheus && (json || arguments[0]))
		usage_error(verb, "--prometheus prints once, and takes no INTERVAL or --json");
	if (steps && (json || !arguments[0]))
		usage_error(verb, "--steps needs an INTERVAL, and takes no --json");

	if (arguments[0]) {
		watch(parse_interval(verb, arguments[0]),
		      arguments[1] ? parse_positive(verb, "COUNT", arguments[1]) : 0,
		      json ? NULL : table);
		return EXIT_SUCCESS;
	}

	take_snapshot(&snapshot);
	if (prometheus)
		print_prometheus(&snapshot);
	else if (json)
		print_snapshot_json(&snapshot);
	else
		print_summary(&snapshot);
	return EXIT_SUCCESS;
}

const struct verb stat_verb = {
	.name = "stat",
	.arguments = "[--json | --prometheus | --steps] [INTERVAL [COUNT]]",
	.summary = "Watch the machine's decisions, pool and learned costs",
	.help = "Print the totals since boot; or, with INTERVAL, a line every so many seconds,\n"
		"COUNT times or until interrupted. Reasons and the errors of estimates need root.\n\n"
		"  --json        print the totals as one JSON object a line\n"
		"  --prometheus  print them once, for node_exporter's textfile collector\n"
		"  --steps       with INTERVAL, show steps, reservations and what was taken back\n",
	.main = stat_main,
};
