// SPDX-License-Identifier: GPL-2.0
/* Mapping, writing and checking private anonymous memory. */
#include <stdint.h>
#include <sys/mman.h>

#include "library.h"

size_t block_size(void)
{
	static size_t size;

	if (!size)
		size = read_number(THP "hpage_pmd_size");
	return size;
}

char *align_up(const void *address, size_t alignment)
{
	return (char *)(((uintptr_t)address + alignment - 1) & ~(alignment - 1));
}

char *map_with(void *address, size_t length, int protection, int flags)
{
	char *start = mmap(address, length, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (start == MAP_FAILED)
		die("mmap of %zu bytes: %m", length);
	return start;
}

char *map(size_t length)
{
	return map_with(NULL, length, PROT_READ | PROT_WRITE, 0);
}

/* The kernel aligns a mapping whose length is a whole number of blocks. */
static char *aligned(char *start)
{
	if (start != align_up(start, BLOCK))
		die("the mapping at %p is not aligned", start);
	return start;
}

char *map_blocks(size_t blocks)
{
	return aligned(map(blocks * BLOCK));
}

char *reserve_blocks(size_t blocks)
{
	return aligned(map_with(NULL, blocks * BLOCK, PROT_NONE, MAP_NORESERVE));
}

char *overlay(char *address, size_t length)
{
	return map_with(address, length, PROT_READ | PROT_WRITE, MAP_FIXED);
}

char *move_mapping(char *address, size_t length, size_t new_length)
{
	/* Shared, so that it takes no name or number of its own */
	char *room = mmap(NULL, new_length + BLOCK, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	char *target = align_up(room, BLOCK);

	if (room == MAP_FAILED ||
	    mremap(address, length, new_length, MREMAP_MAYMOVE | MREMAP_FIXED, target) != target)
		die("mremap: %m");
	if (target != room)
		unmap(room, target - room);
	unmap(target + new_length, room + BLOCK - target);
	return target;
}

char *grow_heap(size_t length)
{
	char *start = sbrk(length);

	if (start == (void *)-1)
		die("sbrk: %m");
	return start;
}

void unmap(char *address, size_t length)
{
	if (munmap(address, length))
		die("munmap: %m");
}

void advise(char *address, size_t length, int advice)
{
	if (madvise(address, length, advice))
		die("madvise %d: %m", advice);
}

static size_t mark(size_t offset)
{
	return ~offset;
}

void touch(char *start, size_t length, size_t stride)
{
	for (size_t offset = 0; offset < length; offset += stride)
		__atomic_store_n((size_t *)(start + offset), mark(offset), __ATOMIC_RELAXED);
}

static size_t read_word(const char *address)
{
	return __atomic_load_n((const size_t *)address, __ATOMIC_RELAXED);
}

bool intact(const char *start, size_t length, size_t stride)
{
	size_t page = PAGE;

	for (size_t offset = 0; offset < length; offset += page) {
		if (read_word(start + offset) != (offset % stride ? 0 : mark(offset)))
			return false;
	}
	return true;
}

void read_pages(const char *start, size_t length)
{
	for (size_t offset = 0; offset < length; offset += PAGE)
		read_word(start + offset);
}

bool all_zero(const char *start, size_t length)
{
	return !start[0] && !memcmp(start, start + 1, length - 1);
}

char *sparse_blocks(size_t blocks)
{
	char *start = map_blocks(blocks);

	touch(start, blocks * BLOCK, BLOCK);
	return start;
}

char *dense_base_pages(size_t length)
{
	char *start = map(length);

	advise(start, length, MADV_NOHUGEPAGE);
	touch(start, length, PAGE);
	return start;
}

char *dense_blocks(size_t blocks)
{
	char *start = map_blocks(blocks);

	touch(start, blocks * BLOCK, PAGE);
	return start;
}

char *base_page_blocks(size_t blocks)
{
	char *start;

	/* A huge fault makes the process known to khugepaged. */
	unmap(sparse_blocks(1), BLOCK);
	set(THP "enabled", "madvise");
	start = dense_blocks(blocks);
	set(THP "enabled", "always");
	return start;
}
