// SPDX-License-Identifier: GPL-2.0
#include "tables.h"

#define ENTRIES		(1 << LEVEL_BITS)

static uint64_t read_entry(const struct ram *ram, uint64_t address)
{
	return address < ram->size ? *(uint64_t *)(ram->bytes + address) : 0;
}

static bool is_leaf(uint64_t entry, enum level level)
{
	return level == LEVEL_PTE || entry & ENTRY_LEAF;
}

static uint64_t physical(uint64_t entry, enum level level, uint64_t address)
{
	uint64_t offset_mask = (1UL << level_shift(level)) - 1;

	return (entry & ENTRY_FRAME & ~offset_mask) | (address & offset_mask);
}

bool translate(const struct ram *ram, uint64_t root, uint64_t address, struct translation *found)
{
	uint64_t entry = root;

	for (enum level level = LEVEL_PGD;; level--) {
		uint64_t index = (address >> level_shift(level)) % ENTRIES;

		found->entry_addresses[level] = (entry & ENTRY_FRAME) + index * sizeof(entry);
		entry = read_entry(ram, found->entry_addresses[level]);
		if (!(entry & ENTRY_PRESENT))
			return false;
		if (is_leaf(entry, level)) {
			found->leaf = level;
			found->leaf_entry = entry;
			found->physical = physical(entry, level, address);
			return true;
		}
	}
}

static const char *highest_page(const struct ram *ram, uint64_t table, enum level level, int index)
{
	while (index--) {
		uint64_t entry = read_entry(ram, (table & ENTRY_FRAME) + index * sizeof(entry));
		uint64_t last = physical(entry, level, -PAGE_BYTES);
		const char *page;

		if (!(entry & ENTRY_PRESENT))
			continue;
		if (is_leaf(entry, level))
			return last < ram->size ? ram->bytes + last : NULL;
		page = highest_page(ram, entry, level - 1, ENTRIES);
		if (page)
			return page;
	}
	return NULL;
}

const char *highest_user_page(const struct ram *ram, uint64_t root)
{
	return highest_page(ram, root, LEVEL_PGD, ENTRIES / 2);
}
