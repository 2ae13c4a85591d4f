// SPDX-License-Identifier: GPL-2.0
#include "explain/report.h"
#include "verb.h"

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

static int why(const struct verb *verb, int argc, char **argv)
{
	int json = false;
	const struct option options[] = { { "json", no_argument, &json, true }, HELP_OPTION, {} };
	char **arguments = parse_arguments(verb, argc, argv, options, 1, 2);
	u64 address = arguments[1] ? parse_address(verb, arguments[1]) : 0;
	struct subject subject;
	struct report report;

	read_subject(parse_pid(verb, arguments[0]), &subject);
	if (arguments[1])
		report_on_address(&report, &subject, address);
	else
		report_on_process(&report, &subject);

	if (json)
		print_report_json(&report);
	else
		print_report(&report);
	return EXIT_SUCCESS;
}

const struct verb why_verb = {
	.name = "why",
	.arguments = "[--json] PID [ADDRESS]",
	.summary = "Explain what was decided for a process, and why",
	.help = "Say, row by row, what was decided for a process, what overrules its profile,\n"
		"and what would change that. With a hex ADDRESS, keep to the rows that decide\n"
		"there. The process's owner needs no privilege.\n\n"
		"  --json  print one JSON object\n",
	.main = why,
};
