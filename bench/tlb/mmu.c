// SPDX-License-Identifier: GPL-2.0
/*
 * The emulated CPU has no PCIDs, so its kernel counts on every switch to empty
 * the TLB. A real one keeps entries across a switch, and is told which are stale.
 * The model gets the same effect by making the page table's entry a part of the
 * key: once that has changed, the lookup misses.
 */
#include <string.h>

#include "mmu.h"

/* No virtual address has this bit alone. */
#define TABLE_LINE	(1UL << 62)

static uint64_t mix(uint64_t key, uint64_t more)
{
	return (key * 0x9e3779b97f4a7c15UL) ^ more;
}

/* Returns whether it was in level 2. */
static bool touch_line(struct mmu *mmu, uint64_t address)
{
	uint64_t line = address / LINE_BYTES;

	return lru_finds_or_adds(mmu->lines, line, line + 1);
}

/* The highest level that a walk has to read. The caches hold no leaves. */
static enum level first_step(struct mmu *mmu, uint64_t address, enum level leaf)
{
	if (leaf < LEVEL_PMD &&
	    lru_finds_or_adds(mmu->walk_caches.pmd, 0, (address >> level_shift(LEVEL_PMD)) + 1))
		return LEVEL_PTE;
	if (leaf < LEVEL_PUD &&
	    lru_finds_or_adds(mmu->walk_caches.pud, 0, (address >> level_shift(LEVEL_PUD)) + 1))
		return LEVEL_PMD;
	if (lru_finds_or_adds(mmu->walk_caches.pgd, 0, (address >> level_shift(LEVEL_PGD)) + 1))
		return LEVEL_PUD;
	return LEVEL_PGD;
}

static void walk(struct mmu *mmu, uint64_t address, const struct translation *found,
		 struct tlb_counts *counts)
{
	counts->walks++;
	for (int level = first_step(mmu, address, found->leaf); level >= (int)found->leaf; level--) {
		counts->steps++;
		counts->far_steps += !touch_line(mmu, found->entry_addresses[level] | TABLE_LINE);
	}
}

static void miss(struct mmu *mmu, uint64_t address)
{
	struct space *space = (int64_t)address < 0 ? mmu->kernel : mmu->user;
	struct translation found;
	uint64_t page, entry;

	if (!translate(&mmu->ram, mmu->user->root, address, &found))
		return;
	space->row.counts.misses++;
	/* A page of 1 GiB is held as pieces of 2 MiB. */
	page = address >> level_shift(found.leaf == LEVEL_PTE ? LEVEL_PTE : LEVEL_PMD);
	if (found.leaf == LEVEL_PTE)
		lru_finds_or_adds(mmu->first_level.base, page, page + 1);
	else
		lru_finds_or_adds(mmu->first_level.huge, page, page + 1);

	entry = found.leaf_entry & ~(ENTRY_ACCESSED | ENTRY_DIRTY);
	if (!lru_finds_or_adds(mmu->second_level, page, mix(mix(space->tag, page), entry)))
		walk(mmu, address, &found, &space->row.counts);
}

/* A key is a page's number, plus one. */
void mmu_access_far(struct mmu *mmu, uint64_t address)
{
	uint64_t base = address >> level_shift(LEVEL_PTE), huge = address >> level_shift(LEVEL_PMD);

	if (!lru_finds(mmu->first_level.base, base, base + 1) &&
	    !lru_finds(mmu->first_level.huge, huge, huge + 1))
		miss(mmu, address);
	touch_line(mmu, address);
}

/* Nothing is priced in the first level, so it need not know which page. */
void mmu_invalidate_page(struct mmu *mmu)
{
	memset(&mmu->first_level, 0, sizeof(mmu->first_level));
	memset(mmu->near_lines, 0, sizeof(mmu->near_lines));
	memset(&mmu->walk_caches, 0, sizeof(mmu->walk_caches));
}

/* To load the root that is in use is to flush. */
void mmu_load_root(struct mmu *mmu, struct space *space)
{
	if (space == mmu->user || !space->tag)
		space->tag = ++mmu->last_tag;
	mmu->user = space;
	mmu_invalidate_page(mmu);
}
