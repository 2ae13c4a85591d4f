// SPDX-License-Identifier: GPL-2.0
/* What why, show, stat and doctor say of memory under a density row. */
#include "says.h"

/* A length that nothing else in the test or in the command maps */
#define BLOCKS	13
#define LENGTH	(BLOCKS * BLOCK)

CBMM_FIXTURE(steps);

/* The density row is row 2. */
static void load_density(const char *value, const char *more_rows)
{
	set(CBMM "pool_max_mb", "0");
	load("huge,mmap:%zu,,,10ms\ndensity,mmap:%zu,,,%s\n%s", LENGTH, LENGTH, value, more_rows);
}

static const char *on_self(const char *verb)
{
	return cbmm(text("%s %d", verb, getpid()));
}

/* What why says from the density row on */
static const char *why_density(void)
{
	return strstr(why(), "Row 2: density,") ?: "no density row";
}

static char *grow_by_steps(void)
{
	load_density("auto", "stall,,,,50us");
	return dense_blocks(BLOCKS);
}

TEST_F(steps, a_fill_takes_steps_and_then_reservations)
{
	grow_by_steps();
	EXPECT_SAYS(why_density(), "In steps of several pages: ");
	EXPECT_SAYS(why_density(), "In reserving huge pages to map piece by piece: ");
	EXPECT_SAYS(why_density(), "iB had proved dense.");
	EXPECT_OMITS(why(), "newer than this command");
	EXPECT_SAYS(on_self("why --json"), "\"point\":\"reserve\"");
	EXPECT_SAYS(on_self("why --json"), "\"proven\":");
	EXPECT_SAYS(on_self("show --map"), "asked: growth by steps, with the density learned");
	EXPECT_SAYS(on_self("doctor"), "No problems found.");
}

TEST_F(steps, a_full_reservation_is_promoted_in_place)
{
	char *start;

	load_density("100%", "stall,,,,50us");
	start = dense_blocks(BLOCKS);
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_SAYS(why(), text("%zu MiB lay in one huge page already", BLOCK / MB));
	EXPECT_SAYS(on_self("show --map"), "expecting 100% of a block");
}

/* Here and below, what why advises must turn the verdict. */
TEST_F(steps, sparse)
{
	load_density("auto", "");
	ASSERT_EQ(BLOCKS * PAGE, resident_bytes(sparse_blocks(BLOCKS), LENGTH));
	EXPECT_SAYS(why(), "[sparse] ");
	EXPECT_SAYS(why(), "That is normal under a density row");
	EXPECT_SAYS(why(), "a density row of 100% starts with it");
	EXPECT_SAYS(why_density(), "No step yet");
	EXPECT_SAYS(on_self("doctor"), "No problems found.");

	load("huge,mmap:%zu,,,10ms\ndensity,mmap:%zu,,,100%%", LENGTH, LENGTH);
	EXPECT_EQ(BLOCK, huge_bytes(sparse_blocks(BLOCKS), BLOCK));
}

/* A huge page of which only the first half is written */
static char *guess_wrongly(void)
{
	char *start = map_blocks(BLOCKS);

	touch(start, BLOCK / 2, PAGE);
	return start;
}

TEST_F(steps, a_wrong_guess_is_taken_back)
{
	char *start;

	load_density("100%", "");
	guess_wrongly();
	ASSERT_TRUE(eventually(decisions(0, "take-back", "bloat")));
	EXPECT_SAYS(why_density(), "In reviewing guesses: 1 taken back, 0 kept. [bloat] 1 time");
	EXPECT_SAYS(why_density(), "was taken back (bloat).");
	EXPECT_SAYS(why_density(), "a bloat row of 50% would have kept it");

	load("huge,mmap:%zu,,,10ms\ndensity,mmap:%zu,,,100%%\nbloat,,,,50%%", LENGTH, LENGTH);
	start = guess_wrongly();
	ASSERT_TRUE(eventually(decisions(0, "take-back", "used")));
	EXPECT_EQ(BLOCK, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why_density(), "0 taken back, 1 kept. [used] 1 time: the guess was right");
	EXPECT_SAYS(why_density(), "was kept (used).");
}

TEST_F(steps, promotion_waits_for_the_review)
{
	char *start;

	load_density("100%", "stall,,,,50us");
	start = map_blocks(BLOCKS);
	touch(start, LENGTH, 2 * PAGE);
	ASSERT_TRUE(eventually(decisions(0, "promote", "sparse")));
	EXPECT_SAYS(why(), "it is not yet known whether they are used");
}

