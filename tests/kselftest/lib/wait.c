// SPDX-License-Identifier: GPL-2.0
/* Waiting for the kernel's background threads. */
#include <time.h>

#include "library.h"

#define FIRST_PAUSE_US		1000
#define LONGEST_PAUSE_US	200000
/* Promotion is put off for one second at most. */
#define SETTLE_SECONDS		3

bool keep_waiting(struct wait *wait)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (!wait->pause) {
		wait->deadline = now.tv_sec + DEADLINE_SECONDS;
		wait->pause = FIRST_PAUSE_US;
	}
	usleep(wait->pause);
	if (wait->pause < LONGEST_PAUSE_US)
		wait->pause *= 2;
	return now.tv_sec < wait->deadline;
}

void settle(void)
{
	sleep(SETTLE_SECONDS);
}
