/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Times the page faults of our descendants, on any kernel. perf's "page-faults"
 * event fires as a fault begins, and "minor-faults" or "major-faults" as it ends,
 * so waits for locks and for the CPU are included.
 */
#ifndef BENCH_PROBE_FAULTS_H
#define BENCH_PROBE_FAULTS_H

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "common.h"

#define RING_BYTES	(8 * MIB)
#define MOST_THREADS	(1 << 22)

/* Its size divides the ring's, so it never wraps. */
struct sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t id;
};

struct ring {
	struct perf_event_mmap_page *control;
	uint64_t begin_id;
};

static const uint64_t thresholds_us[] = {
	5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000, 50000, 100000
};

#define NR_THRESHOLDS	(sizeof(thresholds_us) / sizeof(*thresholds_us))

struct faults {
	struct ring *rings;
	struct pollfd *half_full;
	int nr_rings;
	uint64_t *began;		/* by thread */
	uint64_t count, total_ns, worst_ns, over[NR_THRESHOLDS];
};

static int open_event(int cpu, int event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = event,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 && errno != ENODEV)
		err(1, "perf_event_open");
	return fd;
}

static void watch_faults(struct faults *faults)
{
	int cpus = sysconf(_SC_NPROCESSORS_CONF);

	faults->rings = allocate(cpus, sizeof(*faults->rings));
	faults->half_full = allocate(cpus, sizeof(*faults->half_full));
	faults->began = (uint64_t *)map_anonymous(MOST_THREADS * sizeof(uint64_t));
	advise((char *)faults->began, MOST_THREADS * sizeof(uint64_t), MADV_NOHUGEPAGE);

	for (int cpu = 0; cpu < cpus; cpu++) {
		struct ring *ring = &faults->rings[faults->nr_rings];
		int fd = open_event(cpu, PERF_COUNT_SW_PAGE_FAULTS);

		if (fd < 0)		/* offline */
			continue;
		ring->control = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE,
				     MAP_SHARED, fd, 0);
		if (ring->control == MAP_FAILED || ioctl(fd, PERF_EVENT_IOC_ID, &ring->begin_id) ||
		    ioctl(open_event(cpu, PERF_COUNT_SW_PAGE_FAULTS_MIN),
			  PERF_EVENT_IOC_SET_OUTPUT, fd) ||
		    ioctl(open_event(cpu, PERF_COUNT_SW_PAGE_FAULTS_MAJ),
			  PERF_EVENT_IOC_SET_OUTPUT, fd))
			err(1, "perf's ring for CPU %d", cpu);
		faults->half_full[faults->nr_rings++] = (struct pollfd) { fd, POLLIN, 0 };
	}
}

static const struct sample *first_sample(const struct ring *ring)
{
	struct perf_event_mmap_page *control = ring->control;
	const struct sample *sample;

	if (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) == control->data_tail)
		return NULL;
	sample = (void *)control + control->data_offset + control->data_tail % RING_BYTES;
	if (sample->header.type != PERF_RECORD_SAMPLE)
		errx(1, "perf lost some faults");
	return sample;
}

static void count_sample(struct faults *faults, const struct sample *sample, bool begins)
{
	uint64_t *began = &faults->began[sample->tid];

	if (!begins && *began) {
		uint64_t took = sample->time - *began;

		faults->count++;
		faults->total_ns += took;
		if (took > faults->worst_ns)
			faults->worst_ns = took;
		for (size_t i = 0; i < NR_THRESHOLDS; i++)
			faults->over[i] += took >= thresholds_us[i] * NSEC_PER_USEC;
	}
	*began = begins ? sample->time : 0;
}

/* Oldest first, and only up to now: a fault may end on another CPU than it began on. */
static void read_faults(struct faults *faults)
{
	uint64_t until = now_ns();

	for (;;) {
		const struct sample *oldest = NULL;
		struct ring *from = NULL;

		for (int i = 0; i < faults->nr_rings; i++) {
			const struct sample *sample = first_sample(&faults->rings[i]);

			if (sample && sample->time < (oldest ? oldest->time : until)) {
				oldest = sample;
				from = &faults->rings[i];
			}
		}
		if (!oldest)
			return;
		count_sample(faults, oldest, oldest->id == from->begin_id);
		__atomic_fetch_add(&from->control->data_tail, sizeof(*oldest), __ATOMIC_RELEASE);
	}
}

static void print_faults(const struct faults *faults)
{
	printf("faults=%" PRIu64 " fault_ns=%" PRIu64 " worst_fault_ns=%" PRIu64 "\n",
	       faults->count, faults->total_ns, faults->worst_ns);
	for (size_t i = 0; i < NR_THRESHOLDS; i++)
		printf("faults_over_%" PRIu64 "us=%" PRIu64 "\n", thresholds_us[i], faults->over[i]);
}

#endif
