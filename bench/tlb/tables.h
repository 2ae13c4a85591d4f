/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the four-level page tables of an x86-64 guest. */
#ifndef TLB_TABLES_H
#define TLB_TABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_SHIFT	12
#define PAGE_BYTES	(1UL << PAGE_SHIFT)
#define LEVEL_BITS	9

#define ENTRY_PRESENT	(1UL << 0)
#define ENTRY_ACCESSED	(1UL << 5)
#define ENTRY_DIRTY	(1UL << 6)
#define ENTRY_LEAF	(1UL << 7)
#define ENTRY_FRAME	0x000ffffffffff000UL

enum level { LEVEL_PTE, LEVEL_PMD, LEVEL_PUD, LEVEL_PGD, NR_LEVELS };

/* Physical memory, from address 0 */
struct ram {
	char *bytes;
	size_t size;
};

struct translation {
	enum level leaf;
	uint64_t leaf_entry;
	uint64_t entry_addresses[NR_LEVELS];
	uint64_t physical;
};

static inline unsigned int level_shift(enum level level)
{
	return PAGE_SHIFT + LEVEL_BITS * level;
}

bool translate(const struct ram *ram, uint64_t root, uint64_t address, struct translation *found);
const char *highest_user_page(const struct ram *ram, uint64_t root);

#endif
