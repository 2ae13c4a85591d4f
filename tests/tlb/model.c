// SPDX-License-Identifier: GPL-2.0
/* The counts that each of these expects follow from the geometry in mmu.h. */
#include <glib.h>

#include "processes.h"

#define RAM_BYTES	(8UL << 20)
#define BLOCK		(1UL << level_shift(LEVEL_PMD))
#define REACH		2048
#define HEAP		(1UL << 32)
#define STACK_TOP	0x7ffc12345000UL
#define KERNEL		0xffff888000000000UL
/* Past the end of RAM, since the model never reads the data */
#define DATA		(1UL << 30)

static char ram[RAM_BYTES] __attribute__((aligned(8)));
static uint64_t used;
static struct mmu mmu;

static uint64_t new_page(void)
{
	used += PAGE_BYTES;
	g_assert_cmpuint(used, <, RAM_BYTES);
	return used;
}

static uint64_t *entry_at(uint64_t table, uint64_t address, enum level wanted)
{
	for (enum level level = LEVEL_PGD;; level--) {
		uint64_t *entry = (uint64_t *)(ram + table) + (address >> level_shift(level)) % 512;

		if (level == wanted)
			return entry;
		if (!*entry || *entry & ENTRY_LEAF)
			*entry = new_page() | ENTRY_PRESENT;
		table = *entry & ENTRY_FRAME;
	}
}

static void map(uint64_t root, uint64_t start, size_t pages, enum level level)
{
	uint64_t flags = ENTRY_PRESENT | (level == LEVEL_PTE ? 0 : ENTRY_LEAF);

	for (size_t offset = 0; offset < pages * PAGE_BYTES; offset += 1UL << level_shift(level))
		*entry_at(root, start + offset, level) = (DATA + offset) | flags;
}

static void exec(uint64_t root, const char *path)
{
	uint64_t page = new_page();

	strcpy(ram + page + PAGE_BYTES - sizeof(uint64_t) - strlen(path) - 1, path);
	*entry_at(root, STACK_TOP - PAGE_BYTES, LEVEL_PTE) = page | ENTRY_PRESENT;
}

static struct space *switch_to(uint64_t root)
{
	mmu_load_root(&mmu, space_of_root(&mmu.ram, root));
	return mmu.user;
}

static uint64_t start_process(size_t pages, enum level level)
{
	uint64_t root = new_page();

	exec(root, "/usr/bin/server");
	map(root, HEAP, pages, level);
	switch_to(root);
	return root;
}

/* Returns what the pass added to the counts of the address's owner. */
static struct tlb_counts pass(uint64_t start, size_t pages)
{
	struct tlb_counts *counts = &(start == KERNEL ? mmu.kernel : mmu.user)->row.counts;

	*counts = (struct tlb_counts) {};
	for (size_t page = 0; page < pages; page++)
		mmu_access(&mmu, start + page * PAGE_BYTES);
	return *counts;
}

static void has_its_reach(void)
{
	start_process(2 * REACH, LEVEL_PTE);
	g_assert_cmpuint(pass(HEAP, 64).walks, ==, 64);
	g_assert_cmpuint(pass(HEAP, 64).misses, ==, 0);
	pass(HEAP, REACH);
	g_assert_cmpuint(pass(HEAP, REACH).misses, ==, REACH);
	g_assert_cmpuint(pass(HEAP, REACH).walks, ==, 0);
	pass(HEAP, 2 * REACH);
	g_assert_cmpuint(pass(HEAP, 2 * REACH).walks, ==, 2 * REACH);
}

/* The frames are those of huge pages in both cases. */
static void sees_how_a_block_is_mapped(void)
{
	uint64_t root = start_process(4096, LEVEL_PMD);

	g_assert_cmpuint(pass(HEAP, 4096).walks, ==, 8);
	map(root, HEAP, 4096, LEVEL_PTE);
	mmu_invalidate_page(&mmu);
	g_assert_cmpuint(pass(HEAP, 4096).walks, ==, 4096);
}

