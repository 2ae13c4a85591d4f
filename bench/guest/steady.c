// SPDX-License-Identifier: GPL-2.0
/*
 * A process that never pauses: it fills new memory, and goes on writing to it.
 * Each write is timed from the end of the one before, so no stall goes unseen.
 */
#include "charge.h"
#include "writes.h"

#define USAGE \
	"usage: steady MIB SECONDS CGROUP\n" \
	"  SECONDS include the fill. It runs alone in CGROUP, a directory."

#define LOOK_NS		(50 * NSEC_PER_MSEC)
/* Between writes after the fill: 10 µs on the instruction clock */
#define WORK_ROUNDS	20
#define WORK		".rept 500; nop; .endr"

static size_t size;
static int memory_stat;
static uint64_t began, last, next_look, mostly_huge_ns;

static void timed_write(struct latencies *seen, char *address)
{
	uint64_t now;

	touch(address);
	now = now_ns();
	count_write(seen, now - last);
	last = now;
}

/* By the cgroup's counter: a walk of the page tables would be a stall itself. */
static void look(void)
{
	if (mostly_huge_ns || last < next_look)
		return;
	next_look = last + LOOK_NS;
	if (10 * read_number(memory_stat, "\nanon_thp ") >= 9 * size)
		mostly_huge_ns = last - began;
}

int main(int argc, char **argv)
{
	size_t page_size = getpagesize(), blocks;
	struct latencies filling = {}, later = {};
	uint64_t duration;
	char *memory;

	if (argc != 4)
		errx(2, USAGE);
	size = positive(argv[1]) * MIB;
	duration = positive(argv[2]) * NSEC_PER_SEC;
	if (size % BLOCK_SIZE)
		errx(2, "the size must be whole blocks of 2 MiB");
	blocks = size / BLOCK_SIZE;
	memory_stat = openat(open_to_read(argv[3]), "memory.stat", O_RDONLY);
	if (memory_stat < 0)
		err(1, "the cgroup's memory.stat");
	memory = map_anonymous(size);

	began = now_ns();
	last = began;
	for (size_t offset = 0; offset < size; offset += page_size)
		timed_write(&filling, memory + offset);
	/* Round the blocks, so that it soon meets whichever one is being copied */
	for (size_t i = 0; last < began + duration; i++) {
		look();
		for (int round = 0; round < WORK_ROUNDS; round++)
			asm volatile(WORK);
		timed_write(&later,
			    memory + i % blocks * BLOCK_SIZE + i / blocks * page_size % BLOCK_SIZE);
	}

	printf("huge_percent=%.2f\n", own_huge_percent(size));
	if (mostly_huge_ns)
		printf("mostly_huge_ns=%" PRIu64 "\n", mostly_huge_ns);
	printf("fill_ns=%" PRIu64 " fill_over_1ms=%" PRIu64 " later_over_1ms=%" PRIu64 "\n",
	       filling.total_ns, filling.over_1ms, later.over_1ms);
	add_latencies(&later, &filling);
	print_latencies(&later);
	return 0;
}
