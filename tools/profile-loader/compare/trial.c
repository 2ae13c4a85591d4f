// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "fault_timer.h"
#include "lib/files.h"
#include "lib/holder.h"
#include "lib/pids.h"
#include "lib/standing.h"
#include "trial.h"

/* A look walks the page tables, so they grow rare as the run grows long. */
#define FIRST_LOOK_MS	10
#define LOOKS_AT_MOST_MS 500

struct memory {
	double anonymous, huge, reserved;
};

struct stall_counter {
	struct fault_timer timer;
	u64 stalls;
};

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* With no huge row it governs nothing, and it keeps any other profile away. */
static void load_neutral_profile(void)
{
	static const char text[] = "bloat,any,,,10%";
	struct profile neutral = { .name = "stock" }, inherited;
	struct profile_reader reader = { .profile = &neutral };

	read_loaded_profile(PROCESS(getpid()), &inherited);
	if (inherited.rows.count && profile_read(&reader, text, strlen(text)))
		load_profile(PROCESS(getpid()), &neutral);
}

static pid_t start(const struct profile *profile, char **command)
{
	pid_t pid = fork();
	int nothing;

	if (pid < 0)
		die("fork: %m");
	if (pid)
		return pid;

	if (profile)
		load_profile(PROCESS(getpid()), profile);
	else
		load_neutral_profile();
	/* Only the first run could read our input, and the table is our only output. */
	nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0)
		die("/dev/null: %m");
	execvp(*command, command);
	die("cannot run %s: %m", *command);
}

static int watch_exit(pid_t pid)
{
	int fd = syscall(SYS_pidfd_open, pid, 0);

	if (fd < 0)
		die("pidfd_open: %m");
	return fd;
}

static struct rusage finish(pid_t pid, const struct profile *profile, char **command)
{
	struct rusage usage;
	int status;

	if (wait4(pid, &status, 0, &usage) != pid)
		die("wait: %m");
	if (status)
		die("%s %s %d %s, so nothing was compared", *command,
		    WIFEXITED(status) ? "exited with" : "was killed by signal",
		    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
		    profile ? format("under %s", profile->name) : "as on stock");
	return usage;
}

static double number_after(const char *text, const char *key)
{
	const char *found = text ? strstr(text, key) : NULL;

	return found ? strtod(found + strlen(key), NULL) : 0;
}

/* Of the process with this number in /proc, and its descendants. Shared pages count once. */
static void add_memory(struct memory *memory, pid_t pid)
{
	char *totals = read_text("/proc/%d/smaps_rollup", pid);
	double own = number_after(totals, "\nPss_Anon:"), all = number_after(totals, "\nAnonymous:");
	char *gain = read_text("/proc/%d/mm_gain", pid);
	glob_t threads;

	memory->anonymous += 1024 * own;
	memory->huge += all ? 1024 * own * number_after(totals, "\nAnonHugePages:") / all : 0;
	memory->reserved += number_after(gain, " reserved=");
	free(totals);
	free(gain);

	if (glob(format("/proc/%d/task/*/children", pid), 0, NULL, &threads))
		return;
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		char *text = read_text("%s", threads.gl_pathv[i]), *rest = text;

		for (pid_t child; rest && (child = strtol(rest, &rest, 10));)
			add_memory(memory, child);
		free(text);
	}
	globfree(&threads);
}

void time_trial(const struct profile *profile, char **command, double figures[NR_FIGURES])
{
	double began = seconds_now(), anonymous = 0, huge = 0, peak = 0;
	pid_t pid = start(profile, command), in_proc = proc_pid(pid);
	struct pollfd end = { watch_exit(pid), POLLIN, 0 };
	struct rusage usage;

	for (int ms = FIRST_LOOK_MS; !poll(&end, 1, ms); ms = MIN(ms + ms / 4, LOOKS_AT_MOST_MS)) {
		struct memory now = {};

		add_memory(&now, in_proc);
		anonymous += ms * now.anonymous;
		huge += ms * now.huge;
		peak = MAX(peak, now.anonymous + now.reserved);
	}
	figures[SECONDS] = seconds_now() - began;
	close(end.fd);
	usage = finish(pid, profile, command);
	figures[FAULTS] = usage.ru_minflt + usage.ru_majflt;
	figures[MEMORY] = anonymous ? peak : NAN;
	figures[COVERAGE] = anonymous ? huge / anonymous : NAN;
}

static void count_stall(struct fault_timer *timer, uint64_t ns)
{
	container_of(timer, struct stall_counter, timer)->stalls += ns >= STALL_US * 1000;
}

static bool open_counter(struct stall_counter *counter)
{
	*counter = (struct stall_counter) {
		.timer = {
			.took = count_stall,
			/* Anybody may lock the smaller. */
			.ring_bytes = geteuid() ? SZ_512K : SZ_4M,
			.user_only = geteuid(),
		},
	};
	return open_fault_timer(&counter->timer);
}

bool can_count_stalls(void)
{
	struct stall_counter counter;
	bool opened = open_counter(&counter);
	int err = errno;

	close_fault_timer(&counter.timer);
	errno = err;
	return opened;
}

double count_stalls(const struct profile *profile, char **command)
{
	struct stall_counter counter;
	struct fault_timer *timer = &counter.timer;
	struct pollfd end;
	pid_t pid;

	if (!open_counter(&counter))
		die("cannot time faults: %m");
	pid = start(profile, command);
	end = (struct pollfd) { watch_exit(pid), POLLIN, 0 };
	while (!poll(&end, 1, 0)) {
		poll(timer->half_full, timer->nr_rings, FIRST_LOOK_MS);
		read_fault_timer(timer);
	}
	close(end.fd);
	finish(pid, profile, command);
	read_fault_timer(timer);
	close_fault_timer(timer);
	return timer->lost ? NAN : counter.stalls;
}
