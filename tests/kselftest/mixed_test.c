// SPDX-License-Identifier: GPL-2.0
/* Unmovable pages in movable memory. Boot with mixed_pageblocks=on. */
#include <linux/kernel-page-flags.h>

#include "fixture.h"
#include "proc_memory.h"

#define HOLES		(33 * BLOCK)
#define BLOCK_PAGES	(BLOCK / PAGE)
#define CENSUS		CBMM "node0/"

CBMM_FIXTURE(mixed)

#define NEED_TRACKING() do {						\
	if (access(CENSUS "mixed_pageblocks", F_OK))			\
		SKIP(return, "needs mixed_pageblocks=on");		\
} while (0)

static void punch_holes(char *start)
{
	size_t pages = HOLES / PAGE;

	for (size_t i = 0; i < pages / 2; i++)
		advise(start + random() % pages * PAGE, PAGE, MADV_DONTNEED);
}

/* Fills some 66 blocks with pages, and frees a fifth of them in no order. */
static char *riddle_memory(void)
{
	char *start;

	/* An odd grain leaves holes where the strides of the free scanner can find them. */
	fragment_memory(HOLES, 3 * PAGE);
	start = map(HOLES);
	advise(start, HOLES, MADV_NOHUGEPAGE);
	touch(start, HOLES * 7 / 8, PAGE);
	punch_holes(start);
	return start;
}

/* For each block of physical memory, its pages that have @flag; ends with a negative. */
static int *count_by_block(int flag)
{
	int fd = open_file("/proc/kpageflags", O_RDONLY), *counts = NULL;
	uint64_t flags[BLOCK_PAGES];

	for (size_t block = 0; ; block++) {
		counts = reallocarray(counts, block + 1, sizeof(*counts));
		if (read_page_entries(fd, block * BLOCK_PAGES, BLOCK_PAGES, flags) != BLOCK_PAGES) {
			counts[block] = -1;
			close(fd);
			return counts;
		}
		counts[block] = 0;
		for (size_t i = 0; i < BLOCK_PAGES; i++)
			counts[block] += flags[i] >> flag & 1;
	}
}

static int blocks_with_page_tables(void)
{
	int blocks = 0;

	for (const int *count = count_by_block(KPF_PGTABLE); *count >= 0; count++)
		blocks += !!*count;
	return blocks;
}

TEST_F(mixed, one_block_is_used_up_before_the_next_is_spoiled)
{
	int before, after;

	NEED_TRACKING();
	riddle_memory();
	before = blocks_with_page_tables();
	page_tables(3 * BLOCK_PAGES);
	after = blocks_with_page_tables();

	/* Each block has room for a fifth of its size. */
	EXPECT_GT(after, before);
	EXPECT_LE(after - before, 3 * 5 + 3);
	EXPECT_TRUE(eventually(read_number(CENSUS "mixed_pageblocks") >= (after - before) / 2));
	EXPECT_GE(read_number(CENSUS "unmovable_pageblocks"), after - before);
}

/* Compacts all memory, and counts the pages that entered or left the @spoiled blocks. */
static int compact_and_count_moves(const int *spoiled)
{
	int *before = count_by_block(KPF_LRU), *after, moves = 0;

	write_text(SYSCTL_VM "compact_memory", "1");
	after = count_by_block(KPF_LRU);
	for (int block = 0; spoiled[block] >= 0; block++)
		moves += spoiled[block] ? abs(after[block] - before[block]) : 0;
	return moves;
}

TEST_F(mixed, compaction_leaves_a_block_alone_until_it_is_pure)
{
	size_t count = 8 * BLOCK_PAGES;
	char *start, *tables;
	int *spoiled;
	long peak;

	NEED_TRACKING();
	start = riddle_memory();
	tables = page_tables(count);
	/* Leaves the spoiled blocks holes that compaction could fill. */
	punch_holes(start);
	spoiled = count_by_block(KPF_PGTABLE);
	ASSERT_TRUE(eventually((peak = read_number(CENSUS "mixed_pageblocks")) >= 16));
	/* A few pages may join the LRU meanwhile. */
	EXPECT_LT(compact_and_count_moves(spoiled), 64);

	unmap(tables, count * BLOCK);
	EXPECT_TRUE(eventually(read_number(CENSUS "mixed_pageblocks") <= peak / 2));
	EXPECT_GT(compact_and_count_moves(spoiled), BLOCK_PAGES);
}

TEST_HARNESS_MAIN
