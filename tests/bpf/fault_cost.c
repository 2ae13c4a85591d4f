// SPDX-License-Identifier: GPL-2.0
/*
 * Prints the median time of the first write to an empty block. With an argument,
 * that is the profile; if it declines, the fault is one decision and a base page.
 */
#include <time.h>

#include "library.h"

#define SAMPLES 2001

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return *(const long *)a - *(const long *)b;
}

int main(int argc, char **argv)
{
	static long samples[SAMPLES];
	/* The neighbours stay, so that only the block's own page table comes and goes. */
	char *block = reserve_blocks(3) + BLOCK;

	if (argc > 1)
		load_into(0, argv[1]);
	for (int i = 0; i < SAMPLES; i++) {
		long began;

		overlay(block, BLOCK);
		began = now();
		*(volatile char *)block = 1;
		samples[i] = now() - began;
	}
	if (resident_bytes(block, BLOCK) != PAGE)
		die("the fault did not map one base page");
	if (argc > 1 && decisions(0, "fault", "cost") < SAMPLES)
		die("not every fault was a decision");

	qsort(samples, SAMPLES, sizeof(*samples), compare);
	printf("%ld\n", samples[SAMPLES / 2]);
	return 0;
}
