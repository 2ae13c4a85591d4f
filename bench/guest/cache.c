// SPDX-License-Identifier: GPL-2.0
/*
 * Fill memory with clean page cache whose age says nothing of its place, as on a
 * server that has run for long. Reclaim then frees no whole block.
 *
 * Anonymous pages take every frame in random order. They are then freed in the
 * order of their addresses, and the file's pages take the frames that they leave.
 */
#define _GNU_SOURCE
#include <sys/random.h>

#include "meminfo.h"
#include "sparse_file.h"

#define USAGE \
	"usage: cache DIRECTORY [SEED]\n" \
	"  Keeps the cache until killed. DIRECTORY is on a disk. The default seed is random."

#define MIN_FREE	"/proc/sys/vm/min_free_kbytes"
/* No more than one call of readahead() will read */
#define CHUNK		(128 * 1024UL)

static size_t read_so_far;

static void set_min_free(size_t kib)
{
	FILE *file = fopen(MIN_FREE, "w");

	if (!file || fprintf(file, "%zu\n", kib) < 0 || fclose(file))
		err(1, MIN_FREE);
}

static void read_chunk(int file)
{
	if (readahead(file, read_so_far, CHUNK))
		err(1, "readahead");
	read_so_far += CHUNK;
}

static void touch_at_random(char *memory, size_t size)
{
	size_t page_size = getpagesize(), left = size / page_size;
	uint32_t *pages = allocate(left, sizeof(*pages));

	for (size_t i = 0; i < left; i++)
		pages[i] = i;
	while (left) {
		size_t chosen = random() % left;

		touch(memory + pages[chosen] * page_size);
		pages[chosen] = pages[--left];
	}
	free(pages);
}

static void scatter(int file)
{
	/* The rest is for page tables and the file's index. */
	size_t size = meminfo_bytes("MemAvailable") / 128 * 127 / BLOCK_SIZE * BLOCK_SIZE;
	char *memory = map_anonymous(size);

	advise(memory, size, MADV_NOHUGEPAGE);
	touch_at_random(memory, size);
	for (size_t offset = 0; offset < size; offset += CHUNK) {
		advise(memory + offset, CHUNK, MADV_DONTNEED);
		read_chunk(file);
	}
	munmap(memory, size);
}

/* Reads on, slowly enough for kswapd, which leaves free memory at the watermarks. */
static void settle(int file, size_t size)
{
	for (size_t done = 0; done < size; done += CHUNK) {
		read_chunk(file);
		sleep_until(now_ns() + 100 * NSEC_PER_USEC);
	}
	sleep(1);
}

static size_t free_blocks(void)
{
	char *text = read_whole("/proc/buddyinfo"), *rest = text, *line;
	size_t blocks = 0, count;
	int length;

	while ((line = strsep(&rest, "\n")) && *line) {
		size_t size = getpagesize();
		char zone[16];

		if (sscanf(line, "Node %*d, zone %15s%n", zone, &length) != 1)
			errx(1, "/proc/buddyinfo has the line '%s'", line);
		for (; sscanf(line += length, "%zu%n", &count, &length) == 1; size *= 2)
			blocks += count * (size / BLOCK_SIZE);
	}
	free(text);
	return blocks;
}

int main(int argc, char **argv)
{
	size_t total = meminfo_bytes("MemTotal"), min_free_kib;
	unsigned int seed;
	int file;

	if (argc != 2 && argc != 3)
		errx(2, USAGE);
	if (argc == 3)
		seed = positive(argv[2]);
	else if (getrandom(&seed, sizeof(seed), GRND_INSECURE) < 0)
		err(1, "getrandom");
	srandom(seed);
	file = open_sparse_file(argv[1], 2 * total);

	/* Or the memory below the watermarks would stay in whole blocks since boot. */
	min_free_kib = strtoul(read_whole(MIN_FREE), NULL, 10);
	set_min_free(total / 1024 / 1024);
	scatter(file);
	/* The few blocks that are still whole go to the youngest cache. */
	settle(file, total / 32);
	set_min_free(min_free_kib);
	settle(file, total / 32);

	if (meminfo_bytes("Cached") < total / 2)
		errx(1, "under half of memory is page cache");
	printf("cache_seed=%u cached_bytes=%zu free_bytes=%zu free_blocks=%zu ",
	       seed, meminfo_bytes("Cached"), meminfo_bytes("MemFree"), free_blocks());
	announce_ready();
	return pause();
}
