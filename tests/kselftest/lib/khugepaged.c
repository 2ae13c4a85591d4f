// SPDX-License-Identifier: GPL-2.0
/* Makes khugepaged scan when a test says so, and at no other time. */
#include "library.h"

#define KHUGEPAGED	THP "khugepaged/"
#define HOUR_MS		3600000

static void wait_until_asleep(pid_t thread)
{
	if (!eventually(strstr(read_text(proc_path(thread, "stat")), ") S ")))
		die("khugepaged does not go to sleep");
}

void run_khugepaged(void)
{
	pid_t thread = find_kernel_thread("khugepaged");
	long scans;

	wait_until_asleep(thread);
	scans = read_number(KHUGEPAGED "full_scans");
	/* The write wakes it, and it then goes through all memory at least once. */
	set_number(KHUGEPAGED "scan_sleep_millisecs", HOUR_MS);
	wait_until_asleep(thread);
	if (!eventually(read_number(KHUGEPAGED "full_scans") > scans))
		die("khugepaged does not scan");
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
	run_khugepaged();
}

void let_collapse(const char *point)
{
	bool promote = !strcmp(point, "promote");

	if (!promote)
		set(CBMM "models/promote", "0");
	settle();
	if (!promote)
		run_khugepaged();
}
