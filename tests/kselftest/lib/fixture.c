// SPDX-License-Identifier: GPL-2.0
/* The state in which each test starts, and the cleaning up after it. */
#include <ftw.h>
#include <sys/stat.h>

#include "library.h"

static int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	return remove(path);
}

/*
 * CBMM is on, THP is "always" for blocks only, and khugepaged is parked, so that
 * any collapse is CBMM's. The test is in the cgroup "main", and SCRATCH is empty.
 * CBMM_MGLRU=y or n in the environment chooses the kind of reclaim.
 */
void begin_test(void)
{
	/* A test that timed out had no teardown. */
	end_test();

	if (mkdir(SCRATCH, 0755))
		die("mkdir " SCRATCH ": %m");
	join_cgroup("main");
	set(CBMM "mode", "on");
	set(THP "enabled", "always");
	set(THP "defrag", "madvise");
	set(THP "use_zero_page", "1");
	if (getenv("CBMM_MGLRU"))
		set(MGLRU "enabled", getenv("CBMM_MGLRU"));
	park_khugepaged();
}

void end_test(void)
{
	remove_cgroups();
	end_swap();
	remove_trace();
	restore_settings();
	nftw(SCRATCH, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
