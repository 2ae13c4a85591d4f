/* SPDX-License-Identifier: GPL-2.0 */
/* A real CPU's counters, for the programs that we go on to start. Those it lacks are left out. */
#ifndef BENCH_HARDWARE_H
#define BENCH_HARDWARE_H

#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "common.h"

#define TLB_MISSES(operation) \
	(PERF_COUNT_HW_CACHE_DTLB | (operation) << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static struct hardware_counter {
	const char *name;
	uint32_t type;
	uint64_t config;
	int fd;
} hardware_counters[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, -1 },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1 },
	{ "tlb_load_misses", PERF_TYPE_HW_CACHE, TLB_MISSES(PERF_COUNT_HW_CACHE_OP_READ), -1 },
	{ "tlb_store_misses", PERF_TYPE_HW_CACHE, TLB_MISSES(PERF_COUNT_HW_CACHE_OP_WRITE), -1 },
	/* Every machine has this one, and it shows what the others covered. */
	{ "cpu_ns", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1 },
	{}
};

static inline void open_hardware_counters(void)
{
	for (struct hardware_counter *each = hardware_counters; each->name; each++) {
		struct perf_event_attr attr = {
			.type = each->type,
			.size = sizeof(attr),
			.config = each->config,
			.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
			.disabled = 1,
			.inherit = 1,
			.enable_on_exec = 1,
		};

		each->fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	}
}

/* One that had to share the hardware is scaled up to the whole time. */
static inline void print_hardware_counters(void)
{
	for (struct hardware_counter *each = hardware_counters; each->name; each++) {
		struct { uint64_t count, enabled, running; } got;

		if (each->fd >= 0 && read(each->fd, &got, sizeof(got)) == sizeof(got) && got.running)
			printf("counted_%s=%.0f\n", each->name,
			       (double)got.count * got.enabled / got.running);
	}
}

#endif
