// SPDX-License-Identifier: GPL-2.0
/* A huge page that is mapped by PTEs becomes huge again where it lies, with no copy. */
#include "fixture.h"

#define TAG		0x1111000000000000
#define OTHER_TAG	0x2222000000000000

FIXTURE_VARIANT(in_place) { void (*load)(const char *more_rows); };
CBMM_FIXTURE(in_place)
FIXTURE_VARIANT_ADD(in_place, with_density) { load_latency };
FIXTURE_VARIANT_ADD(in_place, without_density) { load_latency_without_density };

static char *huge_block(void)
{
	char *block = large_pages(BLOCK, BLOCK, BLOCK);

	fill_words(block, BLOCK, TAG);
	return block;
}

static void protect(char *start, size_t length, int protection)
{
	if (mprotect(start, length, protection))
		die("mprotect: %m");
}

static void map_by_ptes(char *block)
{
	protect(block + BLOCK / 2, PAGE, PROT_READ);
	protect(block + BLOCK / 2, PAGE, PROT_READ | PROT_WRITE);
	if (huge_bytes(block, BLOCK) || folio_size(block) != BLOCK)
		die("mprotect did not split the mapping alone");
}

static pid_t start_sharer(const char *block)
{
	pid_t child = fork_until_held();

	if (!child) {
		/* Or it might be promoted itself, and share nothing. */
		load("clear");
		hold();
		_exit(!holds(block, BLOCK, TAG));
	}
	return child;
}

TEST_F(in_place, after_mprotect_and_back)
{
	char *block = huge_block();
	unsigned long frame = page_frame(block);
	long promoted = vmstat("cbmm_promoted_in_place"), allocated = vmstat("thp_collapse_alloc");
	struct record record;
	long faults;

	variant->load("");
	map_by_ptes(block);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(maps_frames(block, frame));
	EXPECT_TRUE(holds(block, BLOCK, TAG));

	faults = page_faults();
	touch(block, BLOCK, PAGE);
	EXPECT_EQ(faults, page_faults());

	EXPECT_EQ(allocated, vmstat("thp_collapse_alloc"));
	EXPECT_EQ(promoted + 1, vmstat("cbmm_promoted_in_place"));
	ASSERT_GT(find_records(DEBUGFS "decisions",
			       text("pid=%d point=promote verdict=grant", getpid()), &record), 0);
	EXPECT_STREQ("in-place", field_text(&record, "supply"));
}

TEST_F(in_place, once_the_child_has_gone)
{
	char *block = huge_block();
	unsigned long frame = page_frame(block);
	pid_t child;

	variant->load("");
	child = start_sharer(block);
	map_by_ptes(block);
	settle();
	EXPECT_STREQ(".", block_map(block, 1));

	EXPECT_EQ(0, finish(child));
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(holds(block, BLOCK, TAG));
	fill_words(block, BLOCK, OTHER_TAG);
	EXPECT_STREQ("H", block_map(block, 1));
	EXPECT_TRUE(maps_frames(block, frame));
}

/* The old frame of the copied page is still part of the huge page, and out of date. */
TEST_F(in_place, page_that_was_copied_on_write_keeps_the_write)
{
	char *block = huge_block();
	pid_t child;

	variant->load("");
	child = start_sharer(block);
	fill_words(block, PAGE, OTHER_TAG);
	EXPECT_EQ(0, finish(child));
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(holds(block, PAGE, OTHER_TAG));
	EXPECT_TRUE(holds(block + PAGE, BLOCK - PAGE, TAG + PAGE));
}

/* Each page's exclusive mark must have been folded into the huge page's. */
TEST_F(in_place, later_child_sees_no_later_write)
{
	char *block = huge_block();
	pid_t child;

	variant->load("");
	map_by_ptes(block);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	child = start_sharer(block);
	fill_words(block, BLOCK, OTHER_TAG);
	EXPECT_EQ(0, finish(child));
	EXPECT_TRUE(holds(block, BLOCK, OTHER_TAG));
}

