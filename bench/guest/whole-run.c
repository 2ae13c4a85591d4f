// SPDX-License-Identifier: GPL-2.0
/* Measures a program from its start to its exit: time, page walks, and memory. */
#define _GNU_SOURCE
#include <poll.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "charge.h"
#include "cpu_time.h"
#include "hardware.h"
#include "start.h"
#include "tlb.h"

/* Each look takes the CPU from a request, so they are few. */
#define LOOK_EVERY_MS	250

struct usage {
	uint64_t looks, total, largest_pool, anonymous, huge;
};

static void look(struct usage *usage, int cgroup, const struct pool *pool)
{
	uint64_t pooled = pool_bytes(pool);

	usage->looks++;
	usage->total += without_files(cgroup, "memory.current") + pooled;
	usage->largest_pool = MAX(usage->largest_pool, pooled);
	usage->anonymous += cgroup_number(cgroup, "memory.stat", "anon ");
	usage->huge += cgroup_number(cgroup, "memory.stat", "\nanon_thp ");
}

int main(int argc, char **argv)
{
	struct pollfd exit_of_child = { .events = POLLIN };
	struct pool pool = open_pool();
	struct usage usage = {}, latest = {};
	struct tlb_counts before;
	int cgroup, status;
	uint64_t began, background;
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: whole-run CGROUP COMMAND...");
	cgroup = open_to_read(argv[1]);
	open_hardware_counters();
	background = memory_threads_ns();
	read_tlb_totals(&before);
	began = now_ns();
	pid = fork_into(cgroup);
	if (!pid) {
		execvp(argv[2], argv + 2);
		err(1, "%s", argv[2]);
	}
	exit_of_child.fd = syscall(SYS_pidfd_open, pid, 0);
	if (exit_of_child.fd < 0)
		err(1, "pidfd_open");
	/* The last look does not count, since it may have seen the program exiting. */
	while (!poll(&exit_of_child, 1, LOOK_EVERY_MS)) {
		usage = latest;
		look(&latest, cgroup, &pool);
	}
	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s failed", argv[2]);
	printf("run_ns=%" PRIu64 "\n", now_ns() - began);
	print_tlb_since(&before);
	print_hardware_counters();
	printf("background_ns=%" PRIu64 "\n", memory_threads_ns() - background);

	if (!usage.anonymous)
		errx(1, "%s ended before its memory could be looked at", argv[2]);
	printf("memory_mean=%" PRIu64 " memory_peak=%" PRIu64 " huge_percent=%.1f\n",
	       usage.total / usage.looks, without_files(cgroup, "memory.peak") + usage.largest_pool,
	       100.0 * usage.huge / usage.anonymous);
	return 0;
}
