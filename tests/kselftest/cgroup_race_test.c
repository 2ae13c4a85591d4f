// SPDX-License-Identifier: GPL-2.0
/*
 * Cgroups are loaded, cleared, made and removed, and processes are moved among them,
 * while those fault, fork and exec. No data is lost, and in the end each has the right profile.
 */
#include <stdatomic.h>
#include <sys/stat.h>

#include "fixture.h"

#define WORKERS		3
#define LENGTH		(2 * BLOCK)
/* The test lasts until all of these have passed, however slow the machine. */
#define MIN_SECONDS	5
#define MIN_ROUNDS	30
#define MIN_CHANGES	100
#define KMEMLEAK	"/sys/kernel/debug/kmemleak"

#define TOP		CGROUPS "top/"
static const char * const leaves[] = { TOP "a/", TOP "b/", TOP "passing/" };

static struct shared {
	atomic_bool stopping;
	atomic_long rounds, huge_rounds, loads, moves, removals;
	pid_t workers[WORKERS];
} *shared;

CBMM_FIXTURE(race)

ROLE(idle)
{
}

static void work(void)
{
	while (!shared->stopping) {
		char *start = dense_blocks(LENGTH / BLOCK);
		pid_t child = fork();

		if (!child) {
			if (!intact(start, LENGTH, PAGE))
				_exit(1);
			run_role(SELF, "idle");
			_exit(0);
		}
		shared->huge_rounds += huge_bytes(start, LENGTH) > 0;
		read_text("/proc/self/mm_gain");
		if (finish(child) || !intact(start, LENGTH, PAGE))
			die("data was lost");
		unmap(start, LENGTH);
		shared->rounds++;
	}
}

/* Half of the loads have no commit row, and so end at the close. */
static void load_profiles(void)
{
	static const char * const profiles[] = {
		"huge,any,,,1s\ncommit\n", "huge,any,,,1s", AUTO, "clear\n", "hug\n",
		"exe,,,,/bin/sh\nhuge,mmap,,,1s\ncommit\n", "huge,any,,,auto\ncommit\n",
	};

	while (!shared->stopping) {
		const char *cgroup = rand() % 4 ? leaves[rand() % ARRAY_SIZE(leaves)] : TOP;

		shared->loads += !try_write(text("%smemory.mm_profile", cgroup),
					    profiles[rand() % ARRAY_SIZE(profiles)]);
		usleep(2000);
	}
}

static void move_workers(void)
{
	while (!shared->stopping) {
		shared->moves += !try_write(text("%scgroup.procs", leaves[rand() % ARRAY_SIZE(leaves)]),
					    text("%d", shared->workers[rand() % WORKERS]));
		usleep(2000);
	}
}

/* It can go only while it is empty. */
static void remove_and_remake(void)
{
	while (!shared->stopping) {
		mkdir(TOP "passing", 0755);
		usleep(20000);
		for (int i = 0; i < WORKERS; i++)
			try_write(TOP "a/cgroup.procs", text("%d", shared->workers[i]));
		shared->removals += !rmdir(TOP "passing");
	}
}

static pid_t start(void (*job)(void), const char *cgroup)
{
	pid_t pid = fork();

	if (pid)
		return pid;
	srand(getpid());
	write_text(text("%scgroup.procs", cgroup), "0");
	job();
	_exit(0);
}

static void work_and_stay(void)
{
	work();
	pause();
}

static char *rows_in(const char *path)
{
	return strdup(strstr(read_text(path), "action,") ?: "");
}

static bool has_profile_of_its_cgroup(pid_t pid)
{
	const char *leaf = strrchr(read_text(proc_path(pid, "cgroup")), '/');
	const char *nearest = rows_in(text(TOP "%s/memory.mm_profile", leaf));

	return !strcmp(*nearest ? nearest : rows_in(TOP "memory.mm_profile"),
		       rows_in(proc_path(pid, "mm_profile")));
}

static void expect_no_leak(struct __test_metadata *_metadata)
{
	/* An object is reported once it is 5 s old, and has not changed between two scans. */
	if (try_write(KMEMLEAK, "scan"))
		return;
	sleep(6);
	write_text(KMEMLEAK, "scan");
	EXPECT_STREQ("", read_text(KMEMLEAK));
}

TEST_F_TIMEOUT(race, cgroups_change_under_faults_and_forks, 600)
{
	void (* const changers[])(void) = { load_profiles, load_profiles, move_workers, remove_and_remake };
	pid_t changing[ARRAY_SIZE(changers)];

	shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, shared);
	set(THP "enabled", "madvise");
	add_cgroup("top");
	add_cgroup("top/a");
	add_cgroup("top/b");
	/* The first load patches the kernel's code, which a multi-threaded QEMU needs quiet for. */
	load_cgroup("top", CARELESS);

	for (int i = 0; i < WORKERS; i++)
		shared->workers[i] = start(work_and_stay, leaves[0]);
	for (int i = 0; i < ARRAY_SIZE(changers); i++)
		changing[i] = start(changers[i], CGROUPS "main/");
	sleep(MIN_SECONDS);
	while (!waitpid(-1, NULL, WNOHANG) &&
	       (shared->rounds < MIN_ROUNDS || !shared->huge_rounds || !shared->removals ||
		shared->loads < MIN_CHANGES || shared->moves < MIN_CHANGES))
		usleep(100000);
	shared->stopping = true;
	for (int i = 0; i < ARRAY_SIZE(changers); i++)
		EXPECT_EQ(0, finish(changing[i]));
	TH_LOG("%ld rounds, %ld loads, %ld moves, %ld removals", (long)shared->rounds,
	       (long)shared->loads, (long)shared->moves, (long)shared->removals);

	for (int i = 0; i < WORKERS; i++) {
		ASSERT_EQ(0, waitpid(shared->workers[i], NULL, WNOHANG));
		EXPECT_TRUE(has_profile_of_its_cgroup(shared->workers[i]));
	}
	write_text(TOP "cgroup.kill", "1");
	for (int i = 0; i < WORKERS; i++)
		finish(shared->workers[i]);
	ASSERT_TRUE(eventually(!read_key(TOP "cgroup.events", "populated")));
	for (int i = 0; i < ARRAY_SIZE(leaves); i++)
		rmdir(leaves[i]);
	ASSERT_EQ(0, rmdir(TOP));
	expect_no_leak(_metadata);
}

TEST_HARNESS_MAIN
