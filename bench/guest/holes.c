// SPDX-License-Identifier: GPL-2.0
/* The time to cut one mapping into pieces with munmap, and then to unmap the pieces. */
#include "common.h"

#define ROUNDS	3

enum order { ASCENDING, DESCENDING, RANDOM, ORDERS };

static const char * const order_names[ORDERS] = { "ascending", "descending", "random" };

static size_t *sequence(size_t count, enum order order)
{
	size_t *pieces = allocate(count, sizeof(*pieces));

	for (size_t i = 0; i < count; i++)
		pieces[i] = order == DESCENDING ? count - 1 - i : i;
	srandom(1);
	for (size_t i = count - 1; order == RANDOM && i; i--) {
		size_t other = random() % (i + 1), piece = pieces[i];

		pieces[i] = pieces[other];
		pieces[other] = piece;
	}
	return pieces;
}

/* Unmaps every other page from @first. */
static void unmap_pages(char *first, const size_t *pieces, size_t count)
{
	size_t page_size = getpagesize();

	for (size_t i = 0; i < count; i++)
		if (munmap(first + 2 * pieces[i] * page_size, page_size))
			err(1, "munmap");
}

/* Nothing is touched, so that no freeing of pages hides what a profile adds. */
static void measure(size_t count, enum order order)
{
	size_t *pieces = sequence(count, order);
	uint64_t whole[ROUNDS], last_part[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		char *memory = map_anonymous(2 * count * getpagesize());
		uint64_t start = now_ns(), punched;

		unmap_pages(memory + getpagesize(), pieces, count);
		punched = now_ns();
		unmap_pages(memory, pieces, count);
		whole[round] = now_ns() - start;
		last_part[round] = whole[round] - (punched - start);
	}
	free(pieces);
	printf("%s_%zu_ns=%lu\n", order_names[order], count, quantile(whole, ROUNDS, 0.5));
	printf("%s_%zu_pieces_ns=%lu\n", order_names[order], count,
	       quantile(last_part, ROUNDS, 0.5));
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: holes PIECES...");
	for (char **count = argv + 1; *count; count++)
		for (enum order order = 0; order < ORDERS; order++)
			measure(positive(*count), order);
	return 0;
}
