// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>

#include "base.h"
#include "bundle.h"

char *own_path(void)
{
	return realpath("/proc/self/exe", NULL);
}

/* The command is PREFIX/bin/cbmm, or else build/ARCH/bin/cbmm. */
static char *find(const char *in_prefix, const char *in_checkout)
{
	char *self = own_path(), *bin;

	if (!self)
		return NULL;
	bin = dirname(self);
	return realpath(format("%s/../%s", bin, in_prefix), NULL) ?:
	       realpath(format("%s/../../../%s", bin, in_checkout), NULL);
}

char *presets_directory(void)
{
	return find("share/cbmm/profiles", "profiles");
}

char *profiler_script(void)
{
	return find("lib/cbmm/cbmm_profiler/__main__.py",
		    "tools/profiler/cbmm_profiler/__main__.py");
}
