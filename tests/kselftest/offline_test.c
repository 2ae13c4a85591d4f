// SPDX-License-Identifier: GPL-2.0
/* Memory goes offline although the pool is in it. Boot with movablecore=. */
#include <glob.h>
#include <linux/kernel-page-flags.h>

#include "fixture.h"

#define MEMORY		"/sys/devices/system/memory/"
#define POOL_BLOCKS	8

CBMM_FIXTURE(offline)

/* Pool pages are the large folios that nobody maps and no list holds. */
static int count_pool_pages(const char *directory)
{
	size_t size = strtoul(read_text(MEMORY "block_size_bytes"), NULL, 16);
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

static bool is_movable(const char *directory)
{
	return !strcmp(read_text(text("%s/valid_zones", directory)), "Movable");
}

TEST_F(offline, memory_that_holds_the_pool)
{
	int movable = 0, evicted = 0;
	glob_t blocks;

	if (glob(MEMORY "memory[0-9]*", 0, NULL, &blocks))
		SKIP(return, "needs memory hotplug");
	for (int i = 0; i < blocks.gl_pathc; i++)
		movable += is_movable(blocks.gl_pathv[i]);
	if (!movable)
		SKIP(return, "needs movable memory");

	fill_pool(0, POOL_BLOCKS);
	for (int i = 0; i < blocks.gl_pathc; i++) {
		const char *directory = blocks.gl_pathv[i];

		if (!is_movable(directory))
			continue;
		ASSERT_TRUE(eventually(pool_pages(0) == POOL_BLOCKS));
		evicted += count_pool_pages(directory);
		set(text("%s/state", directory), "offline");
		EXPECT_STREQ("offline", read_text(text("%s/state", directory)));
	}
	EXPECT_GE(evicted, POOL_BLOCKS);

	ASSERT_TRUE(eventually(pool_pages(0) == POOL_BLOCKS));
	load(CARELESS);
	EXPECT_STREQ("HH", touch_blocks(map_blocks(2), 2));
}

TEST_HARNESS_MAIN
