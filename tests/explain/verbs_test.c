// SPDX-License-Identifier: GPL-2.0
/* run, load, show, clear, stat and doctor, on a machine with two nodes. */
#include "says.h"

#define BLOCKS	5
#define LENGTH	(BLOCKS * BLOCK)
#define PROFILE	SCRATCH "p.csv"

CBMM_FIXTURE(verb);

static void save_profile(const char *rows)
{
	int fd = open_file(PROFILE, O_WRONLY | O_CREAT | O_TRUNC);

	if (write_all(fd, rows))
		die("cannot write " PROFILE);
	close(fd);
}

static const char *on_self(const char *verb)
{
	return cbmm(text("%s %d", verb, getpid()));
}

ROLE(try_a_block)
{
	printf("huge=%d\n", gets_huge_page());
}

static const char *run_with_profile(void)
{
	return cbmm(text("run " PROFILE " -- /proc/%d/exe --role try_a_block", getpid()));
}

TEST_F(verb, run_needs_no_privilege)
{
	set(THP "enabled", "madvise");
	save_profile("Title\nvalue;action\n1s;huge\n");
	drop_root();
	EXPECT_STREQ("huge=1 exit=0", run_with_profile());
}

TEST_F(verb, run_warns_and_goes_on)
{
	set(THP "enabled", "madvise");
	set(CBMM "mode", "shadow");
	save_profile(text("huge,,,,1s\nhuge-%zu,,,,1ms\nexe,,,,/no/such\n", MEDIUM));
	EXPECT_SAYS(run_with_profile(), "warning: CBMM is in shadow mode");
	EXPECT_SAYS(run_with_profile(), text("warning: Pages of %zu KiB are set to never", MEDIUM / KB));
	EXPECT_SAYS(run_with_profile(), "p.csv:3: /no/such does not exist");
	EXPECT_SAYS(run_with_profile(), "huge=0 exit=0");
}

TEST_F(verb, load_show_and_clear)
{
	set(THP "enabled", "madvise");
	save_profile("HUGE,,,,1s\n");
	drop_root();

	EXPECT_STREQ("exit=0", on_self("load " PROFILE));
	EXPECT_TRUE(gets_huge_page());
	EXPECT_STREQ("action,region,start,end,value huge,any,,,1000000000ns exit=0", on_self("show"));

	EXPECT_STREQ("exit=0", on_self("clear"));
	EXPECT_FALSE(gets_huge_page());
	EXPECT_SAYS(on_self("show"), "has no profile exit=0");
}

TEST_F(verb, load_warns_of_older_mappings)
{
	save_profile(text("huge,heap,,,1s\nhuge,mmap:%zu,,,1s\n", LENGTH));
	map_blocks(BLOCKS);
	EXPECT_SAYS(on_self("load " PROFILE), "p.csv:2: this mmap row can match only mappings made from now");
	map_blocks(BLOCKS);
	EXPECT_STREQ("exit=0", on_self("load " PROFILE));
}

