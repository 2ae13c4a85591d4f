// SPDX-License-Identifier: GPL-2.0
/* Makes khugepaged scan when a test says so, and at no other time. */
#include "library.h"

#define KHUGEPAGED	THP "khugepaged/"
#define HOUR_MS		3600000

static void wait_for_scans(long scans)
{
	if (!eventually(read_number(KHUGEPAGED "full_scans") >= scans))
		die("khugepaged does not scan");
}

static void scan_and_sleep(void)
{
	long scans = read_number(KHUGEPAGED "full_scans");

	/* The write wakes it for one last scan. */
	set_number(KHUGEPAGED "scan_sleep_millisecs", HOUR_MS);
	wait_for_scans(scans + 1);
}

void park_khugepaged(void)
{
	/* With no process to scan, it would wake as soon as there was one. */
	if (!fork_until_held()) {
		sparse_blocks(1);
		hold();
		_exit(0);
	}
	set_number(KHUGEPAGED "pages_to_scan", 1 << 30);
	scan_and_sleep();
}

void run_khugepaged(void)
{
	long scans = read_number(KHUGEPAGED "full_scans");

	set_number(KHUGEPAGED "scan_sleep_millisecs", 10);
	wait_for_scans(scans + 2);
	scan_and_sleep();
}
