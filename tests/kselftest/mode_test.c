// SPDX-License-Identifier: GPL-2.0
/* Switched off, in shadow mode, or without a profile, a process is as on stock. */
#include "fixture.h"

FIXTURE_VARIANT(as_stock) {
	const char *mode;
	bool profiled;
	bool always;
};

typedef FIXTURE_VARIANT(as_stock) setup_t;

CBMM_FIXTURE(as_stock)

FIXTURE_VARIANT_ADD(as_stock, off_always) { "off", true, true };
FIXTURE_VARIANT_ADD(as_stock, off_madvise) { "off", true, false };
FIXTURE_VARIANT_ADD(as_stock, shadow_always) { "shadow", true, true };
FIXTURE_VARIANT_ADD(as_stock, shadow_madvise) { "shadow", true, false };
FIXTURE_VARIANT_ADD(as_stock, no_profile_always) { "on", false, true };
FIXTURE_VARIANT_ADD(as_stock, no_profile_madvise) { "on", false, false };

/* In force, this would make the first block huge, and populate the second. */
static void prepare(const setup_t *variant)
{
	set(CBMM "mode", variant->mode);
	set(THP "enabled", variant->always ? "always" : "madvise");
	set_size_enabled(MEDIUM, "madvise");
	if (variant->profiled)
		load("huge,mmap,0,%zu,1s\nhuge-%zuK,any,,,1ms\neager,mmap,%zu,,100%%",
		     BLOCK, MEDIUM / KB, BLOCK);
}

TEST_F(as_stock, faults)
{
	char *plain, *advised;

	prepare(variant);
	plain = map_blocks(2);
	settle();
	EXPECT_EQ(0, resident_bytes(plain, 2 * BLOCK));
	EXPECT_EQ(0, pool_pages(0));
	touch(plain, 2 * BLOCK, BLOCK);
	EXPECT_EQ(variant->always ? BLOCK : PAGE, folio_size(plain));
	EXPECT_EQ(variant->always ? BLOCK : PAGE, folio_size(plain + BLOCK));

	advised = map_blocks(2);
	advise(advised, 2 * BLOCK, MADV_HUGEPAGE);
	EXPECT_STREQ("HH", touch_blocks(advised, 2));
}

TEST_F(as_stock, smaller_size_that_is_always_on)
{
	prepare(variant);
	set_size_enabled(BLOCK, "never");
	set_size_enabled(MEDIUM / 4, "always");
	EXPECT_EQ(MEDIUM / 4, folio_size(sparse_blocks(1)));
}

TEST_F(as_stock, reads_take_no_memory)
{
	char *start;

	prepare(variant);
	start = map_blocks(2);
	read_pages(start, 2 * BLOCK);
	EXPECT_EQ(0, resident_bytes(start, 2 * BLOCK));
}

TEST_F(as_stock, collapses)
{
	char *start, *advised;

	prepare(variant);
	set(THP "enabled", "madvise");
	start = dense_blocks(2);
	set(THP "enabled", variant->always ? "always" : "madvise");
	/* Makes the process known to khugepaged. */
	advised = map_blocks(1);
	advise(advised, BLOCK, MADV_HUGEPAGE);
	touch(advised, BLOCK, BLOCK);
	settle();
	EXPECT_STREQ("..", block_map(start, 2));
	run_khugepaged();
	EXPECT_STREQ(variant->always ? "HH" : "..", block_map(start, 2));
}

CBMM_FIXTURE_ALWAYS_AND_MADVISE(mode);

TEST_F(mode, shadow_records_what_it_would_do)
{
	const char *path = "/proc/self/mm_decisions";

	set(THP "enabled", variant->enabled);
	set(CBMM "mode", "shadow");
	load("huge,mmap,0,%zu,10ms\nhuge,mmap,%zu,,1ns", BLOCK, BLOCK);
	sparse_blocks(2);
	EXPECT_EQ(1, find_records(path, "row=1 point=fault verdict=grant mode=shadow", NULL));
	EXPECT_EQ(1, find_records(path, "row=2 point=fault verdict=decline mode=shadow", NULL));
}

TEST_F(mode, switch_acts_on_a_loaded_profile)
{
	const char *stock = strcmp(variant->enabled, "always") ? ".." : "HH";

	set(THP "enabled", variant->enabled);
	set(CBMM "mode", "off");
	EXPECT_STREQ("on shadow [off]", read_text(CBMM "mode"));
	load("huge,mmap,0,%zu,10ms", BLOCK);
	EXPECT_STREQ(stock, touch_blocks(map_blocks(2), 2));
	EXPECT_EQ(0, decisions(0, "fault", "pays"));

	set(CBMM "mode", "on");
	EXPECT_STREQ("H.", touch_blocks(map_blocks(2), 2));
	set(CBMM "models/huge", "0");
	EXPECT_STREQ(stock, touch_blocks(map_blocks(2), 2));
}

CBMM_FIXTURE(setting)

TEST_F(setting, bad_value_changes_nothing)
{
	static const char * const bad[][2] = {
		{ CBMM "mode", "sideways" },
		{ CBMM "models/huge", "maybe" },
		{ CBMM "pool_max_mb", "-1" },
		{ CBMM "eager_max_mb", "99999999999999999999" },
		{ CBMM "promote_idle_percent", "101" },
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		const char *before = text("%s", read_text(bad[i][0]));

		EXPECT_GT(0, try_write(bad[i][0], bad[i][1]));
		EXPECT_STREQ(before, read_text(bad[i][0]));
	}
}

TEST_HARNESS_MAIN