TEST_F(in_place, needs_no_room_for_a_copy)
{
	unsigned long frame;
	char *block;

	join_cgroup("job");
	block = huge_block();
	frame = page_frame(block);
	variant->load("");
	write_text(CGROUPS "job/memory.max", text("%zu", charge("job") + BLOCK / 4));
	map_by_ptes(block);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(maps_frames(block, frame));
	EXPECT_EQ(0, read_key(CGROUPS "job/memory.events", "max"));
}

TEST_F(in_place, pin_goes_on_seeing_the_writes)
{
	char *block = huge_block(), *view = map(PAGE);
	unsigned long frame = page_frame(block);
	int pinned;

	variant->load("");
	map_by_ptes(block);
	pinned = pin(block + PAGE, PAGE, PIN_LOCKED);
	settle();
	fill_words(block, BLOCK, OTHER_TAG);
	read_pinned(pinned, view);
	EXPECT_TRUE(holds(view, PAGE, OTHER_TAG + PAGE));

	unpin(pinned);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(maps_frames(block, frame));
}

/* Each block then holds parts of two huge pages, and none at its own offset. */
TEST_F(in_place, pages_moved_out_of_line_are_copied)
{
	char *start = large_pages(2 * BLOCK, BLOCK, BLOCK);
	char *moved = reserve_blocks(3) + PAGE, *block = align_up(moved, BLOCK);

	fill_words(start, 2 * BLOCK, TAG);
	variant->load("");
	ASSERT_EQ(moved, mremap(start, 2 * BLOCK, 2 * BLOCK, MREMAP_MAYMOVE | MREMAP_FIXED, moved));
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(holds(moved, 2 * BLOCK, TAG));
}

TEST_F(in_place, heeds_rows_and_advice)
{
	char *start = large_pages(3 * BLOCK, BLOCK, PAGE);

	advise(start + BLOCK, BLOCK, MADV_NOHUGEPAGE);
	variant->load(text("huge,addr,%p,%p,0", start, start + BLOCK));
	for (int i = 0; i < 3; i++)
		map_by_ptes(start + i * BLOCK);
	EXPECT_BECOMES_HUGE(start + 2 * BLOCK, BLOCK, 100);
	settle();
	EXPECT_STREQ("..H", block_map(start, 3));
}

CBMM_FIXTURE(reservation)

static char *filled_reservation(unsigned long *frame)
{
	char *block;

	set(CBMM "models/prezero", "0");
	load_growing(BELIEVED_DENSE);
	block = map_blocks(1);
	fill_words(block, BLOCK / 2, TAG);
	if (!in_reservation(block))
		die("the block has no reservation");
	*frame = page_frame(block);
	fill_words(block, BLOCK, TAG);
	return block;
}

/* While it filled, core mm took it for partly unmapped, and so for one to split. */
TEST_F(reservation, is_left_alone_by_the_shrinker_once_promoted)
{
	unsigned long frame;
	char *block = filled_reservation(&frame);

	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	write_text(SYSCTL_VM "drop_caches", "2");
	EXPECT_STREQ("H", block_map(block, 1));
	EXPECT_TRUE(maps_frames(block, frame));
	EXPECT_TRUE(holds(block, BLOCK, TAG));
}

TEST_F(reservation, is_not_copied_by_khugepaged)
{
	unsigned long frame;
	char *block;

	set(CBMM "models/promote", "0");
	block = filled_reservation(&frame);
	run_khugepaged();
	EXPECT_TRUE(maps_frames(block, frame));
	EXPECT_TRUE(holds(block, BLOCK, TAG));
}

CBMM_FIXTURE(no_profile)

TEST_F(no_profile, split_mapping_waits_for_khugepaged)
{
	char *block;

	fill_pool(0, 1);
	block = dense_blocks(1);
	map_by_ptes(block);
	settle();
	EXPECT_STREQ(".", block_map(block, 1));
}

TEST_HARNESS_MAIN
