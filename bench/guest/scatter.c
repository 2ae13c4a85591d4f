// SPDX-License-Identifier: GPL-2.0
/* Random access: write to random places in a new mapping, with no pause, and keep it. */
#include <string.h>

#include "common.h"

/* Leaves one page in 3,000 untouched. */
#define WRITES_PER_PAGE	8

int main(int argc, char **argv)
{
	size_t size;
	char *memory;

	if (argc != 2 && (argc != 3 || strcmp(argv[1], "-a")))
		errx(2, "usage: scatter [-a] MIB\n  -a  ask for huge pages with MADV_HUGEPAGE");
	size = positive(argv[argc - 1]) * MIB;
	memory = map_anonymous(size);
	if (argc == 3)
		advise(memory, size, MADV_HUGEPAGE);
	for (size_t writes = size / getpagesize() * WRITES_PER_PAGE; writes; writes--)
		touch(memory + (size_t)(drand48() * size));
	announce_ready();
	return pause();
}
