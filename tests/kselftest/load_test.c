// SPDX-License-Identifier: GPL-2.0
/* Writing and reading /proc/<pid>/mm_profile, and how long a profile lasts. */
#include "fixture.h"

#define PROFILE		"/proc/self/mm_profile"
#define HEADER		"action,region,start,end,value\n"
#define CANONICAL	HEADER "huge,any,,,10000000ns"

CBMM_FIXTURE(profile)

/* Under "madvise", a huge page is the sign of a profile in force. */
static int open_profile(void)
{
	set(THP "enabled", "madvise");
	return open_file(PROFILE, O_WRONLY);
}

TEST_F(profile, commit_puts_it_in_force)
{
	int fd = open_profile();

	ASSERT_EQ(0, write_all(fd, CARELESS));
	EXPECT_FALSE(gets_huge_page());
	ASSERT_EQ(0, write_all(fd, "commit\n"));
	EXPECT_TRUE(gets_huge_page());
	EXPECT_EQ(0, write_all(fd, "commit\n"));
	EXPECT_EQ(-EINVAL, write_all(fd, "huge,any,,,0\n"));
	close(fd);
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(profile, last_close_puts_it_in_force)
{
	int fd = open_profile();
	int copy = dup(fd);

	ASSERT_EQ(0, write_all(fd, "huge,any,,,10ms"));
	close(fd);
	EXPECT_FALSE(gets_huge_page());
	close(copy);
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(profile, writes_may_be_split_anywhere)
{
	const char *file = "\357\273\277Action;Region;Start;End;Value\r\n"
			   "# A note\r\n\"HUGE\"; any ;;;10ms\r\n";
	int fd = open_profile();

	for (const char *byte = file; *byte; byte++)
		ASSERT_EQ(1, write(fd, byte, 1));
	close(fd);
	EXPECT_STREQ(CANONICAL, read_text(PROFILE));
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(profile, what_is_read_loads_again)
{
	char canonical[512];

	EXPECT_STREQ("", read_text(PROFILE));
	load("huge,mmap:1G:0,256M,512M,40ms\neager,heap,0,16M,50%%\nstall,,,,50us\nbloat,,,,5%%");
	strcpy(canonical, read_text(PROFILE));
	EXPECT_NE(NULL, strstr(canonical, ",0x10000000,0x20000000,40000000ns\n"));
	load("clear");
	load_into(0, canonical);
	EXPECT_STREQ(canonical, read_text(PROFILE));
}

ROLE(probe)
{
	puts(gets_huge_page() ? "huge" : "small");
}

TEST_F(profile, shell_idiom)
{
	set(THP "enabled", "madvise");
	copy_self(SCRATCH "program", 0755);
	ASSERT_EQ(0, chdir(SCRATCH));
	run_shell("echo huge,any,,,10ms > good.csv; echo hug,any,,,0 > bad.csv");
	EXPECT_STREQ("small\nhuge\nrefused\nhuge",
		     run_shell("./program --role probe\n"
			       "cat good.csv > /proc/$$/mm_profile\n"
			       "./program --role probe\n"
			       "cat bad.csv > /proc/$$/mm_profile 2> errors || echo refused\n"
			       "./program --role probe"));
}

TEST_F(profile, passes_through_fork_and_exec)
{
	set(THP "enabled", "madvise");
	EXPECT_STREQ("small", run_role(SELF, "probe"));
	load(CARELESS);
	EXPECT_STREQ("huge", run_role(SELF, "probe"));
}

TEST_F(profile, child_and_parent_load_apart)
{
	pid_t child;

	load(CARELESS);
	child = fork_until_held();
	if (!child) {
		load("huge,any,,,0");
		hold();
		EXPECT_FALSE(gets_huge_page());
		_exit(0);
	}
	EXPECT_TRUE(gets_huge_page());
	load(CARELESS);
	EXPECT_EQ(0, finish(child));
}

TEST_F(profile, loads_into_a_running_process)
{
	char *start = map_blocks(4);
	pid_t child;

	set(THP "enabled", "madvise");
	child = fork_until_held();
	if (!child) {
		touch(start, 2 * BLOCK, PAGE);
		hold();
		EXPECT_STREQ("HH", touch_blocks(start + 2 * BLOCK, 2));
		EXPECT_TRUE(intact(start, 2 * BLOCK, PAGE));
		_exit(0);
	}
	ASSERT_EQ(0, huge_bytes_of(child, start, 4 * BLOCK));
	load_into(child, CARELESS);
	EXPECT_TRUE(eventually(huge_bytes_of(child, start, 4 * BLOCK) == 2 * BLOCK));
	EXPECT_EQ(0, finish(child));
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(profile, reload_replaces_and_clear_removes)
{
	load("huge,mmap,0,%zu,10ms", BLOCK);
	EXPECT_STREQ("H.", touch_blocks(map_blocks(2), 2));
	load("huge,mmap,%zu,,10ms", BLOCK);
	EXPECT_STREQ(".H", touch_blocks(map_blocks(2), 2));
	load("clear");
	EXPECT_STREQ("HH", touch_blocks(map_blocks(2), 2));
	EXPECT_STREQ("", read_text(PROFILE));
	EXPECT_STREQ("", read_text("/proc/self/mm_decisions"));
}

TEST_F(profile, file_without_rows_changes_nothing)
{
	load(CARELESS);
	close(open_profile());
	try_write(PROFILE, HEADER "# Nothing\n\n,,,,\n");
	try_write(PROFILE, "commit\n");
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(profile, refused_load_keeps_the_old_and_says_why)
{
	long refused = vmstat("cbmm_profile_refused");
	int fd = open_profile();
	const char *shown;

	load(CARELESS);
	EXPECT_EQ(-EINVAL, write_all(fd, HEADER "huge,any,,,0\nhug,any,,,0\n"));
	EXPECT_EQ(-EINVAL, write_all(fd, "commit\n"));
	close(fd);
	EXPECT_TRUE(gets_huge_page());
	EXPECT_EQ(refused + 1, vmstat("cbmm_profile_refused"));

	shown = read_text(PROFILE);
	ASSERT_EQ(shown, strstr(shown, "# last load refused: line 3: unknown action \"hug\""));
	EXPECT_STREQ(CANONICAL, strchr(shown, '\n') + 1);
	load(CARELESS);
	EXPECT_STREQ(CANONICAL, read_text(PROFILE));
}

TEST_F(profile, bad_last_line_is_refused_at_close)
{
	int fd = open_profile();

	load(CARELESS);
	ASSERT_EQ(0, write_all(fd, "huge,any,,,0\nhuge,any"));
	close(fd);
	EXPECT_TRUE(gets_huge_page());
	EXPECT_NE(NULL, strstr(read_text(PROFILE), "refused: line 2: "));
}

TEST_F(profile, exe_row_is_resolved_at_each_exec)
{
	set(THP "enabled", "madvise");
	copy_self(SCRATCH "old", 0755);
	copy_self(SCRATCH "new", 0755);
	ASSERT_EQ(0, symlink("old", SCRATCH "current"));
	load("exe,,,," SCRATCH "current\n" CARELESS);
	EXPECT_FALSE(gets_huge_page());
	EXPECT_EQ(1, find_records("/proc/self/mm_decisions", "applies=0", NULL));
	EXPECT_STREQ("huge", run_role(SCRATCH "old", "probe"));
	EXPECT_STREQ("small", run_role(SCRATCH "new", "probe"));

	ASSERT_EQ(0, unlink(SCRATCH "current"));
	ASSERT_EQ(0, symlink("new", SCRATCH "current"));
	EXPECT_STREQ("small", run_role(SCRATCH "old", "probe"));
	EXPECT_STREQ("huge", run_role(SCRATCH "new", "probe"));
}

TEST_F(profile, exe_row_is_resolved_at_load)
{
	set(THP "enabled", "madvise");
	load("exe,,,,/no/such/program\nexe,,,,%s\n" CARELESS, realpath(SELF, NULL));
	EXPECT_TRUE(gets_huge_page());
}

static void write_to_parent_and_exit(const char *file)
{
	pid_t parent = getpid(), child = fork();

	if (!child)
		_exit(!!write_all(open_file(proc_path(parent, "mm_profile"), O_WRONLY), file));
	if (finish(child))
		die("the write failed");
}

/* An exiting task has no namespaces left in which to look up such a path. */
TEST_F(profile, writer_may_exit_without_closing)
{
	write_to_parent_and_exit("exe,,,,/proc/sys/net/core\n" CARELESS);
	EXPECT_STREQ(HEADER "exe,,,,/proc/sys/net/core\nhuge,any,,,10000000ns", read_text(PROFILE));

	load("huge,any,,,0");
	write_to_parent_and_exit(CARELESS "exe,,,,/proc/sys/net/core");
	EXPECT_NE(NULL, strstr(read_text(PROFILE), "refused: line 2: an exe row"));
	EXPECT_FALSE(gets_huge_page());
}

TEST_HARNESS_MAIN
