// SPDX-License-Identifier: GPL-2.0
/* cbmm stat --steps INTERVAL: how memory grows under density rows, a line for each interval. */
#include "lib/machine.h"
#include "snapshot.h"

static void print_header(void)
{
	puts("---------step--------- ---reserve--- -------guesses-------- --------promotion-------\n"
	     "   yes     no      KiB    yes     no   kept  wrong back-KiB   done in-place   own-us");
}

static u64 kib(u64 pages)
{
	return (pages << page_shift()) / 1024;
}

static void print_line(const struct snapshot *now, const struct snapshot *before)
{
	printf("%6llu %6llu %8llu ", counted(now, before, "step_grant"),
	       counted(now, before, "step_decline"), kib(counted(now, before, "step_pages")));
	printf("%6llu %6llu ", counted(now, before, "reserve_grant"),
	       counted(now, before, "reserve_decline"));
	printf("%6llu %6llu %8llu ", counted(now, before, "take_back_decline"),
	       counted(now, before, "take_back_grant"), kib(counted(now, before, "taken_back")));
	printf("%6llu %8llu %8llu\n", counted(now, before, "promoted"),
	       counted(now, before, "promoted_in_place"), counted(now, before, "promote_own_us"));
}

const struct table steps_table = { print_header, print_line };
