// SPDX-License-Identifier: GPL-2.0
/*
 * A busy process whose blocks can become huge only by a copy. It fills them with
 * base pages, allows huge ones, and goes on writing to them without a pause.
 */
#include "common.h"

#define USAGE \
	"usage: busy MIB [SECONDS]\n" \
	"  Reports its longest wait in SECONDS. Without them, it runs until killed."

#define LONG_WAIT_NS	(200 * NSEC_PER_USEC)
/* Between writes: 2 µs on the instruction clock, which every wait includes */
#define WORK		".rept 2000; nop; .endr"

struct waits {
	uint64_t worst_ns, over_200us;
};

/* Goes round the blocks, so that it soon meets whichever one is being copied. */
static struct waits write_until(char *memory, size_t size, uint64_t end)
{
	size_t blocks = size / BLOCK_SIZE, page_size = getpagesize();
	uint64_t last = now_ns();
	struct waits waits = {};

	for (size_t i = 0; last < end; i++) {
		uint64_t now;

		touch(memory + i % blocks * BLOCK_SIZE + i / blocks * page_size % BLOCK_SIZE);
		asm volatile(WORK);
		now = now_ns();
		waits.over_200us += now - last > LONG_WAIT_NS;
		if (now - last > waits.worst_ns)
			waits.worst_ns = now - last;
		last = now;
	}
	return waits;
}

int main(int argc, char **argv)
{
	struct waits waits;
	uint64_t duration;
	char *memory;
	size_t size;

	if (argc != 2 && argc != 3)
		errx(2, USAGE);
	size = positive(argv[1]) * MIB;
	duration = argc == 3 ? positive(argv[2]) * NSEC_PER_SEC : 0;
	if (size % BLOCK_SIZE)
		errx(2, "the size must be whole blocks of 2 MiB");

	memory = map_anonymous(size);
	advise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += getpagesize())
		touch(memory + offset);
	advise(memory, size, MADV_HUGEPAGE);

	if (!duration)
		announce_ready();
	waits = write_until(memory, size, duration ? now_ns() + duration : UINT64_MAX);
	printf("worst_ns=%" PRIu64 " over_200us=%" PRIu64 " huge_percent=%.2f\n",
	       waits.worst_ns, waits.over_200us, own_huge_percent(size));
	return 0;
}
