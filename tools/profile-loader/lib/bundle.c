// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <sys/auxv.h>

#include "base.h"
#include "bundle.h"

char *own_path(void)
{
	/* /proc does not show us if it is another PID namespace's. */
	return realpath("/proc/self/exe", NULL) ?: realpath((char *)getauxval(AT_EXECFN), NULL);
}

/* The command is PREFIX/bin/cbmm. */
static char *find(const char *in_prefix)
{
	char *self = own_path();

	return self ? realpath(format("%s/../%s", dirname(self), in_prefix), NULL) : NULL;
}

char *presets_directory(void)
{
	return find("share/cbmm/profiles");
}

char *profiler_script(void)
{
	return find("lib/cbmm/cbmm_profiler/__main__.py");
}
