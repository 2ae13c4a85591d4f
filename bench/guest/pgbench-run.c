// SPDX-License-Identifier: GPL-2.0
/*
 * Starts PostgreSQL and measures pgbench's first seconds against it. The faults and
 * the memory are the server's alone. pgbench runs on for longer, so that the costly
 * look at the backends' mappings falls outside the measure.
 */
#define _GNU_SOURCE
#include <sys/param.h>
#include <sys/wait.h>

#include "charge.h"
#include "cpu_time.h"
#include "probe_faults.h"
#include "start.h"

#define USAGE \
	"usage: pgbench-run CGROUP SECONDS 'SERVER' 'PGBENCH'\n" \
	"  Run it in the cluster's directory. PGBENCH logs with the prefix " LOG_PREFIX "."

#define LOG_PREFIX	"pgbench_log"
/* Each look delays a transaction of every client, so they are few. */
#define LOOK_EVERY_NS	NSEC_PER_SEC
#define START_LIMIT_NS	(60 * NSEC_PER_SEC)

struct usage {
	uint64_t looks, total, largest_pool;
	double huge_percents;
};

/* Its output goes to stderr, apart from the figures. */
static void become(const char *command)
{
	char *line;

	if (dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && asprintf(&line, "exec %s", command) > 0)
		execl("/bin/sh", "sh", "-c", line, NULL);
	err(1, "%s", command);
}

/* It waits for SIGCONT. Forked before faults are watched, it is not watched. */
static pid_t fork_client(const char *command)
{
	pid_t pid = fork();

	if (!pid) {
		raise(SIGSTOP);
		become(command);
	}
	if (pid < 0 || waitpid(pid, NULL, WUNTRACED) != pid)
		err(1, "starting pgbench");
	return pid;
}

static bool server_is_ready(void)
{
	int fd = open("postmaster.pid", O_RDONLY);
	char text[4096] = "";
	bool ready;

	if (fd < 0)
		return false;
	ready = read(fd, text, sizeof(text) - 1) > 0 && strstr(text, "\nready");
	close(fd);
	return ready;
}

static void check_running(void)
{
	if (waitpid(-1, NULL, WNOHANG))
		errx(1, "the server or pgbench ended early");
}

static void await_server(void)
{
	for (uint64_t limit = now_ns() + START_LIMIT_NS; !server_is_ready();) {
		check_running();
		if (now_ns() > limit)
			errx(1, "the server did not start");
		sleep_until(now_ns() + NSEC_PER_MSEC);
	}
}

static void read_faults_until(struct faults *faults, uint64_t until)
{
	for (uint64_t now; (now = now_ns()) < until;)
		if (poll(faults->timer.half_full, faults->timer.nr_rings,
			 howmany(until - now, NSEC_PER_MSEC)) > 0)
			read_faults(faults);
}

/* The kernel counts shared memory among the files, which without_files() leaves out. */
static uint64_t with_shared(int cgroup, const char *charge)
{
	return without_files(cgroup, charge) + cgroup_number(cgroup, "memory.stat", "\nshmem ");
}

static double huge_percent(int cgroup)
{
	return 100.0 * cgroup_number(cgroup, "memory.stat", "\nshmem_thp ") /
	       cgroup_number(cgroup, "memory.stat", "\nshmem ");
}

static void look(struct usage *usage, int cgroup, const struct pool *pool)
{
	uint64_t pooled = pool_bytes(pool);
	double huge = huge_percent(cgroup);

	usage->looks++;
	usage->total += with_shared(cgroup, "memory.current") + pooled;
	usage->largest_pool = MAX(usage->largest_pool, pooled);
	usage->huge_percents += huge;
	printf("huge_percent_%" PRIu64 "s=%.1f\n", usage->looks, huge);
}

static void print_usage(const struct usage *usage, int cgroup)
{
	printf("memory_mean=%" PRIu64 " memory_peak=%" PRIu64 " huge_percent=%.1f\n",
	       usage->total / usage->looks,
	       with_shared(cgroup, "memory.peak") + usage->largest_pool,
	       usage->huge_percents / usage->looks);
	printf("page_tables=%" PRIu64 "\n", cgroup_number(cgroup, "memory.stat", "\npagetables "));
}

