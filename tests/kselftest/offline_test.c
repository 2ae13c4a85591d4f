// SPDX-License-Identifier: GPL-2.0
/* Memory that must stay able to go offline. Boot with movablecore=. */
#include <glob.h>
#include <linux/kernel-page-flags.h>

#include "fixture.h"

#define MEMORY		"/sys/devices/system/memory/"
#define POOL_BLOCKS	8
#define MAX_REMOVABLE	8

CBMM_FIXTURE(offline)

static size_t memory_block_size(void)
{
	return strtoul(read_text(MEMORY "block_size_bytes"), NULL, 16);
}

/* Pool pages are the large folios that nobody maps and no list holds. */
static int count_pool_pages(const char *directory)
{
	size_t size = memory_block_size();
	size_t start = size * strtoul(read_text(text("%s/phys_index", directory)), NULL, 16);
	int count = 0;

	for (size_t address = start; address < start + size; address += BLOCK) {
		unsigned long frame = address / PAGE;

		count += frame_has_flag(frame, KPF_COMPOUND_HEAD) &&
			 frame_has_flag(frame + BLOCK / PAGE - 1, KPF_COMPOUND_TAIL) &&
			 !frame_has_flag(frame, KPF_MMAP) && !frame_has_flag(frame, KPF_LRU);
	}
	return count;
}

static int set_state(const char *directory, const char *state)
{
	return try_write(text("%s/state", directory), state);
}

/*
 * Finds the memory blocks that can go offline without a pool, and uses up the
 * other movable ones, which have holes. A new pool must then lie in the former.
 */
static int find_removable(const char **removable)
{
	int count = 0, stuck = 0;
	glob_t blocks;

	if (glob(MEMORY "memory[0-9]*", 0, NULL, &blocks))
		return 0;
	for (int i = 0; i < blocks.gl_pathc; i++) {
		const char *directory = blocks.gl_pathv[i];

		if (strcmp(read_text(text("%s/valid_zones", directory)), "Movable"))
			continue;
		if (count < MAX_REMOVABLE && !set_state(directory, "offline"))
			removable[count++] = directory;
		else
			stuck++;
	}
	if (count && stuck)
		sparse_blocks(stuck * memory_block_size() / BLOCK);
	for (int i = 0; i < count; i++) {
		if (set_state(removable[i], "online_movable"))
			die("%s does not come back", removable[i]);
	}
	return count;
}

TEST_F(offline, memory_that_holds_the_pool)
{
	const char *removable[MAX_REMOVABLE];
	int count = find_removable(removable), evicted = 0;

	if (!count)
		SKIP(return, "needs removable memory");

	fill_pool(0, POOL_BLOCKS);
	for (int i = 0; i < count; i++) {
		evicted += count_pool_pages(removable[i]);
		ASSERT_EQ(0, set_state(removable[i], "offline"));
		EXPECT_STREQ("offline", read_text(text("%s/state", removable[i])));
		ASSERT_TRUE(eventually(pool_pages(0) == POOL_BLOCKS));
	}
	EXPECT_GE(evicted, POOL_BLOCKS / 2);

	load(CARELESS);
	EXPECT_STREQ("HH", touch_blocks(map_blocks(2), 2));
	for (int i = 0; i < count; i++)
		EXPECT_EQ(0, set_state(removable[i], "online_movable"));
}

/* The new page has only what was mapped, and the steps go on. */
TEST_F(offline, memory_that_holds_a_reservation)
{
	const size_t tag = 0x1111000000000000, used = BLOCK / 4;
	const char *removable[MAX_REMOVABLE], *directory = NULL;
	int count = find_removable(removable);
	unsigned long frame = 0;
	char *block = NULL;

	if (!count)
		SKIP(return, "needs removable memory");

	set(CBMM "models/prezero", "0");
	/* So that it is not taken back while the offlining waits */
	load_growing(BELIEVED_DENSE "bloat,any,,,100%");
	set(CBMM "models/promote", "0");
	/* The first few may come from memory that cannot be removed. */
	for (size_t tries = 0; !directory && tries < memory_block_size() / BLOCK; tries++) {
		block = map_blocks(1);
		fill_words(block, used, tag);
		ASSERT_TRUE(in_reservation(block));
		frame = page_frame(block);
		for (int i = 0; i < count; i++)
			if (!strcmp(removable[i],
				    text(MEMORY "memory%lu", frame * PAGE / memory_block_size())))
				directory = removable[i];
	}
	ASSERT_NE(NULL, directory);

	ASSERT_EQ(0, set_state(directory, "offline"));
	EXPECT_NE(frame, page_frame(block));
	for (size_t offset = used; offset < BLOCK; offset += PAGE) {
		*(volatile char *)(block + offset) = 0;
		EXPECT_TRUE(all_zero(block + offset, PAGE));
		fill_words(block + offset, PAGE, tag + offset);
	}
	set(CBMM "models/promote", "1");
	load_growing("");
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(holds(block, BLOCK, tag));
	EXPECT_EQ(0, set_state(directory, "online_movable"));
}

/* The huge zero page cannot move, so a free block of movable memory is of no use to it. */
TEST_F(offline, load_does_not_stall_for_the_zero_page)
{
	const char *removable[MAX_REMOVABLE];
	long stalls, failures;

	if (!find_removable(removable))
		SKIP(return, "needs removable memory");

	write_text(SYSCTL_VM "drop_caches", "2");
	ASSERT_EQ(0, set_state(removable[0], "offline"));
	fragment_memory(16 * BLOCK, PAGE);
	ASSERT_EQ(0, set_state(removable[0], "online_movable"));

	stalls = vmstat("compact_stall") + vmstat("allocstall_normal");
	failures = vmstat("thp_zero_page_alloc_failed");
	load(CARELESS);
	EXPECT_GT(vmstat("thp_zero_page_alloc_failed"), failures);
	EXPECT_EQ(stalls, vmstat("compact_stall") + vmstat("allocstall_normal"));
	EXPECT_TRUE(gets_huge_page());
}

TEST_HARNESS_MAIN
