// SPDX-License-Identifier: GPL-2.0
/* The command on cgroups and learned benefits: what it does, and what it says of gains and misses. */
#include <sys/inotify.h>

#include "says.h"

#define BLOCKS	16
#define LENGTH	(BLOCKS * BLOCK)
#define MAIN	"/cbmm-test/main"

CBMM_FIXTURE(attach);

static void use_for_a_while(const char *start, size_t length)
{
	for (int pass = 0; pass < 200; pass++) {
		read_pages(start, length);
		usleep(20000);
	}
}

TEST_F(attach, load_show_list_and_clear)
{
	set(THP "enabled", "madvise");
	EXPECT_STREQ("exit=0", cbmm("load throughput --cgroup " MAIN));
	EXPECT_TRUE(gets_huge_page());
	EXPECT_SAYS(cbmm("show --cgroup " CGROUPS "main/"), "huge,any,,,100000000ns");
	EXPECT_SAYS(cbmm("list"), text("%d attach_test throughput governed " MAIN, getpid()));
	EXPECT_SAYS(cbmm("why --cgroup cbmm-test"), "from cgroup " MAIN);
	EXPECT_SAYS(of_self("clear"), "the profile of cgroup " MAIN " still covers");
	EXPECT_TRUE(gets_huge_page());

	EXPECT_STREQ("exit=0", cbmm("clear --cgroup " MAIN));
	EXPECT_FALSE(gets_huge_page());
	EXPECT_SAYS(cbmm("list"), "No cgroup has a profile");
}

TEST_F(attach, failures_name_their_cause_and_change_nothing)
{
	load_cgroup("main", "huge,any,,,1s");
	run_shell("printf 'huge,any,,,0\\n\\nnode,any,,,63\\n' >" SCRATCH "p.csv; mkdir " CGROUPS "main/bare");
	EXPECT_SAYS(cbmm("load " SCRATCH "p.csv --cgroup " MAIN), "p.csv:3: node 63");
	EXPECT_SAYS(cbmm("load auto --cgroup /none"), "no such cgroup");
	EXPECT_SAYS(cbmm("load auto --cgroup ../../../tmp"), "no such cgroup");
	EXPECT_SAYS(cbmm("load auto --cgroup " MAIN "/bare"), "has no memory controller");
	drop_root();
	EXPECT_SAYS(cbmm("load auto --cgroup " MAIN), "permission denied");
	EXPECT_SAYS(cbmm("load auto --system"), "permission denied");
	EXPECT_SAYS(of_self("show"), "huge,any,,,1000000000ns");
}

static void expect_missed(struct __test_metadata *_metadata, pid_t pid, const char *code)
{
	EXPECT_SAYS(cbmm(text("why %d", pid)), text("[%s]", code));
	EXPECT_SAYS(cbmm(text("doctor %d", pid)), text("[%s]", code));
	EXPECT_SAYS(cbmm(text("doctor %d", pid)), "exit=1");
	EXPECT_SAYS(cbmm(text("stat --pid %d", pid)), text("): [%s]", code));
	EXPECT_SAYS(cbmm(text("stat --prometheus --pid %d", pid)),
		    text("cbmm_missed_processes{cause=\"%s\"} 1", code));
}

TEST_F(attach, profile_for_another_program_is_a_miss)
{
	copy_self(SCRATCH "other", 0755);
	run_shell("printf 'exe,,,," SCRATCH "other\\nhuge,any,,,1s\\n' >" SCRATCH "p.csv");
	EXPECT_SAYS(cbmm("run " SCRATCH "p.csv -- true"), "the profile is bound to " SCRATCH "other");
	EXPECT_OMITS(cbmm("run " SCRATCH "p.csv -- " SCRATCH "other -l"), "warning");
	EXPECT_SAYS(cbmm("load " SCRATCH "p.csv --cgroup " MAIN), "bound to another executable");
	expect_missed(_metadata, getpid(), "exe");
}

TEST_F(attach, rows_that_match_little_are_a_miss)
{
	load("huge,mmap:%zu,,,1s\nhuge,any,,,1ns", LENGTH + BLOCK);
	dense_blocks(BLOCKS);
	expect_missed(_metadata, getpid(), "matches-little");
	dense_blocks(BLOCKS + 1);
	EXPECT_OMITS(cbmm("stat"), "Missed");
}

static bool walks_our_pages(const char *arguments)
{
	const char *path = proc_path(getpid(), "mm_gain");
	/* While it is open, the file keeps the inode that is watched. */
	int file = open_file(path, O_RDONLY), watch = inotify_init1(IN_NONBLOCK);
	struct inotify_event event;
	bool opened;

	if (inotify_add_watch(watch, path, IN_OPEN) < 0)
		die("watch %s: %m", path);
	cbmm(arguments);
	opened = read(watch, &event, sizeof(event)) > 0;
	close(watch);
	close(file);
	return opened;
}

