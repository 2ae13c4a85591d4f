// SPDX-License-Identifier: GPL-2.0
/* Each reason that the estimator can give is provoked, and named by cbmm why. */
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include "says.h"

/* A length that nothing else in the test or in the command maps */
#define BLOCKS	5
#define LENGTH	(BLOCKS * BLOCK)

CBMM_FIXTURE(reason);

static void load_row(const char *action, const char *value, const char *more_rows)
{
	load("%s,mmap:%zu,,,%s\n%s", action, LENGTH, value, more_rows);
}

TEST_F(reason, pays)
{
	const char *output;
	char *start;

	set(CBMM "pool_max_mb", "0");
	load_row("huge", "1s", "");
	start = sparse_blocks(BLOCKS);
	ASSERT_EQ(LENGTH, huge_bytes(start, LENGTH));

	output = why();
	EXPECT_SAYS(output, text("Row 1: huge,mmap:%#zx,0x0,,1000000000ns", LENGTH));
	EXPECT_SAYS(output, text("at %p-%p. Resident: %zu MiB in %zu MiB pages", start,
				 start + LENGTH, LENGTH / MB, BLOCK / MB));
	EXPECT_SAYS(output, "At page faults: 5 granted, 0 declined. [pays] 5 times");
	EXPECT_SAYS(output, "Benefit 1 s, cost");
	EXPECT_SAYS(output, ": allocation ");
	EXPECT_SAYS(output, "%), zeroing ");
}

TEST_F(reason, no_row)
{
	char *start;

	load_row("huge", "1s", "");
	start = sparse_blocks(BLOCKS + 1);
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why_at(start), "[no-row]");
	EXPECT_OMITS(why_at(start), "Row 1");
}

/* The figure that why names must be the one that turns the verdict. */
TEST_F(reason, cost)
{
	const char *advice;
	double above;
	char *unit;

	set(CBMM "models/promote", "0");
	set(CBMM "pool_max_mb", "0");
	load_row("huge", "1us", "");
	ASSERT_EQ(0, huge_bytes(sparse_blocks(BLOCKS), LENGTH));
	EXPECT_SAYS(why(), "[cost] 5 times");

	advice = strstr(why(), "A benefit above ");
	ASSERT_NE(NULL, advice);
	above = strtod(advice + strlen("A benefit above "), &unit);
	load_row("huge", text("%f%.3s", 1.1 * above, unit), "");
	EXPECT_EQ(BLOCK, huge_bytes(sparse_blocks(BLOCKS), BLOCK));
}

TEST_F(reason, stall)
{
	load_row("huge", "1s", "stall,,,,1ns");
	ASSERT_EQ(0, huge_bytes(sparse_blocks(BLOCKS), LENGTH));
	EXPECT_SAYS(why(), "[stall]");
	EXPECT_SAYS(why(), "The stall row allows 1 ns; one above");
}

TEST_F(reason, no_free_page)
{
	set(CBMM "pool_max_mb", "0");
	fragment_memory(32 * MB, PAGE);
	load_row("huge", "1s", "");
	ASSERT_LT(huge_bytes(sparse_blocks(BLOCKS), LENGTH), LENGTH);
	EXPECT_SAYS(why(), "[no-free-page]");
}

TEST_F(reason, memory)
{
	char *start;

	join_cgroup("small");
	load_row("huge", "1s", "");
	write_text(CGROUPS "small/memory.max", text("%zu", BLOCK + BLOCK / 2));
	start = sparse_blocks(BLOCKS);
	write_text(CGROUPS "small/memory.max", "max");
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why(), "[memory]");
	EXPECT_SAYS(why(), "of memory was left");
}

TEST_F(reason, bloat)
{
	char *start;

	load_row("huge", "1s", COLLAPSE_ONLY);
	start = map_blocks(BLOCKS);
	touch(start, BLOCK / 4, PAGE);
	set(THP "khugepaged/max_ptes_none", "100");
	run_khugepaged();
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why(), "[bloat]");
	EXPECT_SAYS(why(), "a bloat row of 75% would change that");
	EXPECT_SAYS(why(), text("max_ptes_none raised to %zu", BLOCK / PAGE * 3 / 4));
}

/* The time that follows @words in what why says, and a tenth more */
static const char *advised_time(const char *words)
{
	const char *advice = strstr(why(), words);
	double above;
	char *unit;

	if (!advice)
		die("no \"%s\" in: %s", words, why());
	above = strtod(advice + strlen(words), &unit);
	return strdup(text("%f %.*s", 1.1 * above, (int)strspn(unit + 1, "nums"), unit + 1));
}

/* One page in a block earns a 512th of the row, which a bloat row does not change. */
TEST_F(reason, advice_on_bloat_names_the_cost_behind_it)
{
	const char *row;
	char *start;

	load_row("huge", "10ms", COLLAPSE_ONLY);
	start = sparse_blocks(BLOCKS);
	ASSERT_TRUE(eventually(decisions(0, "promote", "bloat")));
	row = advised_time("a bloat row of 100% would change that, but only together with a huge row above ");

	load_row("huge", "10ms", COLLAPSE_ONLY "bloat,,,,100%");
	ASSERT_TRUE(eventually(decisions(0, "promote", "cost")));
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why(), "so a huge row above");

	load_row("huge", row, COLLAPSE_ONLY "bloat,,,,100%");
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
}

