// SPDX-License-Identifier: GPL-2.0
/* The CPU-bound neighbour: time a fixed amount of work that needs no kernel. */
#include <inttypes.h>

#include "common.h"

/* With the loop's own two instructions, 2 s on the instruction clock. */
#define ROUNDS	20000000UL
#define WORK	".rept 98; nop; .endr"

int main(void)
{
	uint64_t start = now_ns();

	for (unsigned long round = ROUNDS; round; round--)
		asm volatile(WORK);
	printf("elapsed_ns=%" PRIu64 "\n", now_ns() - start);
	return 0;
}
