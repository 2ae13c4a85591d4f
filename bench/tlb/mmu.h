/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How one core of an Intel Xeon of the Emerald Rapids generation translates the
 * addresses of data. docs/modelled-time.md says what is left out.
 */
#ifndef TLB_MMU_H
#define TLB_MMU_H

#include "lru.h"
#include "query.h"
#include "tables.h"

#define LINE_BYTES	64

/* Its tag stands for a PCID. With a new one, it has nothing in the second level. */
struct space {
	uint64_t root;
	uint64_t tag;
	struct tlb_row row;
};

/* Each cache is [sets][ways]. */
struct mmu {
	struct ram ram;
	struct space *user, *kernel;
	uint64_t last_tag;
	struct {
		uint64_t base[16][6];
		uint64_t huge[8][4];
	} first_level;
	uint64_t second_level[128][16];
	struct {
		uint64_t pmd[1][32];
		uint64_t pud[1][4];
		uint64_t pgd[1][2];
	} walk_caches;
	/* Level 1 has one way. A hit there is taken for one in the first-level TLB too. */
	uint64_t near_lines[512];
	/* The 2 MiB of level 2: tables by physical address, and data by virtual */
	uint64_t lines[2048][16];
};

void mmu_access_far(struct mmu *mmu, uint64_t address);
void mmu_load_root(struct mmu *mmu, struct space *space);
void mmu_invalidate_page(struct mmu *mmu);

/* Inline, since it runs for every load and store. */
static inline void mmu_access(struct mmu *mmu, uint64_t address)
{
	uint64_t line = address / LINE_BYTES, *near = &mmu->near_lines[line % COUNT(mmu->near_lines)];

	if (*near == line + 1)
		return;
	*near = line + 1;
	mmu_access_far(mmu, address);
}

#endif