TEST_F(reason, advice_on_cost_names_the_stall_behind_it)
{
	const char *row, *stall;

	set(CBMM "models/promote", "0");
	set(CBMM "pool_max_mb", "0");
	load_row("huge", "1us", "stall,,,,1us");
	ASSERT_EQ(0, huge_bytes(sparse_blocks(BLOCKS), LENGTH));
	row = advised_time("A benefit above ");
	stall = advised_time("but only together with a stall row above ");

	load_row("huge", row, "stall,,,,1us");
	ASSERT_EQ(0, huge_bytes(sparse_blocks(BLOCKS), LENGTH));
	load_row("huge", row, text("stall,,,,%s", stall));
	EXPECT_EQ(BLOCK, huge_bytes(sparse_blocks(BLOCKS), BLOCK));
}

TEST_F(reason, shared)
{
	char *start;

	load_row("huge", "1ns", "");
	start = dense_blocks(BLOCKS);
	if (!fork_until_held()) {
		hold();
		_exit(0);
	}
	load_row("huge", "1s", "");
	run_khugepaged();
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why(), "[shared]");
}

/* Full blocks of base pages, which promotion leaves alone until the next load. */
static char *unpromoted_blocks(void)
{
	load_row("huge", "1ns", "");
	return dense_blocks(BLOCKS);
}

static void advise_each_block(char *start, int advice)
{
	for (size_t i = 0; i < BLOCKS; i++)
		advise(start + i * BLOCK, 32 * PAGE, advice);
}

/* Here and below, what why advises must turn the verdict. */
TEST_F(reason, freed)
{
	char *start = unpromoted_blocks();

	advise_each_block(start, MADV_FREE);
	load_row("huge", "1s", "");
	run_khugepaged();
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why(), "[freed]");
	EXPECT_SAYS(why(), "once the process writes to them again");

	touch(start, LENGTH, PAGE);
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
}

TEST_F_TIMEOUT(reason, swapped, NO_TIMEOUT)
{
	char *start;

	use_swap();
	start = unpromoted_blocks();
	advise_each_block(start, MADV_PAGEOUT);
	load_row("huge", "1s", "");
	run_khugepaged();
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	ASSERT_LT(resident_bytes(start, LENGTH), LENGTH);
	EXPECT_SAYS(why(), "[swapped]");
	EXPECT_SAYS(why(), "once the process touches those pages");

	touch(start, LENGTH, PAGE);
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
}

/* Purges the first block, and tells whether why then gives that as the latest reason. */
static bool purge_is_named(char *start, const char **output)
{
	advise(start, PAGE, MADV_DONTNEED);
	touch(start, PAGE, PAGE);
	*output = why();
	return strstr(*output, "(undone)");
}

TEST_F(reason, undone)
{
	char *start = unpromoted_blocks();
	const char *output;

	load_row("huge", "1s", "");
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_TRUE(eventually(purge_is_named(start, &output)));
	EXPECT_SAYS(output, "[undone]");
	EXPECT_SAYS(output, "its decay settings");
	EXPECT_SAYS(output, "being undone again ");
	EXPECT_SAYS(output, "Leaving the block alone for ");
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
}

TEST_F(reason, before_a_pin)
{
	char *start;

	/* Promotion would take a full block first, and leaves these for their bloat. */
	load_row("huge", "1ns", "");
	start = sparse_blocks(BLOCKS);
	load_row("huge", "1s", "");
	unpin(pin(start, LENGTH, 0));
	ASSERT_EQ(LENGTH, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why(), "Before long-term pins: ");
	EXPECT_OMITS(why(), "newer than this command");
}

TEST_F(reason, other_size)
{
	char *start;

	set_size_enabled(MEDIUM, "madvise");
	load_row("huge", "1s", text("huge-%zu,mmap:%zu,,,1s", MEDIUM, LENGTH));
	start = sparse_blocks(BLOCKS);
	ASSERT_EQ(MEDIUM, folio_size(start));
	EXPECT_SAYS(why(), "[other-size]");
}

TEST_F(reason, mapping)
{
	load_row("eager", "100%", "");
	ASSERT_EQ(0, resident_bytes(map_with(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_STACK),
				    LENGTH));
	EXPECT_SAYS(why(), "[mapping]");
}

TEST_F(reason, budget)
{
	set_number(CBMM "eager_max_mb", BLOCK / MB);
	load_row("eager", "100%", "");
	ASSERT_EQ(BLOCK, resident_bytes(map_blocks(BLOCKS), LENGTH));
	EXPECT_SAYS(why(), "[budget]");
	EXPECT_SAYS(why(), "The call had 0 B of its budget left");
}

TEST_F(reason, asked)
{
	load_row("node", "0", "");
	sparse_blocks(BLOCKS);
	EXPECT_SAYS(why(), "[asked]");
	EXPECT_SAYS(why(), "on node 0");
}

TEST_F(reason, policy)
{
	unsigned long first_node = 1;

	ASSERT_EQ(0, syscall(SYS_set_mempolicy, MPOL_BIND, &first_node, 2));
	load_row("node", "0", "");
	sparse_blocks(BLOCKS);
	EXPECT_SAYS(why(), "[policy]");
	EXPECT_OMITS(why(), "[asked]");
}

TEST_HARNESS_MAIN
