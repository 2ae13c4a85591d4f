// SPDX-License-Identifier: GPL-2.0
/* The verbs that are written in Python. */
#include <unistd.h>

#include "lib/bundle.h"
#include "verb.h"

static int exec_profiler(const struct verb *verb, int argc, char **argv)
{
	char **command = allocated(calloc(argc + 3, sizeof(*command)));

	/* By path, since a changed PYTHONPATH would reach the programs that it records. */
	command[0] = "python3";
	command[1] = profiler_script();
	memcpy(&command[2], argv, argc * sizeof(*argv));
	if (!command[1])
		die("%s needs the profiler, which is not in ../lib/cbmm from this command; install it with make install",
		    verb->name);

	if (!setenv("CBMM", own_path(), 1))
		execvp(command[0], command);
	die("%s needs python3: %m", verb->name);
}

const struct verb record_verb = {
	.name = "record",
	.summary = "Make a profile from a run of a program",
	.main = exec_profiler,
};

const struct verb reduce_verb = {
	.name = "reduce",
	.summary = "Make a profile from a sweep's measurements",
	.main = exec_profiler,
};

const struct verb import_verb = {
	.name = "import",
	.summary = "Make a profile from another system's format",
	.main = exec_profiler,
};

const struct verb plot_verb = {
	.name = "plot",
	.summary = "Draw a profile's benefits as an SVG",
	.main = exec_profiler,
};
