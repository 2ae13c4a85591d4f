// SPDX-License-Identifier: GPL-2.0
/*
 * The paced fill: write to every page of a mapping in order, timing each write,
 * and sleep 1 ms after every block. Then watch how much of it is huge.
 */
#include <inttypes.h>
#include <stdbool.h>

#include "common.h"
#include "proc_memory.h"
#include "writes.h"

#define USAGE \
	"usage: fill [-a] [-k] [-n] [-s] [-m MIB] [-w SECONDS]\n" \
	"  -a  ask for huge pages with MADV_HUGEPAGE\n" \
	"  -k  do not sleep or report, and keep the memory until killed\n" \
	"  -n  refuse huge pages with MADV_NOHUGEPAGE\n" \
	"  -s  like -k, but sleep after every block\n" \
	"  -m  the size of the mapping, default 256\n" \
	"  -w  how long to watch the coverage afterwards, default 0"

#define PAUSE_NS	NSEC_PER_MSEC
#define WATCH_STEP_MS	250

static struct latencies fill(char *memory, size_t size, bool paced)
{
	struct latencies seen = {};
	size_t page_size = getpagesize();

	for (size_t offset = 0; offset < size; offset += page_size) {
		uint64_t start = now_ns();

		touch(memory + offset);
		count_write(&seen, now_ns() - start);
		if (paced && (offset + page_size) % BLOCK_SIZE == 0)
			sleep_until(now_ns() + PAUSE_NS);
	}
	return seen;
}

static double huge_percent(char *memory, size_t size)
{
	char *smaps = read_whole("/proc/self/smaps"), *rest = smaps;
	struct vma vma;

	while (next_vma(&rest, &vma)) {
		if (vma.start == (uintptr_t)memory && vma.end - vma.start == size) {
			free(smaps);
			return 100.0 * vma.anon_huge_kib * 1024 / size;
		}
	}
	errx(1, "the mapping is not in smaps");
}

static void watch(char *memory, size_t size, unsigned long seconds)
{
	uint64_t start = now_ns();

	for (unsigned long ms = 0; ms <= seconds * 1000; ms += WATCH_STEP_MS) {
		sleep_until(start + ms * NSEC_PER_MSEC);
		printf("huge_percent_%lums=%.2f\n", ms, huge_percent(memory, size));
	}
}

int main(int argc, char **argv)
{
	bool keep = false, paced = true;
	unsigned long watch_seconds = 0;
	struct latencies seen;
	size_t size = 256 * MIB;
	char *memory;
	int option, advice = MADV_NORMAL;

	while ((option = getopt(argc, argv, "akm:nsw:")) != -1) {
		switch (option) {
		case 'a':
			advice = MADV_HUGEPAGE;
			break;
		case 'n':
			advice = MADV_NOHUGEPAGE;
			break;
		case 'k':
			keep = true;
			paced = false;
			break;
		case 's':
			keep = true;
			break;
		case 'm':
			size = positive(optarg) * MIB;
			break;
		case 'w':
			watch_seconds = positive(optarg);
			break;
		default:
			errx(2, USAGE);
		}
	}

	memory = map_anonymous(size);
	advise(memory, size, advice);
	seen = fill(memory, size, paced);
	if (keep) {
		announce_ready();
		return pause();
	}
	watch(memory, size, watch_seconds);

	print_latencies(&seen);
	/* A second pass takes no faults, so it shows what the timing costs. */
	printf("timing_ns=%" PRIu64 "\n", fill(memory, size, false).total_ns);
	return 0;
}
