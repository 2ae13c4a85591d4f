/* SPDX-License-Identifier: GPL-2.0 */
/* For property_test: some mappings, and a plain model of what they must hold. */
#ifndef CBMM_SELFTESTS_PROPERTY_MODEL_H
#define CBMM_SELFTESTS_PROPERTY_MODEL_H

#include <stdint.h>
#include <sys/mman.h>

#include "library.h"

#define PAGE_BYTES	(4 * KB)
#define PAGE_WORDS	(PAGE_BYTES / sizeof(uint64_t))
#define BLOCK_PAGES	512
#define AREAS		3
#define AREA_PAGES	(8 * BLOCK_PAGES)

struct page_model {
	uint32_t stamp;		/* stands for the contents; 0 for zeroes */
	bool lazy;		/* may turn to zeroes at any moment */
	bool pinned;		/* the pin must see what the process sees */
};

struct area {
	char *start;
	bool protected;		/* some of it is not writable */
	/* Its first @growth_pages are written in @order, and @grown of them have been. */
	enum order order;
	size_t growth_pages, grown;
	size_t newest;		/* the page at which that has stopped */
	struct page_model pages[AREA_PAGES];
};

struct model {
	uint32_t last_stamp;
	struct area areas[AREAS];
};

/* Pages begin with any number of zeroes, so that a glance does not tell a used one. */
static inline size_t leading_zeroes(uint32_t stamp)
{
	return stamp ? stamp % PAGE_WORDS : PAGE_WORDS;
}

static inline char *page_at(const struct area *area, size_t page)
{
	return area->start + page * PAGE_BYTES;
}

/* The first word that is wrong, or PAGE_WORDS */
static inline size_t compare_page(const char *address, uint32_t stamp)
{
	const volatile uint64_t *words = (const uint64_t *)address;
	size_t word = 0, zeroes = leading_zeroes(stamp);

	for (; word < zeroes; word++) {
		if (words[word])
			return word;
	}
	while (word < PAGE_WORDS && words[word] == ((uint64_t)stamp << 32) + word)
		word++;
	return word;
}

static inline void expect_contents(const char *view, const char *address, size_t page,
				   uint32_t stamp)
{
	size_t word = compare_page(address, stamp);

	if (word < PAGE_WORDS)
		die("%s finds %#lx in word %zu of page %zu, whose stamp is %#x", view,
		    ((const unsigned long *)address)[word], word, page, stamp);
}

static inline void check_page(struct area *area, size_t page)
{
	struct page_model *model = &area->pages[page];

	if (model->lazy) {
		if (compare_page(page_at(area, page), model->stamp) == PAGE_WORDS)
			return;
		/* Once gone, it must be all gone, and never come back. */
		*model = (struct page_model){};
	}
	expect_contents("a read", page_at(area, page), page, model->stamp);
}

static inline void write_page(struct model *model, struct area *area, size_t page)
{
	volatile uint64_t *words = (uint64_t *)page_at(area, page);
	uint32_t stamp = ++model->last_stamp;
	size_t word = 0, zeroes = leading_zeroes(stamp);

	/* The write would hide a loss. Other pages are not read, so that the fault is a write's. */
	if (area->pages[page].stamp && !area->pages[page].lazy)
		check_page(area, page);
	for (; word < zeroes; word++)
		words[word] = 0;
	for (; word < PAGE_WORDS; word++)
		words[word] = ((uint64_t)stamp << 32) + word;
	area->pages[page].stamp = stamp;
	area->pages[page].lazy = false;
}

static inline void forget_pages(struct area *area, size_t first, size_t count)
{
	memset(&area->pages[first], 0, count * sizeof(area->pages[0]));
}

static inline void protect(struct area *area, size_t first, size_t count, int protection)
{
	if (mprotect(page_at(area, first), count * PAGE_BYTES, protection))
		die("mprotect: %m");
	area->protected = !(protection & PROT_WRITE);
}

static inline void unprotect(struct area *area)
{
	if (area->protected)
		protect(area, 0, AREA_PAGES, PROT_READ | PROT_WRITE);
}

static inline void check_area(struct area *area)
{
	unprotect(area);
	for (size_t page = 0; page < AREA_PAGES; page++)
		check_page(area, page);
}

#endif