/* Of the mapping that holds the buffers, which is the server's only shared anonymous one */
static uint64_t mapping_kib(const char *smaps, const char *key)
{
	const char *mapping = strstr(smaps, "/dev/zero (deleted)");
	const char *line = mapping ? strstr(mapping, key) : NULL;

	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

/* A huge page that a backend maps by base pages spares it neither faults nor walks. */
static void print_mapped(int cgroup)
{
	FILE *pids = fdopen(openat(cgroup, "cgroup.procs", O_RDONLY), "r");
	uint64_t mapped = 0, huge = 0;
	char path[64], *smaps;
	int pid;

	while (pids && fscanf(pids, "%d", &pid) == 1) {
		snprintf(path, sizeof(path), "/proc/%d/smaps", pid);
		smaps = read_whole(path);
		mapped += mapping_kib(smaps, "\nRss:");
		huge += mapping_kib(smaps, "\nShmemPmdMapped:");
		free(smaps);
	}
	if (!mapped)
		errx(1, "the server maps no shared memory");
	fclose(pids);
	printf("mapped_huge_percent=%.1f\n", 100.0 * huge / mapped);
}

/* Of those that ended within @span of @began, which is on the log's clock */
static void print_transactions(pid_t client, uint64_t began, uint64_t span)
{
	uint64_t *times = NULL, took_us, seconds, us, ended = 0;
	size_t count = 0, room = 0, late = 0;
	char path[64];
	FILE *log;

	snprintf(path, sizeof(path), LOG_PREFIX ".%d", client);
	log = fopen(path, "r");
	if (!log)
		err(1, "%s", path);
	while (fscanf(log, "%*u %*u %" SCNu64 " %*u %" SCNu64 " %" SCNu64,
		      &took_us, &seconds, &us) == 3) {
		ended = seconds * NSEC_PER_SEC + us * NSEC_PER_USEC - began;
		if (ended >= span)
			break;
		if (count == room) {
			room = 2 * room + 1024;
			times = reallocarray(times, room, sizeof(*times));
			if (!times)
				err(1, "reallocarray");
		}
		times[count++] = took_us * NSEC_PER_USEC;
		late += ended >= span / 2;
	}
	if (!count || ended < span)
		errx(1, "%s does not cover the run", path);
	fclose(log);
	printf("run_ns=%" PRIu64 " transactions=%zu late_transactions=%zu\n", span, count, late);
	printf("request_p50_ns=%" PRIu64 "\n", quantile(times, count, 0.5));
	printf("request_p99_ns=%" PRIu64 " request_p999_ns=%" PRIu64 " request_worst_ns=%" PRIu64 "\n",
	       times[(count - 1) * 99 / 100], times[(count - 1) * 999 / 1000], times[count - 1]);
	free(times);
}

static void await_success(pid_t pid, const char *name)
{
	int status;

	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s failed", name);
}

int main(int argc, char **argv)
{
	uint64_t span, launched, began, began_by_log, background;
	struct pool pool = open_pool();
	struct faults faults = {};
	struct usage usage = {};
	pid_t client, server;
	int cgroup;

	if (argc != 5)
		errx(2, USAGE);
	cgroup = open_to_read(argv[1]);
	span = positive(argv[2]) * NSEC_PER_SEC;
	client = fork_client(argv[4]);

	watch_faults(&faults);
	background = memory_threads_ns();
	launched = now_ns();
	server = fork_into(cgroup);
	if (!server)
		become(argv[3]);
	await_server();

	began = now_ns();
	began_by_log = clock_ns(CLOCK_REALTIME);
	kill(client, SIGCONT);
	for (uint64_t after = LOOK_EVERY_NS; after <= span; after += LOOK_EVERY_NS) {
		read_faults_until(&faults, began + after);
		check_running();
		look(&usage, cgroup, &pool);
	}
	read_faults(&faults);
	print_faults(&faults);
	print_usage(&usage, cgroup);
	printf("start_ns=%" PRIu64 " background_ns=%" PRIu64 "\n",
	       began - launched, memory_threads_ns() - background);
	print_mapped(cgroup);

	await_success(client, "pgbench");
	kill(server, SIGINT);
	await_success(server, "the server");
	print_transactions(client, began_by_log, span);
	return 0;
}
