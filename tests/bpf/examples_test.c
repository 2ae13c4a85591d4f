// SPDX-License-Identifier: GPL-2.0
/* The two examples, and the filling of their maps. */
#include <sys/stat.h>

#include "../explain/namespace.h"
#include "model.h"

MODEL_FIXTURE(headroom)
MODEL_FIXTURE(ranges)

static void add_self(const char *rows)
{
	write_profile(rows);
	model("add %d " PROFILE, getpid());
}

/* Under "always" and under "madvise", does this process get what the setting says? */
static bool is_as_on_stock(void)
{
	int before = own_decisions("", NULL);
	bool always, madvise;

	set(THP "enabled", "always");
	always = gets_huge_page();
	set(THP "enabled", "madvise");
	madvise = gets_huge_page();
	return always && !madvise && own_decisions("", NULL) == before;
}

TEST_F(headroom, huge_pages_until_the_reserve_is_reached)
{
	const size_t blocks = 12;
	char *start = map_blocks(blocks);

	model("load headroom");
	join_cgroup("chosen");
	model("add " CGROUPS "chosen %zu", 8 * BLOCK);
	/* Room for the reserve and four blocks, and most of a fifth for page tables. */
	write_text(CGROUPS "chosen/memory.max",
		   text("%zu", read_number(CGROUPS "chosen/memory.current") + 12 * BLOCK + BLOCK / 2));
	EXPECT_STREQ("HHHH........", touch_blocks(start, blocks));

	/* A block that fills while memory is short is collapsed once it is not. */
	touch(start + 4 * BLOCK, BLOCK, PAGE);
	settle();
	EXPECT_STREQ("HHHH........", block_map(start, blocks));
	write_text(CGROUPS "chosen/memory.max", "max");
	EXPECT_BECOMES_HUGE(start + 4 * BLOCK, BLOCK, 100);
	EXPECT_STREQ("HHHHH.......", block_map(start, blocks));
}

TEST_F(headroom, governs_the_chosen_cgroup_and_those_below_it)
{
	model("load headroom");
	ASSERT_EQ(0, mkdir(CGROUPS "pod", 0755));
	model("add " CGROUPS "pod 1M");
	EXPECT_TRUE(is_as_on_stock());

	join_cgroup("pod/made-later");
	EXPECT_TRUE(gets_huge_page());
	model("add " CGROUPS "pod/made-later 1T");
	EXPECT_FALSE(gets_huge_page());
	model("remove " CGROUPS "pod/made-later");
	EXPECT_TRUE(gets_huge_page());

	model("remove " CGROUPS "pod");
	EXPECT_TRUE(is_as_on_stock());
}

