// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <math.h>

#include "compare/trial.h"
#include "explain/misses.h"
#include "explain/settings.h"
#include "lib/machine.h"
#include "lib/profile_file.h"
#include "lib/text.h"
#include "verb.h"

#define DEFAULT_RUNS	5
#define MOST_RUNS	1000

struct contender {
	const char *name;
	const struct profile *profile;	/* NULL for stock */
	DECLARE_ARRAY(double, results)[NR_FIGURES];
};

struct contenders {
	struct contender *items;
	size_t count;
};

static const struct column {
	const char *title;
	double scale;
	int decimals;
} columns[NR_FIGURES] = {
	[SECONDS]	= { "Time, s", 1, 3 },
	[FAULTS]	= { "Faults", 1, 0 },
	[STALLS]	= { "Stalls", 1, 0 },
	[MEMORY]	= { "Peak memory, MiB", 1.0 / SZ_1M, 1 },
	[COVERAGE]	= { "Huge, mean %", 100, 0 },
};

static void run_once(struct contender *contender, char **command, bool stalls)
{
	double figures[NR_FIGURES];

	time_trial(contender->profile, command, figures);
	figures[STALLS] = stalls ? count_stalls(contender->profile, command) : NAN;
	for (enum figure figure = 0; figure < NR_FIGURES; figure++)
		if (!isnan(figures[figure]))
			*append(&contender->results[figure]) = figures[figure] * columns[figure].scale;
}

/* Every other round goes backwards, so that a drift of the machine favours none. */
static void run_rounds(const struct contenders *contenders, char **command, int runs)
{
	bool stalls = can_count_stalls();
	double unused[NR_FIGURES];

	if (!stalls)
		warn("stalls are not counted: perf's events: %m");
	/* The first run would pay for reading the files. */
	time_trial(NULL, command, unused);
	for (int round = 0; round < runs; round++)
		for (size_t i = 0; i < contenders->count; i++)
			run_once(&contenders->items[round % 2 ? contenders->count - 1 - i : i], command,
				 stalls);
}

static char *cell_text(struct contender *contender, enum figure figure)
{
	double *values = contender->results[figure].items, middle;
	size_t count = contender->results[figure].count;
	int decimals = columns[figure].decimals;

	if (!count)
		return "-";
	middle = median(values, count);
	return format("%.*f (%.*f-%.*f)", decimals, middle, decimals, values[0], decimals,
		      values[count - 1]);
}

static void print_table(const struct contenders *contenders)
{
	int widths[NR_FIGURES], name_width = 0;

	for (enum figure figure = 0; figure < NR_FIGURES; figure++) {
		widths[figure] = strlen(columns[figure].title);
		for_each(contender, contenders)
			widths[figure] = MAX(widths[figure], (int)strlen(cell_text(contender, figure)));
	}
	for_each(contender, contenders)
		name_width = MAX(name_width, (int)strlen(contender->name));

	printf("%*s", name_width, "");
	for (enum figure figure = 0; figure < NR_FIGURES; figure++)
		printf("  %*s", widths[figure], columns[figure].title);
	for_each(contender, contenders) {
		printf("\n%-*s", name_width, contender->name);
		for (enum figure figure = 0; figure < NR_FIGURES; figure++)
			printf("  %*s", widths[figure], cell_text(contender, figure));
	}
	putchar('\n');
}

/* The results are sorted by now. */
static void print_verdict(const struct contender *contender, const struct contender *stock, int runs)
{
	double *ours = contender->results[SECONDS].items, *theirs = stock->results[SECONDS].items;
	double change = 100 * (median(ours, runs) / median(theirs, runs) - 1);

	printf("%s took %.1f%% %s time than stock%s.\n", contender->name, change < 0 ? -change : change,
	       change < 0 ? "less" : "more",
	       runs == 1 ? ", in one run, which may be chance" :
	       ours[0] <= theirs[runs - 1] && theirs[0] <= ours[runs - 1] ?
	       ", but their runs overlap" : "");
}

static int compare(const struct verb *verb, int argc, char **argv)
{
	const struct option options[] = { VALUE_OPTION("runs"), HELP_OPTION, {} };
	struct contenders contenders = {};
	int own = 1, runs = DEFAULT_RUNS;
	char **names, **command;

	while (own < argc && !same(argv[own], "--"))
		own++;
	command = own + 1 < argc ? argv + own + 1 : NULL;
	argv[own] = NULL;
	names = parse_arguments(verb, own, argv, options, 1, INT_MAX);
	if (!command)
		usage_error(verb, "the command is missing; it follows --");
	if (option_value("runs"))
		runs = parse_positive(verb, "--runs", option_value("runs"));
	if (runs > MOST_RUNS)
		usage_error(verb, "--runs must be at most %d", MOST_RUNS);

	append(&contenders)->name = "stock";
	for (; *names; names++) {
		const struct profile *profile = read_profile_file(*names);

		if (!profile->rows.count)
			die("%s has no rows", profile->name);
		*append(&contenders) = (struct contender) { .name = printable(*names), .profile = profile };
	}
	if (!kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	for (size_t i = 1; i < contenders.count; i++) {
		warn_of_settings(contenders.items[i].profile);
		warn_of_command(contenders.items[i].profile, *command);
	}

	run_rounds(&contenders, command, runs);
	print_table(&contenders);
	printf("\nThe median of %d run%s, and (the range). A stall is a fault of %d us or more.\n"
	       "Stock has huge pages set to %s.\n", runs, plural(runs), STALL_US,
	       thp_setting(pmd_order()).value ?: "never");
	for (size_t i = 1; i < contenders.count; i++)
		print_verdict(&contenders.items[i], contenders.items, runs);
	return EXIT_SUCCESS;
}

const struct verb compare_verb = {
	.name = "compare",
	.arguments = "[--runs N] PROFILE... -- COMMAND [ARGUMENT]...",
	.summary = "Measure a command under profiles, and as on stock",
	.help = "Run COMMAND under each PROFILE and as on stock, in alternating order, and print\n"
		"its time, faults, stalls, memory and share of huge pages. It is run many times,\n"
		"with no input and its output dropped, and must end by itself.\n\n"
		"  --runs N  measure each N times; default 5\n",
	.main = compare,
};
