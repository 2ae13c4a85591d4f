// SPDX-License-Identifier: GPL-2.0
/*
 * A busy process with full blocks of base pages, of which it uses one half. The
 * kernel's workers, which sample that use, have nothing else to do for it.
 */
#include "cpu_time.h"

#define USAGE		"usage: halves MIB SECONDS"
/* Between writes: half a microsecond on the instruction clock */
#define WORK		".rept 500; nop; .endr"
#define WRITES_PER_LOOK	1000

static const char * const workers[] = { "kworker", NULL };

static void use_until(char *memory, size_t size, uint64_t end)
{
	size_t page_size = getpagesize(), pages = size / page_size;
	uint64_t random = 1;

	while (now_ns() < end) {
		for (int i = 0; i < WRITES_PER_LOOK; i++) {
			random = random * 6364136223846793005ULL + 1;
			touch(memory + (random >> 33) % pages * page_size);
			asm volatile(WORK);
		}
	}
}

int main(int argc, char **argv)
{
	uint64_t duration, sampling;
	double percent;
	char *memory;
	size_t half;

	if (argc != 3)
		errx(2, USAGE);
	half = positive(argv[1]) * MIB / 2;
	duration = positive(argv[2]) * NSEC_PER_SEC;
	if (half % BLOCK_SIZE)
		errx(2, "each half must be whole blocks of 2 MiB");

	memory = map_anonymous(2 * half);
	advise(memory, 2 * half, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < 2 * half; offset += getpagesize())
		touch(memory + offset);
	advise(memory, 2 * half, MADV_HUGEPAGE);

	sampling = threads_ns(workers);
	use_until(memory, half, now_ns() + duration);
	sampling = threads_ns(workers) - sampling;

	percent = own_huge_percent(half);
	munmap(memory + half, half);
	printf("used_huge_percent=%.2f idle_huge_percent=%.2f workers_percent=%.4f\n",
	       own_huge_percent(half), percent - own_huge_percent(half), 100.0 * sampling / duration);
	return 0;
}
