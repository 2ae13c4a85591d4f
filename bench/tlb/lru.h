/* SPDX-License-Identifier: GPL-2.0 */
/* A set-associative cache of non-zero keys. A set is an array, with the latest key first. */
#ifndef TLB_LRU_H
#define TLB_LRU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array)	(sizeof(array) / sizeof(*(array)))

static inline void set_put_first(uint64_t *set, size_t way, uint64_t key)
{
	for (; way; way--)
		set[way] = set[way - 1];
	set[0] = key;
}

static inline bool set_finds(uint64_t *set, size_t ways, uint64_t key)
{
	for (size_t way = 0; way < ways; way++) {
		if (set[way] == key) {
			set_put_first(set, way, key);
			return true;
		}
	}
	return false;
}

static inline bool set_finds_or_adds(uint64_t *set, size_t ways, uint64_t key)
{
	if (set_finds(set, ways, key))
		return true;
	set_put_first(set, ways - 1, key);
	return false;
}

/* @cache is an array of sets. */
#define lru_finds(cache, index, key) \
	set_finds((cache)[(index) % COUNT(cache)], COUNT(*(cache)), key)
#define lru_finds_or_adds(cache, index, key) \
	set_finds_or_adds((cache)[(index) % COUNT(cache)], COUNT(*(cache)), key)

#endif
