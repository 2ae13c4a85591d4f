// SPDX-License-Identifier: GPL-2.0
/* Shared memory that is written, punched and reclaimed while it is promoted and given back. */
#include <sys/wait.h>

#include "shared.h"

#define BLOCKS		4
#define LENGTH		(BLOCKS * BLOCK)
#define WRITERS		3
#define ROUNDS		6

CBMM_FIXTURE(race)

/* Counts in its own word of the first pages of each block. Fails if a count is lost. */
static void count_until_stopped(char *start, int writer, const bool *stop)
{
	for (size_t count = 0; !__atomic_load_n(stop, __ATOMIC_RELAXED); count++) {
		for (size_t offset = 0; offset < LENGTH; offset += PAGE) {
			size_t *word = (size_t *)(start + offset) + writer;

			if (offset % BLOCK < BLOCK - 4 * PAGE &&
			    __atomic_fetch_add(word, 1, __ATOMIC_RELAXED) != count)
				_exit(1);
		}
		usleep(1000);
	}
	_exit(0);
}

/* True if it saw a huge page, and every writer all of its counts. */
static bool race_over(const struct segment *segment, bool punches)
{
	bool *stop = (bool *)map_shared(-1, PAGE, PROT_READ | PROT_WRITE), sound;
	pid_t writers[WRITERS];

	for (int i = 0; i < WRITERS; i++) {
		writers[i] = fork();
		if (!writers[i])
			count_until_stopped(segment->start, i, stop);
	}
	sound = eventually(huge_bytes_of(writers[0], segment->start, LENGTH));
	for (size_t block = 0; block < BLOCKS; block++) {
		if (punches)
			punch(segment->handle, (block + 1) * BLOCK - PAGE, PAGE);
		reclaim("main", BLOCK);
		usleep(50000);
	}
	*stop = true;
	for (int i = 0; i < WRITERS; i++)
		sound &= !finish(writers[i]);
	return sound;
}

TEST_F(race, no_write_is_lost)
{
	static const char * const profiles[] = {
		SHARED_BY_COPY,
		SHARED_AT_FAULT "density,shared,,,100%",
		SHARED_AT_FAULT "bloat,shared,,,0%",
	};

	allow_shared_huge_pages();
	set(CBMM "promote_busy_percent", "50");
	for (int round = 0; round < ROUNDS; round++) {
		struct segment segment = make_segment(round % 2 ? MEMFD : TMPFS_FILE, LENGTH);

		load_into(0, profiles[round % ARRAY_SIZE(profiles)]);
		EXPECT_TRUE(race_over(&segment, round % 2));
		unmap(segment.start, LENGTH);
		close(segment.handle);
	}
}

TEST_HARNESS_MAIN