TEST_F(attach, pages_are_walked_only_if_the_rows_may_match_little)
{
	dense_blocks(BLOCKS);
	EXPECT_FALSE(walks_our_pages("load auto --cgroup " MAIN));
	EXPECT_FALSE(walks_our_pages("list"));
	EXPECT_TRUE(walks_our_pages("stat"));

	load("huge,mmap:1T,,,1s\nhuge,any,,,1ns");
	EXPECT_SAYS(cbmm("list"), "matches-little");
	load("exe,,,,/bin/sh\nhuge,mmap:1T,,,1s");
	EXPECT_FALSE(walks_our_pages("list"));
}

ROLE(wait)
{
	hold();
}

static pid_t start_setuid(const char *cgroup, const char *own_rows)
{
	pid_t pid = fork_until_held();

	if (pid)
		return pid;
	join_cgroup(cgroup);
	drop_root();
	if (own_rows)
		load_into(0, own_rows);
	execl(SCRATCH "setuid", "setuid", "--role", "wait", NULL);
	die("exec: %m");
}

TEST_F(attach, setuid_program_is_a_miss_until_root_governs_it)
{
	pid_t dropped, loader;

	copy_self(SCRATCH "setuid", 04755);
	dropped = start_setuid("job", "huge,any,,,1s");
	expect_missed(_metadata, dropped, "dropped");

	ASSERT_EQ(0, chown(cgroup_path("main", "memory.mm_profile"), NOBODY, NOBODY));
	loader = fork();
	if (!loader) {
		drop_root();
		EXPECT_SAYS(cbmm("run auto -- " SCRATCH "setuid -l"), "is setuid, so the kernel drops");
		load_cgroup("main", "huge,any,,,1s");
		_exit(0);
	}
	ASSERT_EQ(0, finish(loader));
	expect_missed(_metadata, start_setuid("main", NULL), "withheld");

	cbmm("load auto --cgroup /cbmm-test");
	EXPECT_OMITS(cbmm("stat"), "Missed");
}

/* Fills a mapping with no large page, and later tells which of its blocks are huge. */
static char *base_mapping(void)
{
	char *start = map(LENGTH);

	advise(start, LENGTH, MADV_NOHUGEPAGE);
	touch(start, LENGTH, PAGE);
	advise(start, LENGTH, MADV_HUGEPAGE);
	return start;
}

ROLE(stay_idle)
{
	char *start = base_mapping();

	sleep(3);
	puts(block_map(start, BLOCKS));
}

TEST_F(attach, learned_profile_warms_the_next_start)
{
	char *start;

	load(AUTO);
	EXPECT_STREQ("................", run_role(SELF, "stay_idle"));
	start = base_mapping();
	use_for_a_while(start + LENGTH / 4, LENGTH / 4);
	EXPECT_SAYS(of_self("why"), "[cold]");
	EXPECT_OMITS(of_self("why"), "need a huge row above");
	EXPECT_SAYS(of_self("stat --pid"), "The time saved is an estimate");

	run_shell(text("cbmm show --learned %d >" SCRATCH "warm.csv", getpid()));
	EXPECT_SAYS(cbmm(text("load " SCRATCH "warm.csv %d", getpid())), "exit=0");
	EXPECT_STREQ("....HHHH........", run_role(SELF, "stay_idle"));
}

ROLE(fill)
{
	dense_blocks(BLOCKS);
	usleep(300000);
}

static double cell(const char *output, const char *row, int column)
{
	const char *at = strstr(output, text(" %s ", row));

	if (!at)
		die("no row for %s in: %s", row, output);
	at += strlen(row) + 1;
	while (column--)
		at = strchr(at, ')') + 1;
	return atof(at);
}

/* Stock is as on stock, even in a cgroup that has a profile. */
TEST_F(attach, compare_measures_each)
{
	enum { TIME, FAULTS, STALLS, MEMORY, HUGE };
	const char *output;

	set(THP "enabled", "madvise");
	set(CBMM "pool_max_mb", "0");
	load_cgroup("main", "huge,any,,,1s");
	copy_self(SCRATCH "job", 0755);
	output = cbmm("compare --runs 2 throughput -- " SCRATCH "job --role fill");
	EXPECT_SAYS(output, "exit=0");
	EXPECT_GE(cell(output, "stock", FAULTS), LENGTH / PAGE);
	EXPECT_LT(cell(output, "throughput", FAULTS), LENGTH / PAGE / 4);
	EXPECT_GE(cell(output, "throughput", STALLS), BLOCKS);
	EXPECT_GE(cell(output, "stock", MEMORY), LENGTH / MB);
	EXPECT_EQ(0, cell(output, "stock", HUGE));
	EXPECT_GE(cell(output, "throughput", HUGE), 90);

	output = cbmm("compare auto -- false");
	EXPECT_SAYS(output, "false exited with 1 as on stock, so nothing was compared");
	EXPECT_SAYS(output, "exit=1");
}

TEST_HARNESS_MAIN