static void skips_the_levels_that_are_cached(void)
{
	start_process(1024, LEVEL_PTE);
	g_assert_cmpuint(pass(HEAP, 1).steps, ==, 4);
	g_assert_cmpuint(pass(HEAP + PAGE_BYTES, 1).steps, ==, 1);
	g_assert_cmpuint(pass(HEAP + BLOCK, 1).steps, ==, 2);
	start_process(1024, LEVEL_PMD);
	g_assert_cmpuint(pass(HEAP, 1).steps, ==, 3);
	g_assert_cmpuint(pass(HEAP + BLOCK, 1).steps, ==, 1);
}

/* A line holds eight entries, and three lines lead to the table. */
static void reads_each_line_of_a_table_once(void)
{
	start_process(512, LEVEL_PTE);
	g_assert_cmpuint(pass(HEAP, 512).far_steps, ==, 64 + 3);
}

/* One pass over 2 MiB fills the cache. */
static void data_evicts_the_tables(void)
{
	uint64_t root = start_process(1024, LEVEL_PTE);

	pass(HEAP, 8);
	switch_to(root);
	g_assert_cmpuint(pass(HEAP, 8).far_steps, ==, 0);
	for (uint64_t offset = 0; offset < BLOCK; offset += LINE_BYTES)
		mmu_access(&mmu, HEAP + BLOCK + offset);
	switch_to(root);
	g_assert_cmpuint(pass(HEAP, 8).far_steps, ==, 4);
}

static void keeps_entries_across_a_switch_but_not_a_flush(void)
{
	uint64_t root = start_process(100, LEVEL_PTE);

	pass(HEAP, 100);
	start_process(100, LEVEL_PTE);
	g_assert_cmpuint(pass(HEAP, 100).walks, ==, 100);
	*entry_at(root, HEAP, LEVEL_PTE) += BLOCK;
	*entry_at(root, HEAP + PAGE_BYTES, LEVEL_PTE) |= ENTRY_ACCESSED | ENTRY_DIRTY;
	switch_to(root);
	g_assert_cmpuint(pass(HEAP, 100).walks, ==, 1);
	switch_to(root);
	g_assert_cmpuint(pass(HEAP, 100).walks, ==, 100);
}

static void counts_the_kernel_apart(void)
{
	uint64_t root = start_process(0, LEVEL_PTE);

	map(root, KERNEL, 10, LEVEL_PTE);
	g_assert_cmpuint(pass(KERNEL, 10).walks, ==, 10);
	g_assert_cmpuint(switch_to(root)->row.counts.walks, ==, 0);
	g_assert_cmpuint(pass(KERNEL, 10).walks, ==, 0);
}

static void names_processes(void)
{
	uint64_t root = start_process(0, LEVEL_PTE);
	struct space *first = mmu.user;

	g_assert_cmpstr(first->row.program, ==, "server");
	*entry_at(root, STACK_TOP - PAGE_BYTES, LEVEL_PTE) = 0;
	g_assert_true(switch_to(root) == first);
	exec(root, "./a-name-that-is-longer-than-a-row-has-room-for");
	g_assert_cmpstr(switch_to(root)->row.program, ==, "a-name-that-is-longer-than-a-ro");
	g_assert_true(mmu.user == space_of_root(&mmu.ram, root));
	g_assert_cmpstr(first->row.program, ==, "server");
}

static void ignores_what_is_not_mapped(void)
{
	uint64_t root = start_process(1, LEVEL_PTE);

	g_assert_cmpuint(pass(HEAP + PAGE_BYTES, 1).misses, ==, 0);
	*entry_at(root, HEAP, LEVEL_PMD) = RAM_BYTES | ENTRY_PRESENT;
	g_assert_cmpuint(pass(HEAP, 1).misses, ==, 0);
}

#define ADD(test)	g_test_add_func("/tlb/" #test, test)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	mmu.ram = (struct ram) { ram, sizeof(ram) };
	mmu.kernel = space_by_index(0);
	ADD(has_its_reach);
	ADD(sees_how_a_block_is_mapped);
	ADD(skips_the_levels_that_are_cached);
	ADD(reads_each_line_of_a_table_once);
	ADD(data_evicts_the_tables);
	ADD(keeps_entries_across_a_switch_but_not_a_flush);
	ADD(counts_the_kernel_apart);
	ADD(names_processes);
	ADD(ignores_what_is_not_mapped);
	return g_test_run();
}
