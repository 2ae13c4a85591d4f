/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads /proc/<pid>/maps, smaps and pagemap, and /proc/kpageflags.
 *
 * The cbmm command and the benchmarks include this too, so it needs only the C
 * library, and leaves errors to the caller. It never allocates, which would
 * disturb the memory being looked at.
 */
#ifndef CBMM_PROC_MEMORY_H
#define CBMM_PROC_MEMORY_H

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct vma {
	uint64_t start, end, inode;
	char permissions[sizeof("rwxp")];
	const char *name;	/* a path, a word in brackets, or "" */
	/* maps lacks the rest. */
	const char *flags;	/* such as " rd wr nh" */
	uint64_t resident_kib, anon_huge_kib;
};

/* Cuts the next VMA off the @text of maps or smaps. @vma points into that text. */
static inline bool next_vma(char **text, struct vma *vma)
{
	char *line = strsep(text, "\n");
	int name_at;

	*vma = (struct vma) { .flags = "" };
	if (!line || sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64 " %n", &vma->start,
			    &vma->end, vma->permissions, &vma->inode, &name_at) != 4)
		return false;
	vma->name = line + name_at;

	/* Every key begins with a capital, and no address does. */
	while (*text && **text >= 'A' && **text <= 'Z') {
		char *value = strsep(text, "\n");
		const char *key = strsep(&value, ":");

		if (!value)
			continue;
		if (!strcmp(key, "VmFlags"))
			vma->flags = value;
		else if (!strcmp(key, "Rss"))
			vma->resident_kib = strtoumax(value, NULL, 10);
		else if (!strcmp(key, "AnonHugePages"))
			vma->anon_huge_kib = strtoumax(value, NULL, 10);
	}
	return true;
}

#define OWN_TOTALS	"/proc/self/smaps_rollup"

/* Sums up the caller's VMAs in @totals; or returns false, with errno. */
static inline bool read_own_totals(struct vma *totals)
{
	int fd = open(OWN_TOTALS, O_RDONLY | O_CLOEXEC);
	char buffer[4096], *text = buffer;
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, buffer, sizeof(buffer) - 1);
	close(fd);
	if (length < 0)
		return false;
	buffer[length] = '\0';
	if (!next_vma(&text, totals)) {
		errno = ENODATA;
		return false;
	}
	totals->name = "";
	totals->flags = "";
	return true;
}

/*
 * Reads pagemap from the page, or kpageflags from the frame, numbered @first.
 * Returns how many entries there were, fewer at the table's end; or -1, with errno.
 */
static inline ssize_t read_page_entries(int fd, uint64_t first, size_t count, uint64_t *entries)
{
	ssize_t length = pread(fd, entries, count * sizeof(*entries), first * sizeof(*entries));

	return length < 0 ? -1 : length / (ssize_t)sizeof(*entries);
}

static inline bool entry_present(uint64_t entry)
{
	return entry >> 63;
}

/* 0 if nothing is mapped, or if the reader lacks CAP_SYS_ADMIN */
static inline uint64_t entry_frame(uint64_t entry)
{
	return entry_present(entry) ? entry & ((1ULL << 55) - 1) : 0;
}

/* PAGEMAP_SCAN came with Linux 6.7, after the headers of many distributions. */
struct scan_request {
	uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
	uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

#define SCAN_PAGEMAP	_IOWR('f', 16, struct scan_request)
#define SCAN_PRESENT	(1 << 3)
#define SCAN_SWAPPED	(1 << 4)
#define SCAN_ZERO_PAGE	(1 << 5)
#define SCAN_HUGE	(1 << 6)

struct page_run {
	uint64_t start, end, categories;
};

struct page_scan {
	int pagemap;
	uint64_t start, end;
	/* Finds pages in all the categories of @with, and in none of @without. */
	uint64_t with, without;
	/* A run ends where one of these changes, and tells which it has. */
	uint64_t reported;
};

/* Finds up to @room more runs. Returns how many, 0 at the end; or -1, with errno. */
static inline int next_page_runs(struct page_scan *scan, struct page_run *runs, int room)
{
	struct scan_request request = {
		.size = sizeof(request),
		.start = scan->start,
		.end = scan->end,
		.vec = (uintptr_t)runs,
		.vec_len = room,
		.category_inverted = scan->without,
		.category_mask = scan->with | scan->without,
		.return_mask = scan->with | scan->reported,
	};
	int count;

	if (scan->start >= scan->end)
		return 0;
	count = ioctl(scan->pagemap, SCAN_PAGEMAP, &request);
	if (count >= 0)
		scan->start = count < room ? scan->end : request.walk_end;
	return count;
}

#endif
