// SPDX-License-Identifier: GPL-2.0
/* What backs an address, as told by interfaces that owe nothing to CBMM. */
#include <assert.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/kernel-page-flags.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "library.h"
#include "proc_memory.h"

/* proc_memory.h cannot count on the kernel's header, but must agree with it. */
static_assert(SCAN_PAGEMAP == PAGEMAP_SCAN, "the ioctl");
static_assert(sizeof(struct page_run) == sizeof(struct page_region), "its results");
static_assert(SCAN_PRESENT == PAGE_IS_PRESENT && SCAN_SWAPPED == PAGE_IS_SWAPPED &&
	      SCAN_ZERO_PAGE == PAGE_IS_PFNZERO && SCAN_HUGE == PAGE_IS_HUGE, "its categories");

static size_t scan(pid_t pid, const char *start, size_t length, uint64_t categories)
{
	struct page_scan pages = {
		.pagemap = open_file(proc_path(pid, "pagemap"), O_RDONLY),
		.start = (uintptr_t)start,
		.end = (uintptr_t)start + length,
		.with = categories,
		.without = SCAN_ZERO_PAGE,
	};
	struct page_run runs[64];
	size_t bytes = 0;
	int count;

	while ((count = next_page_runs(&pages, runs, ARRAY_SIZE(runs))) > 0) {
		for (int i = 0; i < count; i++)
			bytes += runs[i].end - runs[i].start;
	}
	if (count < 0)
		die("PAGEMAP_SCAN: %m");
	close(pages.pagemap);
	return bytes;
}

size_t huge_bytes_of(pid_t pid, const char *start, size_t length)
{
	return scan(pid, start, length, SCAN_PRESENT | SCAN_HUGE);
}

size_t huge_bytes(const char *start, size_t length)
{
	return huge_bytes_of(0, start, length);
}

size_t resident_bytes(const char *start, size_t length)
{
	return scan(0, start, length, SCAN_PRESENT);
}

size_t swapped_bytes(const char *start, size_t length)
{
	return scan(0, start, length, SCAN_SWAPPED);
}

int huge_percent(const char *start, size_t length)
{
	const char *first = align_up(start, BLOCK);
	size_t whole = (start + length - first) / BLOCK * BLOCK;

	return huge_bytes(first, whole) * 100 / whole;
}

const char *block_map(const char *start, size_t blocks)
{
	char picture[blocks + 1];

	for (size_t i = 0; i < blocks; i++)
		picture[i] = huge_bytes(start + i * BLOCK, BLOCK) ? 'H' : '.';
	picture[blocks] = '\0';
	return text("%s", picture);
}

const char *touch_blocks(char *start, size_t blocks)
{
	touch(start, blocks * BLOCK, BLOCK);
	return block_map(start, blocks);
}

static struct vma own_totals(void)
{
	struct vma totals;

	if (!read_own_totals(&totals))
		die(OWN_TOTALS ": %m");
	return totals;
}

long total_resident_bytes(void)
{
	return own_totals().resident_kib * KB;
}

long total_huge_bytes(void)
{
	return own_totals().anon_huge_kib * KB;
}

/* Through smaps, which even a process that is not dumpable may read */
bool gets_huge_page(void)
{
	char *start = map_blocks(1);
	long before = total_huge_bytes();
	long after;

	touch(start, BLOCK, BLOCK);
	after = total_huge_bytes();
	unmap(start, BLOCK);
	return after > before;
}

/* An entry past the end of the table is 0. */
static uint64_t read_entry(int fd, unsigned long index)
{
	uint64_t entry = 0;

	if (read_page_entries(fd, index, 1, &entry) < 0)
		die("read page table entry: %m");
	return entry;
}

/* 0 if nothing is mapped */
unsigned long page_frame(const char *address)
{
	int fd = open_file("/proc/self/pagemap", O_RDONLY);
	uint64_t entry = read_entry(fd, (uintptr_t)address / PAGE);

	close(fd);
	return entry_frame(entry);
}

bool frame_has_flag(unsigned long frame, int flag)
{
	static int fd = -1;

	if (fd < 0)
		fd = open_file("/proc/kpageflags", O_RDONLY | O_CLOEXEC);
	return read_entry(fd, frame) >> flag & 1;
}

size_t folio_size(const char *address)
{
	unsigned long head = page_frame(address), pages = 1;

	if (!head || frame_has_flag(head, KPF_ZERO_PAGE))
		return 0;
	/* Folios are aligned to their size, which is a power of two. */
	while (frame_has_flag(head, KPF_COMPOUND_TAIL))
		head &= head - 1;
	while (frame_has_flag(head + pages, KPF_COMPOUND_TAIL))
		pages *= 2;
	return pages * PAGE;
}

bool in_reservation(const char *address)
{
	const char *block = address - (uintptr_t)address % BLOCK;

	return folio_size(address) == BLOCK && resident_bytes(block, BLOCK) < BLOCK;
}

bool maps_frames(const char *block, unsigned long first)
{
	int fd = open_file("/proc/self/pagemap", O_RDONLY);
	size_t pages = BLOCK / PAGE, same = 0;
	uint64_t entries[pages];

	if (read_page_entries(fd, (uintptr_t)block / PAGE, pages, entries) != pages)
		die("read pagemap: %m");
	close(fd);
	while (same < pages && entry_frame(entries[same]) == first + same)
		same++;
	return same == pages;
}

size_t bytes_in_folios(const char *start, size_t length, size_t size)
{
	size_t bytes = 0;

	for (const char *at = align_up(start, size); at < start + length; at += size) {
		if (folio_size(at) == size)
			bytes += resident_bytes(at, size);
	}
	return bytes;
}

size_t bytes_on_node(const char *start, size_t length, int node)
{
	size_t bytes = 0;

	for (const char *page = start; page < start + length; page += PAGE) {
		int status;

		if (syscall(SYS_move_pages, 0, 1, &page, NULL, &status, 0))
			die("move_pages: %m");
		if (status == node)
			bytes += PAGE;
	}
	return bytes;
}
