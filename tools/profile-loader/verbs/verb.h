/* SPDX-License-Identifier: GPL-2.0 */
/* What the dispatcher and the verbs share. */
#ifndef CBMM_VERB_H
#define CBMM_VERB_H

#include <getopt.h>
#include <sys/types.h>

#include "lib/base.h"

#define EXIT_USAGE	2
#define HELP_OPTION	{ "help", no_argument, NULL, 'h' }
#define VALUE_OPTION(name)	{ name, required_argument, NULL, 0 }

struct verb {
	const char *name;
	const char *arguments;
	const char *summary;
	const char *help;
	bool runs_command;	/* options end at the first argument that is not one */
	int (*main)(const struct verb *verb, int argc, char **argv);
};

extern const struct verb run_verb, load_verb, show_verb, clear_verb, check_verb, hook_verb;
extern const struct verb list_verb, why_verb, stat_verb, compare_verb, doctor_verb, model_verb;
extern const struct verb record_verb, reduce_verb, import_verb, plot_verb, measure_verb;

/*
 * Set the flags of @options, which is NULL or holds HELP_OPTION, and return the
 * other arguments, of which there must be from @least to @most. An abbreviation
 * means the first option that it fits, so a new one goes after those that begin alike.
 */
char **parse_arguments(const struct verb *verb, int argc, char **argv,
		       const struct option *options, int least, int most);
/* What followed the option @name there: "" if it takes nothing, and NULL if it was not given. */
const char *option_value(const char *name);
__printf(2, 3) __noreturn void usage_error(const struct verb *verb, const char *fmt, ...);
/* A decimal number from 1 to INT_MAX. */
int parse_positive(const struct verb *verb, const char *name, const char *text);

static inline pid_t parse_pid(const struct verb *verb, const char *text)
{
	return parse_positive(verb, "PID", text);
}

#endif
