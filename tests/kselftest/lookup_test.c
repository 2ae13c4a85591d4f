// SPDX-License-Identifier: GPL-2.0
/*
 * The index agrees with a plain search for the first row, on seeded random
 * profiles. Eager rows of 0% and 100% show the answer for every single page.
 */
#include <limits.h>

#include "fixture.h"

#define SEEDS		200
#define MOST_ROWS	24
#define MAPPINGS	6
/* All amounts are in pages, and small, so that rows often overlap. */
#define LONGEST		12
#define SLOT		(2 * LONGEST)
#define OPEN		LONG_MAX

enum region { ANY, ADDR, HEAP, MMAP, MMAP_RANGE, MMAP_SIZE, MMAP_NTH, NR_REGIONS };

struct row {
	enum region region;
	long shortest, longest, ordinal;
	long start, end;
	bool eager;
};

/* The heap has no length. */
struct area {
	char *origin;
	long length, remapped, ordinal;
};

static struct row rows[MOST_ROWS];
static int nr_rows;
static char *arena;

CBMM_FIXTURE(lookup)

static long some_length(void)
{
	return LONGEST - random() % 3 * 3;
}

static struct row random_row(long heap_top)
{
	struct row row = { .region = random() % NR_REGIONS, .end = OPEN, .eager = random() % 2 };

	/* It hides every later row, so it is rare. */
	if (row.region == ANY && random() % 4)
		row.region = MMAP_NTH;
	if (row.region == ANY)
		return row;

	row.shortest = some_length();
	row.longest = row.shortest + random() % LONGEST;
	row.ordinal = random() % 3;
	row.start = random() % LONGEST;
	if (row.region == ADDR)
		row.start += (uintptr_t)arena / PAGE + random() % MAPPINGS * SLOT;
	if (row.region == HEAP)
		row.start += heap_top;
	if (random() % 8)
		row.end = row.start + 1 + random() % LONGEST;
	return row;
}

/* A few bytes short, which the kernel must round up */
static size_t bytes(long pages)
{
	return pages * PAGE - random() % 2 * 100;
}

static const char *region_text(const struct row *row)
{
	static const char * const names[] = { "any", "addr", "heap", "mmap" };

	switch (row->region) {
	case MMAP_RANGE:
		return text("mmap:%zu-%zu", row->shortest * PAGE - 100, bytes(row->longest));
	case MMAP_SIZE:
		return text("mmap:%zu", bytes(row->shortest));
	case MMAP_NTH:
		return text("mmap:%zu:%ld", bytes(row->shortest), row->ordinal);
	default:
		return names[row->region];
	}
}

static void load_random_rows(long heap_top)
{
	char profile[MOST_ROWS * 80] = "";

	nr_rows = 1 + random() % MOST_ROWS;
	for (struct row *row = rows; row < rows + nr_rows; row++) {
		*row = random_row(heap_top);
		strcat(profile, text("eager,%s,%s,%s,%d%%\n", region_text(row),
				     row->start ? text("%zu", row->start * PAGE + random() % PAGE) : "",
				     row->end == OPEN ? "" : text("%zu", row->end * PAGE),
				     100 * row->eager));
	}
	load_into(0, profile);
}

static bool names(const struct row *row, const struct area *area)
{
	switch (row->region) {
	case HEAP:
		return !area->length;
	case MMAP:
		return area->length;
	case MMAP_RANGE:
		return (area->length >= row->shortest && area->length <= row->longest) ||
		       (area->remapped >= row->shortest && area->remapped <= row->longest);
	case MMAP_SIZE:
		return area->length == row->shortest || area->remapped == row->shortest;
	case MMAP_NTH:
		return area->length == row->shortest && area->ordinal == row->ordinal;
	default:
		return true;
	}
}

static bool first_row_is_eager(const struct area *area, long page)
{
	for (const struct row *row = rows; row < rows + nr_rows; row++) {
		long offset = page + (row->region == ADDR ? (uintptr_t)area->origin / PAGE : 0);

		if (names(row, area) && offset >= row->start && offset < row->end)
			return row->eager;
	}
	return false;
}

static void check(const struct area *area, long from, long to)
{
	unsigned char present[SLOT];

	if (mincore(area->origin + from * PAGE, (to - from) * PAGE, present))
		die("mincore: %m");
	for (long page = from; page < to; page++) {
		if ((present[page - from] & 1) != first_row_is_eager(area, page))
			die("page %ld at %p (length %ld, number %ld) is wrong under\n%s", page,
			    area->origin, area->length, area->ordinal,
			    read_text("/proc/self/mm_profile"));
	}
}

static void try_seed(unsigned int seed)
{
	struct area heap = { .origin = heap_origin() };
	long counts[LONGEST + 1] = {}, heap_top;

	srandom(seed);
	heap_top = (align_up(sbrk(0), PAGE) - heap.origin) / PAGE;
	load_random_rows(heap_top);
	grow_heap(SLOT * PAGE);
	check(&heap, heap_top, heap_top + SLOT);

	unmap(arena, MAPPINGS * SLOT * PAGE);
	for (int i = 0; i < MAPPINGS; i++) {
		long length = some_length();
		struct area area = { arena + i * SLOT * PAGE, length, length, counts[length]++ };

		overlay(area.origin, bytes(length));
		check(&area, 0, length);
		area.remapped += 3 * (1 + random() % 3);
		if (mremap(area.origin, length * PAGE, area.remapped * PAGE, 0) != area.origin)
			die("mremap: %m");
		check(&area, length, area.remapped);
	}
}

TEST_F(lookup, first_row_wins_in_random_profiles)
{
	arena = map(MAPPINGS * SLOT * PAGE);
	for (unsigned int seed = 1; seed <= SEEDS; seed++) {
		pid_t child = fork();

		if (!child) {
			try_seed(seed);
			_exit(0);
		}
		ASSERT_EQ(0, finish(child))
			TH_LOG("seed %u", seed);
	}
}

TEST_HARNESS_MAIN
