// SPDX-License-Identifier: GPL-2.0
/*
 * The CPU time that a cgroup is charged over some seconds, and what its process
 * and kpromoted really use. The cgroup has a cpu.max, and this runs outside it.
 */
#include "charge.h"
#include "cpu_time.h"

struct usage {
	uint64_t charged_ns, process_ns, kpromoted_ns;
};

static struct usage read_usage(int cgroup, pid_t pid)
{
	static const char * const promoter[] = { "kpromoted", NULL };
	struct usage usage;

	usage.charged_ns = cgroup_number(cgroup, "cpu.stat", "usage_usec ") * NSEC_PER_USEC;
	usage.process_ns = process_ns(pid);
	usage.kpromoted_ns = threads_ns(promoter);
	return usage;
}

/* By then the period's quota is spent, whoever else has wanted the CPU. */
static uint64_t late_in_next_period(int cgroup)
{
	uint64_t period_ns = cgroup_number(cgroup, "cpu.max", " ") * NSEC_PER_USEC;
	uint64_t periods = cgroup_number(cgroup, "cpu.stat", "nr_periods ");
	uint64_t deadline = now_ns() + 10 * NSEC_PER_SEC;

	while (cgroup_number(cgroup, "cpu.stat", "nr_periods ") == periods) {
		if (now_ns() > deadline)
			errx(1, "the cgroup is idle, or has no quota");
		sleep_until(now_ns() + NSEC_PER_MSEC);
	}
	return now_ns() + period_ns * 8 / 10;
}

int main(int argc, char **argv)
{
	struct usage before, after;
	uint64_t start, duration;
	int cgroup;
	pid_t pid;

	if (argc != 4)
		errx(2, "usage: cpu-usage CGROUP PID SECONDS");
	cgroup = open_to_read(argv[1]);
	pid = positive(argv[2]);
	duration = positive(argv[3]) * NSEC_PER_SEC;

	start = late_in_next_period(cgroup);
	sleep_until(start);
	before = read_usage(cgroup, pid);
	sleep_until(start + duration);
	after = read_usage(cgroup, pid);
	printf("charged_ns=%" PRIu64 " process_ns=%" PRIu64 " kpromoted_ns=%" PRIu64 "\n",
	       after.charged_ns - before.charged_ns, after.process_ns - before.process_ns,
	       after.kpromoted_ns - before.kpromoted_ns);
	return 0;
}
