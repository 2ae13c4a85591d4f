// SPDX-License-Identifier: GPL-2.0
/* Profiles on cgroups: whom they govern, and who may write them. */
#include <sys/stat.h>
#include <sys/syscall.h>

#include "fixture.h"

#define HUGE		"huge,any,,,1s\n"
#define SMALL		"huge,any,,,0\n"
#define CANONICAL	"action,region,start,end,value\nhuge,any,,,1000000000ns"
#define PROGRAM		SCRATCH "program"

/* Exit statuses that no failure gives */
enum { GOT_SMALL = 10, GOT_HUGE };

/* Under "madvise", a huge page shows that a profile governs. */
FIXTURE(cgroup) {};

FIXTURE_SETUP(cgroup)
{
	if (geteuid() || access(CBMM, F_OK))
		SKIP(return, "needs root and CONFIG_CBMM");
	begin_test();
	set(THP "enabled", "madvise");
	add_cgroup("outer");
	add_cgroup("outer/inner");
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	load_cgroup("..", "clear");
	end_test();
}

static const char *profile_of(const char *cgroup)
{
	return cgroup_path(cgroup, "memory.mm_profile");
}

static void move(pid_t pid, const char *cgroup)
{
	write_text(cgroup_path(cgroup, "cgroup.procs"), text("%d", pid));
}

static pid_t start_in(const char *cgroup, uid_t uid)
{
	pid_t pid = fork_until_held();

	if (pid)
		return pid;
	move(0, cgroup);
	if (uid)
		become_user(uid);
	hold();
	_exit(gets_huge_page() ? GOT_HUGE : GOT_SMALL);
}

static int outcome(pid_t pid)
{
	return WEXITSTATUS(finish(pid));
}

ROLE(probe)
{
	puts(gets_huge_page() ? "huge" : "small");
}

TEST_F(cgroup, governs_those_that_run_there_and_below)
{
	pid_t below = start_in("outer/inner", 0), elsewhere = start_in("main", 0);

	load_cgroup("outer", HUGE);
	EXPECT_STREQ(CANONICAL, read_text(profile_of("outer")));
	EXPECT_STREQ(CANONICAL, read_text(proc_path(below, "mm_profile")));
	EXPECT_EQ(GOT_HUGE, outcome(below));
	EXPECT_EQ(GOT_SMALL, outcome(elsewhere));
}

TEST_F(cgroup, promotes_what_a_sleeping_process_already_has)
{
	char *start = map_blocks(4);
	pid_t pid = fork_until_held();

	if (!pid) {
		move(0, "outer/inner");
		touch(start, 4 * BLOCK, PAGE);
		hold();
		_exit(!intact(start, 4 * BLOCK, PAGE));
	}
	ASSERT_EQ(0, huge_bytes_of(pid, start, 4 * BLOCK));
	load_cgroup("outer", HUGE);
	EXPECT_TRUE(eventually(huge_bytes_of(pid, start, 4 * BLOCK) == 4 * BLOCK));
	EXPECT_EQ(0, finish(pid));
}

TEST_F(cgroup, governs_those_that_come_later_with_their_names)
{
	load_cgroup("main", text("huge,mmap:%zu-,,,1s", BLOCK));
	EXPECT_EQ(GOT_HUGE, outcome(start_in("main", 0)));
	EXPECT_STREQ("huge", run_role(SELF, "probe"));
}

TEST_F(cgroup, governs_one_that_is_born_there)
{
	struct { __u64 flags, unused[3], signal, more[5], cgroup; } arguments = {
		.flags = 0x200000000ULL,	/* CLONE_INTO_CGROUP */
		.signal = SIGCHLD,
		.cgroup = open_file(cgroup_path("outer/inner", ""), O_RDONLY),
	};
	int status;
	pid_t pid;

	load_cgroup("outer", HUGE);
	pid = syscall(SYS_clone3, &arguments, sizeof(arguments));
	if (!pid)
		_exit(gets_huge_page() ? GOT_HUGE : GOT_SMALL);
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(W_EXITCODE(GOT_HUGE, 0), status);
}

TEST_F(cgroup, follows_a_move_in_and_out)
{
	load_cgroup("outer", HUGE);
	EXPECT_FALSE(gets_huge_page());
	move(0, "outer/inner");
	EXPECT_TRUE(gets_huge_page());
	move(0, "main");
	EXPECT_FALSE(gets_huge_page());
	EXPECT_STREQ("", read_text("/proc/self/mm_profile"));
}

