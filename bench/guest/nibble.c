// SPDX-License-Identifier: GPL-2.0
/*
 * Steady demand for zeroed huge pages, at little cost in CPU: write one byte of
 * a new block every 5 ms until killed, and unmap each after use.
 */
#include "common.h"

#define SIZE		(512 * MIB)
#define PERIOD_NS	(5 * NSEC_PER_MSEC)

int main(void)
{
	announce_ready();
	for (;;) {
		char *memory = map_anonymous(SIZE);

		for (size_t offset = 0; offset < SIZE; offset += BLOCK_SIZE) {
			touch(memory + offset);
			sleep_until(now_ns() + PERIOD_NS);
			if (munmap(memory + offset, BLOCK_SIZE))
				err(1, "munmap");
		}
	}
}
