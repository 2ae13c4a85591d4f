// SPDX-License-Identifier: GPL-2.0
/* A profile beside the prctl that allows only advised memory, and beside guard pages. */
#include <sys/prctl.h>

#include "fixture.h"

#ifndef PR_THP_DISABLE_EXCEPT_ADVISED
#define PR_THP_DISABLE_EXCEPT_ADVISED	2
#endif
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL		102
#endif

CBMM_FIXTURE(advised)

static void allow_only_advised(void)
{
	set(THP "enabled", "always");
	if (prctl(PR_SET_THP_DISABLE, 1, PR_THP_DISABLE_EXCEPT_ADVISED, 0, 0))
		die("prctl: %m");
}

TEST_F(advised, a_profile_is_the_advice_while_it_lasts)
{
	allow_only_advised();
	EXPECT_FALSE(gets_huge_page());
	load("huge,mmap,0,%zu,10ms", BLOCK);
	EXPECT_STREQ("H.", touch_blocks(map_blocks(2), 2));
	load("clear");
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(advised, memory_grows_and_is_promoted)
{
	char *start;

	allow_only_advised();
	load_growing("");
	start = dense_blocks(8);
	EXPECT_BECOMES_HUGE(start, 8 * BLOCK, 100);
	EXPECT_TRUE(intact(start, 8 * BLOCK, PAGE));
}

TEST_F(advised, advice_against_still_wins)
{
	char *start = map_blocks(2);

	allow_only_advised();
	advise(start, BLOCK, MADV_NOHUGEPAGE);
	load(CARELESS);
	EXPECT_STREQ(".H", touch_blocks(start, 2));
}

FIXTURE_VARIANT(guard) {
	bool grows;
};

CBMM_FIXTURE(guard)

FIXTURE_VARIANT_ADD(guard, collapsed) { false };
FIXTURE_VARIANT_ADD(guard, grown) { true };

static bool readable(const char *address)
{
	int ends[2];
	bool copied;

	if (pipe(ends))
		die("pipe: %m");
	copied = write(ends[1], address, 1) == 1;
	close(ends[0]);
	close(ends[1]);
	return copied;
}

TEST_F(guard, page_stays_a_guard)
{
	char *start, *guard;

	if (variant->grows)
		load_growing("");
	else
		load(CARELESS COLLAPSE_ONLY);
	start = map_blocks(4);
	guard = start + 2 * BLOCK + BLOCK / 2;
	advise(guard, PAGE, MADV_GUARD_INSTALL);
	touch(start, guard - start, PAGE);
	touch(guard + PAGE, start + 4 * BLOCK - guard - PAGE, PAGE);
	EXPECT_BECOMES_HUGE(start, 2 * BLOCK, 100);
	settle();
	EXPECT_STREQ("HH.H", block_map(start, 4));
	EXPECT_FALSE(readable(guard));
	EXPECT_TRUE(readable(guard + PAGE));
	EXPECT_TRUE(intact(start, guard - start, PAGE));
}

TEST_HARNESS_MAIN
