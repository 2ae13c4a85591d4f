// SPDX-License-Identifier: GPL-2.0
#include <limits.h>

#include "lib/record.h"
#include "verb.h"

struct names {
	const char **items;
	size_t count;
};

static struct record given_options;

void usage_error(const struct verb *verb, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	complain("cbmm %s: %s", verb->name, vformat(fmt, args));
	va_end(args);
	complain("Usage: cbmm %s %s", verb->name, verb->arguments);
	exit(EXIT_USAGE);
}

/* Each prefix of each name, as an option of its own. Of equal names, getopt takes the first. */
static const struct option *with_abbreviations(const struct option *options, struct names *full_names)
{
	DECLARE_ARRAY(struct option, all) = {};

	for (; options->name; options++) {
		for (int length = strlen(options->name); length; length--) {
			struct option *prefix = append(&all);

			*prefix = *options;
			prefix->name = format("%.*s", length, options->name);
			*append(full_names) = options->name;
		}
	}
	append(&all);
	return all.items;
}

char **parse_arguments(const struct verb *verb, int argc, char **argv,
		       const struct option *options, int least, int most)
{
	static const struct option only_help[] = { HELP_OPTION, {} };
	const char *letters = verb->runs_command ? "+:h" : ":h";
	struct names names = {};
	int option, index;

	options = with_abbreviations(options ?: only_help, &names);
	opterr = 0;
	while ((option = getopt_long(argc, argv, letters, options, &index)) != -1) {
		if (option == 'h') {
			printf("Usage: cbmm %s %s\n\n%s\nSee cbmm-%s(1).\n", verb->name,
			       verb->arguments, verb->help, verb->name);
			exit(EXIT_SUCCESS);
		}
		if (option == ':')
			usage_error(verb, "%s needs a value", argv[optind - 1]);
		if (option && isgraph(optopt))
			usage_error(verb, "unknown option -%c", optopt);
		if (option)
			usage_error(verb, "unknown option %s", argv[optind - 1]);
		if (optarg && option_value(names.items[index]))
			usage_error(verb, "--%s is given twice", names.items[index]);
		*append(&given_options.fields) = (struct field) { names.items[index], optarg ?: "" };
	}

	if (argc - optind < least)
		usage_error(verb, "an argument is missing");
	if (argc - optind > most)
		usage_error(verb, "unexpected argument \"%s\"", argv[optind + most]);
	return argv + optind;
}

const char *option_value(const char *name)
{
	for_each(option, &given_options.fields)
		if (same(option->key, name))
			return option->value;
	return NULL;
}

int parse_positive(const struct verb *verb, const char *name, const char *text)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (*end || number < 1 || number > INT_MAX)
		usage_error(verb, "%s must be one whole number above 0, not \"%s\"", name, text);
	return number;
}
