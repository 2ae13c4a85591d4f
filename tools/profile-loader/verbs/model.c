// SPDX-License-Identifier: GPL-2.0
/* The verb that needs libbpf, and so is a program of its own: tools/bpf-models/loader. */
#include <libgen.h>
#include <unistd.h>

#include "lib/bundle.h"
#include "model.h"

#define LOADER "cbmm-model"

static int exec_loader(const struct verb *verb, int argc, char **argv)
{
	char *self = own_path();

	/* --help works without the loader. */
	parse_arguments(verb, argc, argv, NULL, 1, 3);
	if (self)
		execv(format("%s/" LOADER, dirname(self)), argv);
	execvp(LOADER, argv);
	die("model needs " LOADER ", beside this command or on the PATH; make models builds it, and make install-models installs it");
}

const struct verb model_verb = { MODEL_VERB, .main = exec_loader };
