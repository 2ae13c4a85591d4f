// SPDX-License-Identifier: GPL-2.0
/*
 * The fragmenter: fill the available memory with base pages, release every
 * second one, and keep the others until killed.
 */
#include "common.h"

#define PAGEMAP_PRESENT	(1ULL << 63)

static size_t available_memory(void)
{
	FILE *meminfo = fopen("/proc/meminfo", "r");
	char line[128];
	size_t kib;

	if (!meminfo)
		err(1, "/proc/meminfo");
	while (fgets(line, sizeof(line), meminfo)) {
		if (sscanf(line, "MemAvailable: %zu", &kib) == 1) {
			fclose(meminfo);
			return kib * 1024;
		}
	}
	errx(1, "/proc/meminfo has no MemAvailable");
}

/* Stock compaction succeeds or fails by the parity of the frames that we keep. */
static double even_frames_percent(char *memory, size_t pages)
{
	off_t first = (uintptr_t)memory / getpagesize() * sizeof(uint64_t);
	FILE *pagemap = fopen("/proc/self/pagemap", "r");
	size_t kept = 0, even = 0;
	uint64_t entry;

	if (!pagemap || fseeko(pagemap, first, SEEK_SET))
		err(1, "/proc/self/pagemap");
	while (pages--) {
		if (fread(&entry, sizeof(entry), 1, pagemap) != 1)
			errx(1, "/proc/self/pagemap ends early");
		if (entry & PAGEMAP_PRESENT) {
			kept++;
			even += entry % 2 == 0;
		}
	}
	fclose(pagemap);
	return 100.0 * even / kept;
}

int main(void)
{
	size_t size = available_memory() / BLOCK_SIZE * BLOCK_SIZE;
	size_t page_size = getpagesize();
	char *memory = map_anonymous(size);

	advise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page_size)
		touch(memory + offset);
	for (size_t offset = 0; offset < size; offset += 2 * page_size)
		advise(memory + offset, page_size, MADV_DONTNEED);
	printf("even_frames_percent=%.1f ", even_frames_percent(memory, size / page_size));
	announce_ready();
	return pause();
}