TEST_F(verb, a_refusal_by_the_kernel_has_the_files_line)
{
	set(THP "enabled", "madvise");
	load("huge,,,,1s");
	save_profile("# one\n\n# three\nstall,,,,0\nnode,,,,1-2\n");
	EXPECT_STREQ(PROFILE ":5: node 2 does not exist or has no memory exit=1",
		     on_self("load " PROFILE));
	EXPECT_SAYS(on_self("show"), "# last load refused");
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(verb, another_users_process_is_refused)
{
	static const char * const verbs[] = { "why", "show", "show --map", "clear", "load " PROFILE };

	save_profile(CARELESS);
	drop_root();
	for (int i = 0; i < ARRAY_SIZE(verbs); i++) {
		const char *output = cbmm(text("%s %d", verbs[i], getppid()));

		EXPECT_SAYS(output, "permission denied");
		EXPECT_SAYS(output, "exit=1");
		EXPECT_OMITS(output, "0x");
	}
}

TEST_F(verb, map_shows_sizes_and_nodes)
{
	const char *output;
	char *start;

	set_size_enabled(MEDIUM, "madvise");
	load("huge,mmap:%1$zu,0,%2$zu,1s\nhuge-%3$zu,mmap:%1$zu,%2$zu,%4$zu,1s\nnode,mmap:%1$zu,,,1",
	     LENGTH, BLOCK, MEDIUM, 2 * BLOCK);
	start = sparse_blocks(BLOCKS);
	ASSERT_EQ(BLOCK + MEDIUM + 3 * PAGE, bytes_on_node(start, LENGTH, 1));

	output = on_self("show --map");
	EXPECT_SAYS(output, text("asked: %zu MiB pages, each worth 1 s mmap:%#zx:0 at %p-%p",
				 BLOCK / MB, LENGTH, start, start + BLOCK));
	EXPECT_SAYS(output, text("got: %1$zu KiB in %1$zu KiB pages nodes: %1$zu KiB on node 1",
				 MEDIUM / KB));
	EXPECT_SAYS(output, text("got: %1$zu MiB in %1$zu MiB pages, %2$zu KiB in %2$zu KiB pages, %3$zu KiB in %4$zu KiB pages",
				 BLOCK / MB, MEDIUM / KB, 3 * PAGE / KB, PAGE / KB));

	drop_root();
	EXPECT_SAYS(on_self("show --map"),
		    text("got: %1$zu KiB in pages below %2$zu MiB nodes: %1$zu KiB on node 1",
			 MEDIUM / KB, BLOCK / MB));
}

TEST_F(verb, root_sees_the_decision_on_an_address)
{
	char *start;

	load("huge,mmap:%zu,,,1s", LENGTH);
	start = sparse_blocks(BLOCKS);
	EXPECT_SAYS(cbmm(text("why %d %p", getpid(), start + BLOCK + 1)),
		    text("Latest here: %zu MiB at %p was granted", BLOCK / MB, start + BLOCK));
	EXPECT_SAYS(why_at(start + BLOCK), text("call it mmap:%#zx:0, offset %#zx", LENGTH, BLOCK));
}

TEST_F(verb, stat_shows_the_kernels_figures)
{
	load("huge,mmap:%zu,,,1s", LENGTH);
	sparse_blocks(BLOCKS);
	load("clear");
	fill_pool(1, 2);

	EXPECT_SAYS(cbmm("stat"), text(" fault %ld %ld ", vmstat("cbmm_fault_grant"),
				       vmstat("cbmm_fault_decline")));
	EXPECT_SAYS(cbmm("stat"), " fault grant pays ");
	EXPECT_SAYS(cbmm("stat"), "node 1 holds 2 pages");
	EXPECT_SAYS(cbmm("stat"), text("node 1, %zu MiB: alloc ", BLOCK / MB));
	EXPECT_SAYS(cbmm("stat"), "mean error zero ");

	drop_root();
	EXPECT_SAYS(cbmm("stat"), "needs root. exit=0");
}

TEST_F(verb, stat_counts_each_interval)
{
	load("huge,mmap:%zu,,,1s", LENGTH);
	sparse_blocks(BLOCKS);
	load("clear");
	EXPECT_STREQ(text("%ld 0 0 exit=0", vmstat("cbmm_fault_grant")),
		     cbmm("stat 0.05 3 | awk 'NR > 2 { print $1 }'"));
}

TEST_F(verb, doctor_says_what_to_change)
{
	EXPECT_SAYS(cbmm("doctor"), "No problems found.");
	EXPECT_SAYS(cbmm("doctor"), "exit=0");

	set(CBMM "mode", "off");
	set(CBMM "pool_max_mb", "0");
	set(THP "enabled", "never");
	EXPECT_SAYS(cbmm("doctor"), "[zero-budget] pool_max_mb");
	EXPECT_SAYS(cbmm("doctor"), "exit=1");

	run_shell("cbmm doctor | sed -n 's/.*`\\(echo .*\\)`/\\1/p' | grep -v SIZE | sh");
	EXPECT_SAYS(cbmm("doctor"), "No problems found.");
}

TEST_F(verb, doctor_checks_a_process)
{
	load("huge,mmap:1T,,,1s\nhuge,mmap:%zu,,,1ns", LENGTH);
	sparse_blocks(BLOCKS);
	drop_root();
	EXPECT_SAYS(on_self("doctor"), "Problems: [no-match] Row 1");
	EXPECT_SAYS(on_self("doctor"), "[cost] Row 2");
	EXPECT_SAYS(on_self("doctor"), "exit=1");
}

TEST_HARNESS_MAIN
