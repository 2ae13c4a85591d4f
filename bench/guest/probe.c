// SPDX-License-Identifier: GPL-2.0
/*
 * Runs unmodified programs, and measures them in the same way on any kernel.
 * SIGTERM says that their load is over. The probe then lets the kernel settle,
 * takes a census of their memory, reports, and kills them.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <sys/wait.h>

#include "charge.h"
#include "cpu_time.h"
#include "hardware.h"
#include "probe_faults.h"
#include "probe_memory.h"
#include "start.h"

static void print_charge(int cgroup, const struct pool *pool, uint64_t pool_at_end)
{
	uint64_t pool_now = pool_bytes(pool);

	printf("charge_peak=%" PRIu64 " pool_peak=%" PRIu64 "\n",
	       without_files(cgroup, "memory.peak"),
	       pool_now > pool_at_end ? pool_now : pool_at_end);
	printf("charge_settled=%" PRIu64 " pool_settled=%" PRIu64 "\n",
	       without_files(cgroup, "memory.current"), pool_now);
}

/* The program's output goes to stderr, apart from the figures. */
static pid_t start(const char *command, int cgroup, const sigset_t *mask)
{
	pid_t pid = fork_into(cgroup);
	char *line;

	if (pid)
		return pid;
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && asprintf(&line, "exec %s", command) > 0)
		execl("/bin/sh", "sh", "-c", line, NULL);
	err(1, "%s", command);
}

static void on_signal(int number)
{
	if (number == SIGCHLD) {
		warnx("a program ended before its load did");
		_exit(1);
	}
}

int main(int argc, char **argv)
{
	uint64_t background, began, ended, pool_at_end;
	struct pool pool = open_pool();
	struct faults faults = {};
	struct census census = {};
	sigset_t term, unblocked;
	unsigned long settle_s;
	pid_t pids[argc];
	int cgroup;

	if (argc < 4)
		errx(2, "usage: probe SECONDS-TO-SETTLE CGROUP 'COMMAND'...");
	settle_s = positive(argv[1]);
	cgroup = open_to_read(argv[2]);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, &unblocked);
	signal(SIGTERM, on_signal);
	signal(SIGCHLD, on_signal);

	watch_faults(&faults);
	open_hardware_counters();
	background = memory_threads_ns();
	began = now_ns();
	for (int i = 3; i < argc; i++)
		pids[i] = start(argv[i], cgroup, &unblocked);
	while (ppoll(faults.timer.half_full, faults.timer.nr_rings, NULL, &unblocked) > 0)
		read_faults(&faults);
	ended = now_ns();
	pool_at_end = pool_bytes(&pool);
	print_hardware_counters();
	read_faults(&faults);

	sleep_until(ended + settle_s * NSEC_PER_SEC);
	background = memory_threads_ns() - background;
	print_charge(cgroup, &pool, pool_at_end);
	for (int i = 3; i < argc; i++)
		take_census(&census, pids[i]);

	print_faults(&faults);
	printf("run_ns=%" PRIu64 " background_ns=%" PRIu64 "\n", ended - began, background);
	printf("peak_kib=%zu huge_blocks=%zu dense_blocks=%zu dense_huge_blocks=%zu\n",
	       census.peak_kib, census.huge_blocks, census.dense_blocks, census.dense_huge_blocks);

	signal(SIGCHLD, SIG_DFL);
	for (int i = 3; i < argc; i++) {
		kill(pids[i], SIGKILL);
		waitpid(pids[i], NULL, 0);
	}
	return 0;
}
