// SPDX-License-Identifier: GPL-2.0
/*
 * The fragmenter: fill the available memory with base pages, release most of
 * them, and keep the others until killed.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/uio.h>

#include "common.h"
#include "meminfo.h"
#include "proc_memory.h"

#define USAGE \
	"usage: fragment [sparse|pinned]\n" \
	"  by default  keep every second page\n" \
	"  sparse      keep one page for each block\n" \
	"  pinned      keep every second page, and pin one in every second block"

#define PIPE_BYTES	MIB

/* A page that lies in a pipe can no more be moved than one of the kernel's own. */
static void pin(char *page)
{
	struct iovec piece = { page, 1 };
	static size_t room;
	static int ends[2];

	if (!room) {
		if (pipe(ends) || fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES) < 0)
			err(1, "pipe");
		room = PIPE_BYTES / getpagesize();
	}
	if (vmsplice(ends[1], &piece, 1, SPLICE_F_NONBLOCK) != 1)
		err(1, "vmsplice");
	room--;
}

/* Stock compaction succeeds or fails by the parity of the frames that we keep. */
static void survey_frames(char *memory, size_t size, bool pinning)
{
	size_t page_size = getpagesize(), kept = 0, even = 0, pinned = 0;
	size_t pages = BLOCK_SIZE / page_size;
	int pagemap = open_to_read("/proc/self/pagemap");
	uint64_t entries[pages];

	for (char *block = memory; block < memory + size; block += BLOCK_SIZE) {
		read_block_entries(pagemap, (uintptr_t)block, entries);
		for (size_t i = 0; i < pages; i++) {
			if (!entry_present(entries[i]))
				continue;
			kept++;
			even += entry_frame(entries[i]) % 2 == 0;
			/* As a rule, we have kept one of a block's first two frames. */
			if (pinning && entry_frame(entries[i]) % (2 * pages) < 2) {
				pin(block + i * page_size);
				pinned++;
			}
		}
	}
	close(pagemap);
	printf("even_frames_percent=%.1f pinned_pages=%zu ", 100.0 * even / kept, pinned);
}

int main(int argc, char **argv)
{
	bool sparse = argc == 2 && !strcmp(argv[1], "sparse");
	bool pinned = argc == 2 && !strcmp(argv[1], "pinned");
	size_t size = meminfo_bytes("MemAvailable") / BLOCK_SIZE * BLOCK_SIZE;
	size_t page_size = getpagesize(), stride = sparse ? BLOCK_SIZE : 2 * page_size;
	char *memory = map_anonymous(size);

	if (argc > 1 && !sparse && !pinned)
		errx(2, USAGE);
	advise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page_size)
		touch(memory + offset);
	for (size_t offset = 0; offset < size; offset += stride)
		advise(memory + offset, stride - page_size, MADV_DONTNEED);
	survey_frames(memory, size, pinned);
	announce_ready();
	return pause();
}
