// SPDX-License-Identifier: GPL-2.0
/* Going through pages upwards, downwards or all over the place. */
#include "library.h"

/* A permutation of the numbers below @count, with no stride that could be followed */
static size_t scatter(size_t number, size_t count)
{
	int bits = 64 - __builtin_clzl(count);
	size_t mask = (1UL << bits) - 1;

	/* Each line is one to one below a power of two; what falls outside goes round again. */
	do {
		for (int round = 0; round < 3; round++) {
			number = (number * 0x9e3779b1 + 1) & mask;
			number ^= number >> (bits + 1) / 2;
		}
	} while (number >= count);
	return number;
}

size_t offset_in_order(enum order order, size_t length, size_t turn)
{
	size_t page = PAGE;

	if (order == SCATTERED)
		return scatter(turn, length / page) * page;
	return order == UPWARDS ? turn * page : length - (turn + 1) * page;
}

void touch_in_order(char *start, size_t length, enum order order, size_t from, size_t to)
{
	for (size_t turn = from; turn < to; turn++) {
		size_t offset = offset_in_order(order, length, turn);

		*(volatile size_t *)(start + offset) = ~offset;
	}
}
