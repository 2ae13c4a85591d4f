// SPDX-License-Identifier: GPL-2.0
/*
 * A table whose hot part moves. Requests first fill it. Then nine in ten of
 * their updates go to one quarter of it, which is another in each phase.
 */
#include <inttypes.h>

#include "common.h"

#define RECORD_WORDS		32
#define LOADS_PER_REQUEST	256
#define UPDATES_PER_REQUEST	256
#define QUARTERS		4

struct record {
	uint64_t words[RECORD_WORDS];
};

/* Not in the order of addresses, which is the order in which khugepaged goes */
static const size_t hot_quarters[QUARTERS] = { 2, 0, 3, 1 };

static void load(struct record *table, size_t first)
{
	for (size_t i = first; i < first + LOADS_PER_REQUEST; i++)
		table[i].words[0] = i;
}

static void serve(struct record *table, size_t records, size_t hot)
{
	static uint64_t sequence;

	for (int i = 0; i < UPDATES_PER_REQUEST; i++) {
		size_t number = scramble(++sequence) % records;
		uint64_t sum = 0;

		if (sequence % 10)
			number = hot * (records / QUARTERS) + number / QUARTERS;
		if (table[number].words[0] != number)
			errx(1, "record %zu has changed", number);
		for (int word = 0; word < RECORD_WORDS; word += 4)
			sum = scramble(sum + table[number].words[word]);
		table[number].words[RECORD_WORDS - 4] = sum;
	}
}

int main(int argc, char **argv)
{
	size_t loads, serves, records;
	uint64_t *took, fill = 0;
	struct record *table;

	if (argc != 3)
		errx(2, "usage: moving REQUESTS-THAT-LOAD REQUESTS-THAT-UPDATE");
	loads = positive(argv[1]);
	serves = positive(argv[2]);
	records = loads * LOADS_PER_REQUEST;
	table = (struct record *)map_anonymous(records * sizeof(*table));
	took = allocate(loads + serves, sizeof(*took));

	for (size_t i = 0; i < loads + serves; i++) {
		uint64_t start = now_ns();

		if (i < loads)
			load(table, i * LOADS_PER_REQUEST);
		else
			serve(table, records, hot_quarters[(i - loads) * QUARTERS / serves]);
		took[i] = now_ns() - start;
		fill += i < loads ? took[i] : 0;
	}
	printf("fill_ns=%" PRIu64 "\n", fill);
	printf("request_p50_ns=%" PRIu64 "\n", quantile(took, loads + serves, 0.5));
	printf("request_p999_ns=%" PRIu64 "\n", quantile(took, loads + serves, 0.999));
	printf("request_worst_ns=%" PRIu64 "\n", quantile(took, loads + serves, 1));
	return 0;
}