TEST_F(headroom, leaves_other_profiles_alone)
{
	model("load headroom");
	load(CARELESS);
	EXPECT_TRUE(gets_huge_page());
	load(WORTHLESS);
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(headroom, list_and_bad_arguments)
{
	model("load headroom");
	ASSERT_EQ(0, mkdir(CGROUPS "gone", 0755));
	model("add " CGROUPS "gone 1M");
	ASSERT_EQ(0, rmdir(CGROUPS "gone"));
	model("add " CGROUPS "main 64M");

	EXPECT_SAYS(cbmm("model add " CGROUPS "main lots"), "SIZE \"lots\" is not a whole number");
	EXPECT_SAYS(cbmm("model add /tmp 1M"), "/tmp is not a directory of cgroup v2");
	EXPECT_SAYS(cbmm("model add 1 " PROFILE), "has no map of processes exit=1");
	EXPECT_SAYS(cbmm("model remove " CGROUPS), "it was not added exit=1");
	EXPECT_STREQ("headroom: fault, collapse, governs cgroup " CGROUPS "main: 64 MiB exit=0",
		     cbmm("model list"));
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(ranges, each_range_gets_the_size_that_pays)
{
	char *start = map_blocks(6), rows[512];

	set_size_enabled(MEDIUM, "madvise");
	model("load ranges");
	snprintf(rows, sizeof(rows),
		 "huge,addr,%p,%p,0\nhuge,addr,%p,%p,1s\nhuge,addr,%p,%p,1ns\nhuge-%zu,addr,%p,%p,10ms\n",
		 start + BLOCK, start + 2 * BLOCK, start, start + 4 * BLOCK,
		 start + 4 * BLOCK, start + 5 * BLOCK, MEDIUM, start + 3 * BLOCK, start + 5 * BLOCK);
	add_self(rows);

	/* The first row wins in block 1, and in block 3 the size that gains more for each byte. */
	EXPECT_STREQ("H.HH..", touch_blocks(start, 6));
	EXPECT_EQ(PAGE, folio_size(start + BLOCK));
	EXPECT_EQ(MEDIUM, folio_size(start + 4 * BLOCK));
	EXPECT_EQ(PAGE, folio_size(start + 5 * BLOCK));
}

TEST_F(ranges, many_ranges)
{
	const size_t before = 3000;
	char *start = map_blocks(8), *first = start - before * BLOCK;
	FILE *file = fopen(PROFILE, "w");

	for (size_t i = 0; i < 2 * before; i += 3)
		fprintf(file, "huge,addr,%p,%p,1s\n", first + i * BLOCK, first + (i + 1) * BLOCK);
	fclose(file);
	model("load ranges");
	model("add %d " PROFILE, getpid());
	EXPECT_STREQ("H..H..H.", touch_blocks(start, 8));
}

TEST_F(ranges, collapses_memory_that_was_there_before)
{
	char *start = dense_blocks(3);

	model("load ranges");
	add_self(text("huge,addr,%p,%p,1s", start + BLOCK, start + 2 * BLOCK));
	/* Running cbmm forked, so these writes fault, which is when a process is adopted. */
	touch(start, 3 * BLOCK, PAGE);
	EXPECT_BECOMES_HUGE(start + BLOCK, BLOCK, 100);
	settle();
	EXPECT_STREQ(".H.", block_map(start, 3));
	EXPECT_TRUE(intact(start, 3 * BLOCK, PAGE));
}

TEST_F(ranges, only_the_chosen_process_is_governed)
{
	pid_t child;

	model("load ranges");
	add_self(CARELESS);
	EXPECT_TRUE(gets_huge_page());
	child = fork();
	if (!child)
		_exit(!is_as_on_stock());
	EXPECT_EQ(0, finish(child));

	model("remove %d", getpid());
	EXPECT_TRUE(is_as_on_stock());
}

TEST_F(ranges, bad_profile_leaves_the_old_one)
{
	model("load ranges");
	add_self(CARELESS);
	write_profile(WORTHLESS "huge,heap,,,1s\n");
	EXPECT_SAYS(cbmm(text("model add %d " PROFILE, getpid())),
		    "profile.csv:2: a model's map takes only huge and huge-SIZE rows");
	EXPECT_SAYS(cbmm("model add 999999 " PROFILE), "there is no process 999999 exit=1");
	EXPECT_SAYS(cbmm("model list"), text("governs process %d exit=0", getpid()));
	EXPECT_TRUE(gets_huge_page());

	add_self(WORTHLESS);
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(ranges, a_pid_is_that_of_the_callers_namespace)
{
	model("load ranges");
	enter_pid_namespace(false);
	add_self("huge,any,,,1s\n");
	EXPECT_TRUE(gets_huge_page());
	EXPECT_SAYS(cbmm("model list"),
		    text("process %d (of the initial PID namespace)", self_in_proc()));
	model("remove 1");
	EXPECT_FALSE(gets_huge_page());
}

/* No process of the inner namespace has the number of the outer one's entry. */
TEST_F(ranges, an_add_in_a_namespace_keeps_the_entries_of_others)
{
	pid_t child;

	model("load ranges");
	add_self("huge,any,,,1s\n");
	child = fork();
	if (!child) {
		enter_pid_namespace(false);
		add_self("huge,any,,,1s\n");
		_exit(0);
	}
	ASSERT_EQ(0, finish(child));
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(ranges, a_container_cannot_name_its_processes)
{
	model("load ranges");
	write_profile("huge,any,,,1s\n");
	enter_pid_namespace(true);
	EXPECT_SAYS(cbmm("model add 1 " PROFILE), "cannot tell what the initial PID namespace calls");
	EXPECT_OMITS(cbmm("model list"), "process");
}

TEST_HARNESS_MAIN
