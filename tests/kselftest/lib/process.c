// SPDX-License-Identifier: GPL-2.0
/* The other processes of a test, and facts about processes. */
#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "library.h"

#define STAT_START_DATA	45
#define STAT_START_BRK	47

static pid_t must_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		die("fork: %m");
	return pid;
}

static int wait_status(pid_t pid, int options)
{
	int status;

	if (waitpid(pid, &status, options) != pid)
		die("waitpid: %m");
	return status;
}

static void wait_until_held(pid_t pid)
{
	int status = wait_status(pid, WUNTRACED);

	if (!WIFSTOPPED(status))
		die("a child ended early, with wait status %#x", status);
}

pid_t fork_until_held(void)
{
	pid_t pid = must_fork();

	if (pid)
		wait_until_held(pid);
	return pid;
}

void hold(void)
{
	raise(SIGSTOP);
}

void step(pid_t pid)
{
	kill(pid, SIGCONT);
	wait_until_held(pid);
}

int finish(pid_t pid)
{
	if (pid <= 0)
		die("no child to wait for: %m");
	kill(pid, SIGCONT);
	return wait_status(pid, 0);
}

pid_t fork_filled(const char *cgroup, char *start, size_t length)
{
	pid_t pid = fork_until_held();

	if (pid)
		return pid;
	join_cgroup(cgroup);
	if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		die("disable huge pages: %m");
	touch(start, length, PAGE);
	if (prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0))
		die("enable huge pages: %m");
	hold();
	_exit(!intact(start, length, PAGE));
}

void become_user(uid_t uid)
{
	/* Dumpable again, like a program that the user had started */
	if (setgroups(0, NULL) || setresgid(uid, uid, uid) || setresuid(uid, uid, uid) ||
	    prctl(PR_SET_DUMPABLE, 1))
		die("become user %d: %m", uid);
}

void pin_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		die("move to CPU %d: %m", cpu);
}

unsigned long stat_field(pid_t pid, int number)
{
	/* The second field, the name, may hold anything. */
	const char *at = strrchr(read_text(proc_path(pid, "stat")), ')');

	for (int i = 2; at && i < number; i++)
		at = strchr(at + 1, ' ');
	if (!at)
		die("stat has no field %d", number);
	return strtoul(at, NULL, 10);
}

char *data_origin(void)
{
	return (char *)(stat_field(0, STAT_START_DATA) & ~(PAGE - 1));
}

char *heap_origin(void)
{
	return (char *)stat_field(0, STAT_START_BRK);
}

long page_faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

long clock_ns(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time))
		die("clock_gettime: %m");
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

long cpu_ns(pid_t pid)
{
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock))
		die("process %d has no clock", pid);
	return clock_ns(clock);
}

void keep_busy(long ns)
{
	long end = clock_ns(CLOCK_MONOTONIC) + ns;

	while (clock_ns(CLOCK_MONOTONIC) < end) {
		for (int i = 0; i < 25000; i++)
			asm volatile("");
	}
}

/* The process may be gone by now. A whole name ends with a newline. */
static bool name_begins(pid_t pid, const char *prefix)
{
	char path[32], comm[64] = "";
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return false;
	length = read(fd, comm, sizeof(comm) - 1);
	close(fd);
	return length > 0 && !strncmp(comm, prefix, strlen(prefix));
}

/* Finds at most @most processes, and returns their number. */
static int find_processes(const char *prefix, pid_t *pids, int most)
{
	DIR *processes = opendir("/proc");
	struct dirent *entry;
	int count = 0;

	while (processes && count < most && (entry = readdir(processes))) {
		pid_t pid = atoi(entry->d_name);

		if (pid && name_begins(pid, prefix))
			pids[count++] = pid;
	}
	if (!processes || closedir(processes))
		die("list the processes: %m");
	return count;
}

static pid_t pid_of(const char *name)
{
	pid_t pid;

	return find_processes(text("%s\n", name), &pid, 1) ? pid : 0;
}

long kernel_threads_ns(const char *prefix)
{
	pid_t threads[1024];
	int count = find_processes(prefix, threads, ARRAY_SIZE(threads));
	long ns = 0;

	while (count--)
		ns += cpu_ns(threads[count]);
	return ns;
}

bool has_kernel_thread(const char *name)
{
	return pid_of(name);
}

pid_t find_kernel_thread(const char *name)
{
	pid_t pid = pid_of(name);

	if (!pid)
		die("there is no thread %s", name);
	return pid;
}

void play_role(int argc, char **argv, const char *name, void (*role)(void))
{
	if (argc != 3 || strcmp(argv[1], "--role") || strcmp(argv[2], name))
		return;
	/* Or a fork would print everything twice. */
	setbuf(stdout, NULL);
	role();
	_exit(0);
}

static const char *run(const char *program, const char *option, const char *argument)
{
	const char *output;
	int ends[2], status;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		die("pipe: %m");
	pid = must_fork();
	if (!pid) {
		dup2(ends[1], STDOUT_FILENO);
		execl(program, program, option, argument, NULL);
		die("exec %s: %m", program);
	}
	close(ends[1]);
	output = read_to_end(ends[0]);
	close(ends[0]);
	status = wait_status(pid, 0);
	if (status)
		die("%s %s '%s' ended with wait status %#x", program, option, argument, status);
	return output;
}

const char *run_role(const char *program, const char *name)
{
	return run(program, "--role", name);
}

const char *run_shell(const char *command)
{
	return run("/bin/sh", "-c", command);
}

void copy_self(const char *path, mode_t mode)
{
	int from = open_file(SELF, O_RDONLY);
	int to = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
	ssize_t copied;

	do {
		copied = sendfile(to, from, NULL, MB);
	} while (copied > 0);
	if (copied < 0 || fchmod(to, mode))
		die("copy to %s: %m", path);
	close(from);
	close(to);
}
