/* SPDX-License-Identifier: GPL-2.0 */
/* The times of our descendants' page faults, as a histogram. */
#ifndef BENCH_PROBE_FAULTS_H
#define BENCH_PROBE_FAULTS_H

#include <inttypes.h>

#include "common.h"
#include "fault_timer.h"

static const uint64_t thresholds_us[] = {
	5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000, 50000, 100000
};

#define NR_THRESHOLDS	(sizeof(thresholds_us) / sizeof(*thresholds_us))

struct faults {
	struct fault_timer timer;	/* first, for count_fault() */
	uint64_t count, total_ns, worst_ns, over[NR_THRESHOLDS];
};

static void count_fault(struct fault_timer *timer, uint64_t took)
{
	struct faults *faults = (struct faults *)timer;

	faults->count++;
	faults->total_ns += took;
	if (took > faults->worst_ns)
		faults->worst_ns = took;
	for (size_t i = 0; i < NR_THRESHOLDS; i++)
		faults->over[i] += took >= thresholds_us[i] * NSEC_PER_USEC;
}

static void watch_faults(struct faults *faults)
{
	faults->timer = (struct fault_timer) { .took = count_fault, .ring_bytes = 8 * MIB };
	if (!open_fault_timer(&faults->timer))
		err(1, "perf's events");
}

static void read_faults(struct faults *faults)
{
	read_fault_timer(&faults->timer);
	if (faults->timer.lost)
		errx(1, "perf lost some faults");
}

static void print_faults(const struct faults *faults)
{
	printf("faults=%" PRIu64 " fault_ns=%" PRIu64 " worst_fault_ns=%" PRIu64 "\n",
	       faults->count, faults->total_ns, faults->worst_ns);
	for (size_t i = 0; i < NR_THRESHOLDS; i++)
		printf("faults_over_%" PRIu64 "us=%" PRIu64 "\n", thresholds_us[i], faults->over[i]);
}

#endif
