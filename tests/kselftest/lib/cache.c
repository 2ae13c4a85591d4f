// SPDX-License-Identifier: GPL-2.0
/* Files on a disk, and memory that is full of their cache. */
#include <fcntl.h>
#include <sys/mman.h>

#include "library.h"

#define SHARES		16
/* The cold files are holes, which cost no I/O. */
#define COLD_LENGTH	(256 * MB)

/* Every block has pages of each share. The last file is for topping up. */
static struct {
	int fd;
	size_t read;
} cold[SHARES + 1];
static int vacated;
static pid_t block_holder;

static void advise_file(int fd, int advice)
{
	errno = posix_fadvise(fd, 0, 0, advice);
	if (errno)
		die("fadvise %d: %m", advice);
}

bool has_disk(void)
{
	return !access(DISK, W_OK);
}

int disk_file(size_t length)
{
	int fd = open_file(DISK, O_TMPFILE | O_RDWR);

	if (ftruncate(fd, length))
		die("ftruncate: %m");
	advise_file(fd, POSIX_FADV_RANDOM);
	return fd;
}

void write_words(int fd, size_t length, size_t tag)
{
	size_t words[MEDIUM / sizeof(size_t)];

	for (size_t offset = 0; offset < length; offset += sizeof(words)) {
		fill_words((char *)words, sizeof(words), tag + offset);
		if (pwrite(fd, words, sizeof(words), offset) != sizeof(words))
			die("write a file: %m");
	}
}

bool file_holds(int fd, size_t length, size_t tag)
{
	size_t words[MEDIUM / sizeof(size_t)];

	for (size_t offset = 0; offset < length; offset += sizeof(words)) {
		if (pread(fd, words, sizeof(words), offset) != sizeof(words))
			die("read a file: %m");
		if (!holds((char *)words, sizeof(words), tag + offset))
			return false;
	}
	return true;
}

void uncache(int fd)
{
	if (fdatasync(fd))
		die("fdatasync: %m");
	advise_file(fd, POSIX_FADV_DONTNEED);
}

char *map_file(int fd, size_t length)
{
	char *start = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, 0);

	if (start == MAP_FAILED)
		die("mmap of a file: %m");
	return start;
}

size_t cached_bytes(int fd, size_t length)
{
	unsigned char cached[length / PAGE];
	char *start = map_file(fd, length);
	size_t pages = 0;

	if (mincore(start, length, cached))
		die("mincore: %m");
	unmap(start, length);
	for (size_t i = 0; i < sizeof(cached); i++)
		pages += cached[i] & 1;
	return pages * PAGE;
}

size_t cold_cache_bytes(void)
{
	size_t bytes = 0;

	for (int i = 0; i <= SHARES; i++) {
		if (cold[i].read)
			bytes += cached_bytes(cold[i].fd, cold[i].read);
	}
	return bytes;
}

static void read_more(int file, long bytes)
{
	for (char byte; bytes > 0; bytes -= PAGE) {
		if (pread(cold[file].fd, &byte, 1, cold[file].read) != 1)
			die("read a cold file: %m");
		cold[file].read += PAGE;
	}
}

static void drop(int file)
{
	advise_file(cold[file].fd, POSIX_FADV_DONTNEED);
	cold[file].read = 0;
}

/* What is free beyond the level at which kswapd stops, less the cache's own index */
static long spare_bytes(void)
{
	FILE *zones = open_records("/proc/zoneinfo");
	long spare = meminfo_bytes("MemFree"), high;
	struct record record;

	while (next_record(zones, "high", &record)) {
		if (sscanf(record.line, " high %ld", &high) == 1)
			spare -= high * PAGE;
	}
	fclose(zones);
	/* KASAN's quarantine swells and shrinks by more than kswapd's margin. */
	return spare - spare / 128 - (debugging_kernel() ? (long)BLOCK : 0);
}

void top_up_cache(void)
{
	join_cgroup("cache");
	read_more(SHARES, spare_bytes());
	join_cgroup("main");
}

void vacate_cache(size_t bytes)
{
	while (spare_bytes() < (long)bytes) {
		if (vacated == SHARES)
			die("there is no more cache to vacate");
		drop(vacated++);
		step(block_holder);
	}
}

/*
 * Each step takes the blocks that have come free. The first gives up half a block,
 * or else the next slab of several pages would wake kswapd.
 */
static pid_t start_block_holder(void)
{
	pid_t pid = fork_until_held();
	char *block;

	if (pid)
		return pid;
	/* The first load of a boot takes some megabytes, such as for the huge zero page. */
	load(CARELESS);
	load("clear");
	block = dense_blocks(1);
	hold();
	/* Advice on a part of a huge page splits it. */
	advise(block, BLOCK / 2, MADV_COLD);
	unmap(block, BLOCK / 2);
	for (;;) {
		take_free_blocks();
		hold();
	}
}

void fill_with_cache(size_t bytes)
{
	size_t share_bytes;

	/* The demand of an earlier test would have blocks made meanwhile. */
	settle();
	block_holder = start_block_holder();
	for (int i = 0; i <= SHARES; i++)
		cold[i].fd = disk_file(COLD_LENGTH);
	leave_free(bytes + 4 * BLOCK);

	join_cgroup("cache");
	share_bytes = spare_bytes() / SHARES / PAGE * PAGE;
	for (size_t page = 0; page < share_bytes / PAGE * SHARES; page++)
		read_more(page % SHARES, PAGE);
	/* The oldest pages must not be neighbours, or plain reclaim would free whole blocks. */
	for (int i = 1; i < SHARES; i++) {
		drop(i);
		read_more(i, share_bytes);
	}

	/* The watermarks hide the last free blocks, until there is other free memory. */
	vacate_cache(2 * BLOCK);
	top_up_cache();
}
