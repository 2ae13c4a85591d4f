/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Times the page faults of our descendants, from their exec on, on any kernel. perf's
 * "page-faults" event fires as a fault begins, and "minor-faults" or "major-faults" as
 * it ends, so waits for locks and for the CPU are included.
 *
 * The benchmarks include this too, so it needs only the C library.
 */
#ifndef CBMM_FAULT_TIMER_H
#define CBMM_FAULT_TIMER_H

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FAULT_TIMER_THREADS	(1UL << 22)

/* Its size divides the ring's, so it never wraps. */
struct fault_sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t id;
};

struct fault_ring {
	struct perf_event_mmap_page *control;
	uint64_t begin_id;
	int end_fds[2];
};

/* Zero it, then set the first three. */
struct fault_timer {
	void (*took)(struct fault_timer *timer, uint64_t ns);
	size_t ring_bytes;		/* for each CPU; a power of two */
	bool user_only;			/* which needs less privilege */

	struct fault_ring *rings;
	struct pollfd *half_full;
	int nr_rings;
	uint64_t *began;		/* by thread */
	bool lost;			/* a ring overflowed, and no more is read */
};

static inline int open_fault_event(const struct fault_timer *timer, int cpu, int event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = event,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = timer->user_only,
		.enable_on_exec = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	return syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static inline bool open_fault_ring(struct fault_timer *timer, int cpu)
{
	struct fault_ring *ring = &timer->rings[timer->nr_rings];
	int fd = open_fault_event(timer, cpu, PERF_COUNT_SW_PAGE_FAULTS);

	if (fd < 0)
		return errno == ENODEV;		/* offline */
	timer->half_full[timer->nr_rings++] = (struct pollfd) { fd, POLLIN, 0 };
	ring->end_fds[0] = open_fault_event(timer, cpu, PERF_COUNT_SW_PAGE_FAULTS_MIN);
	ring->end_fds[1] = open_fault_event(timer, cpu, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	ring->control = mmap(NULL, getpagesize() + timer->ring_bytes, PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);
	return ring->control != MAP_FAILED && !ioctl(fd, PERF_EVENT_IOC_ID, &ring->begin_id) &&
	       !ioctl(ring->end_fds[0], PERF_EVENT_IOC_SET_OUTPUT, fd) &&
	       !ioctl(ring->end_fds[1], PERF_EVENT_IOC_SET_OUTPUT, fd);
}

/* False, with errno, if faults cannot be timed. It is to be closed either way. */
static inline bool open_fault_timer(struct fault_timer *timer)
{
	size_t table_bytes = FAULT_TIMER_THREADS * sizeof(*timer->began);
	int cpus = sysconf(_SC_NPROCESSORS_CONF);

	timer->rings = calloc(cpus, sizeof(*timer->rings));
	timer->half_full = calloc(cpus, sizeof(*timer->half_full));
	timer->began = mmap(NULL, table_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	if (!timer->rings || !timer->half_full || timer->began == MAP_FAILED)
		return false;
	madvise(timer->began, table_bytes, MADV_NOHUGEPAGE);
	for (int cpu = 0; cpu < cpus; cpu++)
		if (!open_fault_ring(timer, cpu))
			return false;
	return true;
}

static inline void close_fault_timer(struct fault_timer *timer)
{
	for (int i = 0; i < timer->nr_rings; i++) {
		munmap(timer->rings[i].control, getpagesize() + timer->ring_bytes);
		close(timer->rings[i].end_fds[0]);
		close(timer->rings[i].end_fds[1]);
		close(timer->half_full[i].fd);
	}
	munmap(timer->began, FAULT_TIMER_THREADS * sizeof(*timer->began));
	free(timer->rings);
	free(timer->half_full);
}

static inline const struct fault_sample *first_fault_sample(struct fault_timer *timer,
							    const struct fault_ring *ring)
{
	struct perf_event_mmap_page *control = ring->control;
	const struct fault_sample *sample;

	if (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) == control->data_tail)
		return NULL;
	sample = (void *)control + control->data_offset + control->data_tail % timer->ring_bytes;
	timer->lost |= sample->header.type != PERF_RECORD_SAMPLE;
	return timer->lost ? NULL : sample;
}

/* Oldest first, and only up to now: a fault may end on another CPU than it began on. */
static inline void read_fault_timer(struct fault_timer *timer)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	for (uint64_t until = now.tv_sec * 1000000000ULL + now.tv_nsec;;) {
		const struct fault_sample *oldest = NULL;
		struct fault_ring *from = NULL;
		uint64_t *began;

		for (int i = 0; i < timer->nr_rings; i++) {
			const struct fault_sample *sample = first_fault_sample(timer, &timer->rings[i]);

			if (sample && sample->time < (oldest ? oldest->time : until)) {
				oldest = sample;
				from = &timer->rings[i];
			}
		}
		if (!oldest)
			return;
		began = &timer->began[oldest->tid];
		if (oldest->id != from->begin_id && *began)
			timer->took(timer, oldest->time - *began);
		*began = oldest->id == from->begin_id ? oldest->time : 0;
		__atomic_fetch_add(&from->control->data_tail, sizeof(*oldest), __ATOMIC_RELEASE);
	}
}

#endif