TEST_F(steps, doctor_notes_many_wrong_guesses)
{
	load_density("100%", "");
	sparse_blocks(BLOCKS);
	ASSERT_TRUE(eventually(decisions(0, "take-back", "bloat") >= 4));
	EXPECT_SAYS(on_self("doctor"), "[taken-back] Row 2");
	EXPECT_SAYS(on_self("doctor"), "exit=0");
}

TEST_F(steps, a_reservation_without_a_free_page_has_its_own_advice)
{
	set(CBMM "pool_max_mb", "0");
	fragment_memory(64 * MB, PAGE);
	grow_by_steps();
	EXPECT_SAYS(why_density(), "[no-free-page] ");
	EXPECT_SAYS(why_density(), "the memory grows by smaller pages");
	EXPECT_OMITS(why_density(), "fault_compact_us");
}

TEST_F(steps, a_limit_of_zero_is_named)
{
	static const char * const limits[] = { "stall", "bloat" };

	for (int i = 0; i < ARRAY_SIZE(limits); i++) {
		load("huge,mmap:%zu,,,10ms\ndensity,mmap:%zu,,,auto\n%s,,,,0%s", LENGTH, LENGTH,
		     limits[i], i ? "%" : "");
		dense_blocks(BLOCKS);
		EXPECT_EQ(0, decisions(0, "step", "pays") + decisions(0, "reserve", "pays"));
		EXPECT_SAYS(why_density(), text("[no-steps] This density row gives no steps, since its memory has a %s row of 0",
						limits[i]));
		EXPECT_SAYS(on_self("doctor"), "Problems: [no-steps] Row 2");
	}
}

TEST_F(steps, small_mappings_need_no_other_row)
{
	load("huge,mmap:%1$zu,,,10ms\ndensity,mmap:%1$zu,,,auto", BLOCK / 2);
	touch(map(BLOCK / 2), BLOCK / 2, PAGE);
	EXPECT_SAYS(why(), "[too-small]");
	EXPECT_OMITS(why(), "Use a huge-SIZE row");
	EXPECT_SAYS(why_density(), "In steps of several pages: ");
}

TEST_F(steps, shadow_mode_is_said_to_decide_none)
{
	set(CBMM "mode", "shadow");
	grow_by_steps();
	EXPECT_SAYS(why(), "It decides no steps for density rows.");
	EXPECT_OMITS(why(), "In steps of several pages");
}

static long counted_kib(const char *counter)
{
	return vmstat(counter) * PAGE / KB;
}

TEST_F(steps, stat_shows_the_kernels_figures)
{
	char *start = grow_by_steps();

	EXPECT_BECOMES_HUGE(start, LENGTH, 90);
	load_density("100%", "");
	guess_wrongly();
	ASSERT_TRUE(eventually(decisions(0, "take-back", "bloat")));
	unmap(start, LENGTH);
	load("clear");
	settle();

	EXPECT_SAYS(cbmm("stat"), text(" step %ld %ld reserve %ld %ld take-back %ld %ld ",
				       vmstat("cbmm_step_grant"), vmstat("cbmm_step_decline"),
				       vmstat("cbmm_reserve_grant"), vmstat("cbmm_reserve_decline"),
				       vmstat("cbmm_take_back_grant"),
				       vmstat("cbmm_take_back_decline")));
	EXPECT_SAYS(cbmm("stat"), text(" %ld in place, with no copy", vmstat("cbmm_promoted_in_place")));
	EXPECT_SAYS(cbmm("stat"), text("%ld taken back, which freed", vmstat("cbmm_take_back_grant")));
	EXPECT_STREQ(text("%ld %ld %ld %ld 0 0 0 0 exit=0", counted_kib("cbmm_step_pages"),
			  vmstat("cbmm_reserve_grant"), counted_kib("cbmm_taken_back"),
			  vmstat("cbmm_promoted_in_place")),
		     cbmm("stat --steps 0.05 2 | awk 'NR > 2 { print $3, $4, $8, $10 }'"));
	EXPECT_SAYS(cbmm("stat --prometheus | grep take"),
		    text("cbmm_decisions_total{point=\"take-back\",verdict=\"grant\"} %ld ",
			 vmstat("cbmm_take_back_grant")));
	EXPECT_SAYS(cbmm("stat --prometheus | grep take"),
		    text("cbmm_taken_back_total %ld ", vmstat("cbmm_taken_back")));
	EXPECT_OMITS(cbmm("stat 0.05 1"), "used:");
	EXPECT_OMITS(cbmm("doctor"), "[no-density]");
}

TEST_HARNESS_MAIN
