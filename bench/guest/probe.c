// SPDX-License-Identifier: GPL-2.0
/*
 * Runs unmodified programs, and measures them in the same way on any kernel.
 * SIGTERM says that their load is over. The probe then lets the kernel settle,
 * takes a census of their memory, reports, and kills them.
 */
#define _GNU_SOURCE
#include <glob.h>
#include <signal.h>
#include <sys/wait.h>

#include "probe_faults.h"
#include "probe_memory.h"

static bool is_memory_thread(const char *name)
{
	static const char * const prefixes[] = {
		"khugepaged", "kcompactd", "kswapd", "kprezerod", "kpromoted"
	};

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* The CPU time of the kernel's memory threads since boot. */
static uint64_t background_ns(void)
{
	uint64_t total = 0;
	glob_t found;

	if (glob("/proc/[0-9]*/comm", 0, NULL, &found))
		errx(1, "/proc lists no process");
	for (char **path = found.gl_pathv; *path; path++) {
		FILE *comm = fopen(*path, "r");
		struct timespec used;
		clockid_t clock;
		char name[32];

		if (!comm)
			continue;
		if (fgets(name, sizeof(name), comm) && is_memory_thread(name)) {
			if (clock_getcpuclockid(atoi(*path + strlen("/proc/")), &clock) ||
			    clock_gettime(clock, &used))
				errx(1, "no CPU clock for %s", *path);
			total += used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
		}
		fclose(comm);
	}
	globfree(&found);
	return total;
}

/* The program's output goes to stderr, apart from the figures. */
static pid_t start(const char *command, const sigset_t *mask)
{
	pid_t pid = fork();
	char *line;

	if (pid < 0)
		err(1, "fork");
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
	uint64_t background, began, ended;
	struct faults faults = {};
	struct census census = {};
	sigset_t term, unblocked;
	unsigned long settle_s;
	pid_t pids[argc];

	if (argc < 3)
		errx(2, "usage: probe SECONDS-TO-SETTLE 'COMMAND'...");
	settle_s = positive(argv[1]);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, &unblocked);
	signal(SIGTERM, on_signal);
	signal(SIGCHLD, on_signal);

	watch_faults(&faults);
	background = background_ns();
	began = now_ns();
	for (int i = 2; i < argc; i++)
		pids[i] = start(argv[i], &unblocked);
	while (ppoll(faults.half_full, faults.nr_rings, NULL, &unblocked) > 0)
		read_faults(&faults);
	ended = now_ns();
	read_faults(&faults);

	sleep_until(ended + settle_s * NSEC_PER_SEC);
	background = background_ns() - background;
	for (int i = 2; i < argc; i++)
		take_census(&census, pids[i]);

	print_faults(&faults);
	printf("run_ns=%" PRIu64 " background_ns=%" PRIu64 "\n", ended - began, background);
	printf("peak_kib=%zu huge_blocks=%zu dense_blocks=%zu dense_huge_blocks=%zu\n",
	       census.peak_kib, census.huge_blocks, census.dense_blocks, census.dense_huge_blocks);

	signal(SIGCHLD, SIG_DFL);
	for (int i = 2; i < argc; i++) {
		kill(pids[i], SIGKILL);
		waitpid(pids[i], NULL, 0);
	}
	return 0;
}