TEST_F(cgroup, own_wins_and_then_the_nearest)
{
	move(0, "outer/inner");
	load_cgroup("..", HUGE);
	EXPECT_TRUE(gets_huge_page());
	load_cgroup("outer/inner", SMALL);
	load_cgroup("outer", HUGE);
	EXPECT_FALSE(gets_huge_page());

	load(HUGE);
	load_cgroup("outer/inner", SMALL);
	EXPECT_TRUE(gets_huge_page());
	EXPECT_STREQ("huge", run_role(SELF, "probe"));

	load("clear");
	EXPECT_FALSE(gets_huge_page());
	load_cgroup("outer/inner", "clear");
	EXPECT_TRUE(gets_huge_page());
	load_cgroup("outer", "clear");
	load_cgroup("..", "clear");
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(cgroup, outlasts_mode_off)
{
	set(CBMM "mode", "off");
	load_cgroup("outer", HUGE);
	move(0, "outer/inner");
	EXPECT_FALSE(gets_huge_page());
	set(CBMM "mode", "on");
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(cgroup, exe_rows_choose_among_its_processes)
{
	copy_self(PROGRAM, 0755);
	load_cgroup("main", "exe,,,," PROGRAM "\n" HUGE);
	EXPECT_FALSE(gets_huge_page());
	EXPECT_STREQ("huge", run_role(PROGRAM, "probe"));

	load_cgroup("main", text("exe,,,,%s\n" HUGE, realpath(SELF, NULL)));
	EXPECT_TRUE(gets_huge_page());
	EXPECT_STREQ("small", run_role(PROGRAM, "probe"));
}

TEST_F(cgroup, bad_profile_names_its_line_and_leaves_the_old_one)
{
	load_cgroup("main", HUGE);
	EXPECT_EQ(-EINVAL, try_load_cgroup("main", SMALL "# A comment\nhug,any,,,0"));
	EXPECT_NE(NULL, strstr(read_text(profile_of("main")),
			       "# last load refused: line 3: unknown action \"hug\""));
	EXPECT_NE(NULL, strstr(read_text(profile_of("main")), CANONICAL));
	EXPECT_TRUE(gets_huge_page());

	load_cgroup("main", HUGE);
	EXPECT_STREQ(CANONICAL, read_text(profile_of("main")));
}

/* As cat writes it: long, in one call, with no commit row and no last newline */
TEST_F(cgroup, long_file_is_in_force_at_the_close)
{
	int fd = open_file(profile_of("main"), O_WRONLY);
	char *rows = map(MB), *end = rows;

	for (int i = 0; i < 5000; i++)
		end += sprintf(end, "huge,mmap:%zu,,,0\n", (i + 1) * PAGE + 1024 * MB);
	strcpy(end, "huge,any,,,1s");
	ASSERT_EQ(0, write_all(fd, rows));
	EXPECT_FALSE(gets_huge_page());
	close(fd);
	EXPECT_TRUE(gets_huge_page());
	EXPECT_EQ(1, find_records("/proc/self/mm_decisions", "rows=5001", NULL));
}

TEST_F(cgroup, ends_with_its_controller)
{
	move(0, "outer/inner");
	load_cgroup("outer/inner", HUGE);
	ASSERT_TRUE(gets_huge_page());
	write_text(cgroup_path("outer", "cgroup.subtree_control"), "-memory");
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(cgroup, may_be_removed_during_a_load)
{
	int fd = open_file(profile_of("outer/inner"), O_WRONLY);

	ASSERT_EQ(0, write_all(fd, HUGE));
	ASSERT_EQ(0, rmdir(cgroup_path("outer/inner", "")));
	EXPECT_EQ(-ENODEV, write_all(fd, "commit\n"));
	close(fd);
	add_cgroup("outer/inner");
	EXPECT_EQ(GOT_SMALL, outcome(start_in("outer/inner", 0)));
}

static void delegate(const char *cgroup)
{
	if (chown(profile_of(cgroup), NOBODY, NOBODY))
		die("chown: %m");
}

TEST_F(cgroup, is_out_of_reach_unless_delegated)
{
	pid_t own = start_in("outer/inner", NOBODY), others = start_in("outer/inner", NOBODY - 1);
	pid_t roots = start_in("outer/inner", 0);

	delegate("outer/inner");
	become_user(NOBODY);
	EXPECT_EQ(-EACCES, try_load_cgroup("..", HUGE));
	EXPECT_EQ(-EACCES, try_load_cgroup("main", HUGE));
	EXPECT_EQ(-EACCES, try_load_cgroup("outer", HUGE));
	EXPECT_FALSE(gets_huge_page());

	load_cgroup("outer/inner", HUGE);
	EXPECT_EQ(GOT_HUGE, outcome(own));
	EXPECT_EQ(GOT_SMALL, outcome(others));
	EXPECT_EQ(GOT_SMALL, outcome(roots));
}

TEST_F(cgroup, only_roots_profile_governs_a_setuid_program)
{
	copy_self(PROGRAM, 04755);
	move(0, "outer/inner");
	load_cgroup("outer", HUGE);
	delegate("outer/inner");
	delegate("outer");
	become_user(NOBODY);
	EXPECT_STREQ("huge", run_role(PROGRAM, "probe"));

	/* The user's is passed over, for the one above. */
	load_cgroup("outer/inner", SMALL);
	EXPECT_STREQ("small", run_role(SELF, "probe"));
	EXPECT_STREQ("huge", run_role(PROGRAM, "probe"));

	load_cgroup("outer", HUGE);
	load_cgroup("outer/inner", HUGE);
	EXPECT_STREQ("huge", run_role(SELF, "probe"));
	EXPECT_STREQ("small", run_role(PROGRAM, "probe"));
}

TEST_HARNESS_MAIN
