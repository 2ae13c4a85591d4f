// SPDX-License-Identifier: GPL-2.0
/* Which shared memory becomes huge, for whom, and which is left alone. */
#include <sys/wait.h>

#include "shared.h"

#define BLOCKS		8
#define LENGTH		(BLOCKS * BLOCK)
#define WORKERS		50

/* The preset, but for a debugging kernel, where a copy costs more than new memory is worth */
static void load_auto(void)
{
	load(AUTO "huge,shared,,,%s\nstall,shared,,,50us\ndensity,shared,,,auto",
	     debugging_kernel() ? "1s" : "auto");
}

static long deadline_ms(void)
{
	return debugging_kernel() ? 120000 : 10000;
}

static bool all_map_it_huge(const pid_t *workers, int count, const struct segment *segment)
{
	for (int i = 0; i < count; i++)
		if (huge_bytes_of(workers[i], segment->start, segment->length) < segment->length)
			return false;
	return true;
}

/* It has no profile, and none of the page tables of those that made the memory huge. */
static int attach_later(const struct segment *segment)
{
	pid_t pid = fork();
	char *start;

	if (pid)
		return finish(pid);
	load("clear");
	start = segment->kind == ANONYMOUS ? segment->start : attach(segment);
	_exit(!intact(start, segment->length, PAGE) ||
	      huge_bytes(start, segment->length) != segment->length);
}

/* Each worker goes on reading all of it, so that no CPU is ever idle. */
static void expect_huge_for_all(struct __test_metadata *_metadata, enum kind kind, size_t length)
{
	int count = debugging_kernel() ? 4 : WORKERS;
	pid_t workers[WORKERS];
	struct segment segment;

	load_auto();
	segment = make_segment(kind, length);
	for (int i = 0; i < count; i++) {
		workers[i] = fork_until_held();
		if (workers[i])
			continue;
		hold();
		while (intact(segment.start, length, PAGE))
			;
		_exit(1);
	}
	touch(segment.start, length, PAGE);
	for (int i = 0; i < count; i++)
		kill(workers[i], SIGCONT);

	EXPECT_TRUE(within_ms(deadline_ms(), all_map_it_huge(workers, count, &segment)));
	EXPECT_EQ(0, waitpid(-1, NULL, WNOHANG));
	for (int i = 0; i < count; i++)
		kill(workers[i], SIGKILL);
	EXPECT_EQ(0, attach_later(&segment));
}

CBMM_FIXTURE_EACH_KIND(kind);

TEST_F(kind, dense_memory_is_huge_in_all_that_map_it)
{
	allow_shared_huge_pages();
	expect_huge_for_all(_metadata, variant->kind, LENGTH);
}

TEST_F_TIMEOUT(kind, and_so_it_is_amid_page_cache, NO_TIMEOUT)
{
	if (!has_disk())
		SKIP(return, "needs " DISK);
	if (debugging_kernel() && variant->kind != MEMFD)
		SKIP(return, "one kind takes long enough here");
	allow_shared_huge_pages();
	fill_with_cache(96 * MB);
	expect_huge_for_all(_metadata, variant->kind, LENGTH);
}

TEST_F(kind, sparse_memory_takes_only_what_is_touched)
{
	struct segment segment;

	allow_shared_huge_pages();
	load_auto();
	segment = make_segment(variant->kind, 8 * LENGTH);
	touch(segment.start, segment.length, 16 * PAGE);
	settle();
	EXPECT_EQ(segment.length / 16, held_bytes(segment.start, segment.length));
}

TEST_F(kind, never_wins)
{
	struct segment segment;

	set(THP "shmem_enabled", "never");
	mount_tmpfs("huge=never");
	load(SHARED_AT_FAULT);
	segment = make_segment(variant->kind, LENGTH);
	touch(segment.start, LENGTH, PAGE);
	settle();
	EXPECT_EQ(PAGE, folio_size(segment.start + LENGTH / 2));
}

CBMM_FIXTURE(shared)

static struct segment memfd_under(const char *rows, size_t length)
{
	allow_shared_huge_pages();
	load_into(0, rows);
	return make_segment(MEMFD, length);
}

TEST_F(shared, a_thousand_small_files_stay_small)
{
	size_t taken = 0;

	allow_shared_huge_pages();
	load(SHARED_AT_FAULT);
	for (int i = 0; i < 1000; i++) {
		int fd = tmpfs_file(text("%d", i), 2 * PAGE);
		/* A mapping may reach beyond its file. */
		char *start = map_shared(fd, BLOCK, PROT_READ | PROT_WRITE);

		touch(start, 2 * PAGE, PAGE);
		taken += allocated_bytes(fd);
		close(fd);
	}
	EXPECT_EQ(1000 * 2 * PAGE, taken);
}

TEST_F(shared, rows_go_by_the_objects_size_and_offsets)
{
	struct segment other = memfd_under(text("huge,shared:%zu,%zu,%zu,1s", 4 * BLOCK, 2 * BLOCK,
						3 * BLOCK), 5 * BLOCK);
	int fd = make_segment(MEMFD, 4 * BLOCK).handle;
	char *later = mmap(NULL, 3 * BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, fd, BLOCK);

	EXPECT_STREQ(".H.", touch_blocks(later, 3));
	EXPECT_STREQ(".....", touch_blocks(other.start, 5));
}

TEST_F(shared, private_rows_do_not_cover_it)
{
	struct segment segment = memfd_under("huge,any,,,1s\nhuge,mmap,,,1s\nhuge,addr,0,,1s", LENGTH);

	touch(segment.start, LENGTH, PAGE);
	settle();
	EXPECT_EQ(0, huge_bytes(segment.start, LENGTH));
	/* Nor do they stand in the way of the settings. */
	set(THP "shmem_enabled", "always");
	EXPECT_STREQ("HH", touch_blocks(make_segment(MEMFD, 2 * BLOCK).start, 2));
}

TEST_F(shared, its_rows_cover_no_private_memory)
{
	int fd = memfd_under(SHARED_AT_FAULT, 2 * BLOCK).handle;
	char *copy = mmap(NULL, 2 * BLOCK, PROT_READ, MAP_PRIVATE, fd, 0);

	EXPECT_FALSE(gets_huge_page());
	read_pages(copy, PAGE);
	EXPECT_EQ(PAGE, allocated_bytes(fd));
}

TEST_F(shared, a_row_of_nothing_outweighs_always_and_khugepaged)
{
	struct segment segment = memfd_under("huge,shared,,,0", 2 * BLOCK);

	set(THP "shmem_enabled", "always");
	advise(segment.start, segment.length, MADV_HUGEPAGE);
	EXPECT_STREQ("..", touch_blocks(segment.start, 2));
	run_khugepaged();
	EXPECT_EQ(2 * PAGE, allocated_bytes(segment.handle));
}

TEST_F(shared, the_process_has_a_veto)
{
	struct segment segment = memfd_under(SHARED_AT_FAULT, 2 * BLOCK);

	advise(segment.start, BLOCK, MADV_NOHUGEPAGE);
	touch(segment.start, 2 * BLOCK, PAGE);
	settle();
	EXPECT_EQ(PAGE, folio_size(segment.start));
	EXPECT_STREQ(".H", block_map(segment.start, 2));
}

TEST_F(shared, shadow_mode_decides_and_does_nothing)
{
	struct segment segment = memfd_under(SHARED_AT_FAULT, 2 * BLOCK);

	set(CBMM "mode", "shadow");
	EXPECT_STREQ("..", touch_blocks(segment.start, 2));
	EXPECT_EQ(1, find_records(proc_path(0, "mm_decisions"),
				  text("point=fault grant=2 mode=shadow object=%zu", 2 * BLOCK), NULL));
}

TEST_F(shared, the_pool_serves_a_fault_that_may_not_stall)
{
	struct segment segment;

	if (debugging_kernel())
		SKIP(return, "no fault is that short here");
	fill_pool(0, 4);
	segment = memfd_under(SHARED_AT_FAULT "stall,shared,,,50us", BLOCK);
	read_pages(segment.start, PAGE);
	EXPECT_STREQ("H", block_map(segment.start, 1));
	EXPECT_TRUE(all_zero(segment.start, BLOCK));
	EXPECT_EQ(1, find_records(proc_path(0, "mm_decisions"), "point=fault supply=pool", NULL));
}

/* kprezerod never gets the CPU, and promotion is off. */
static void expect_huge_at_first_touch(struct __test_metadata *_metadata, long page_ns, int percent)
{
	struct segment segment = make_segment(MEMFD, 4 * LENGTH);

	pin_to_cpu(0);
	set(CBMM "models/promote", "0");
	load(SHARED_IF_DENSE "stall,shared,,,50us");
	for (size_t offset = 0; offset < segment.length; offset += PAGE) {
		fill_words(segment.start + offset, PAGE, TAG + offset);
		keep_busy(page_ns);
	}
	EXPECT_GE(huge_percent(segment.start, segment.length), percent);
	EXPECT_TRUE(holds(segment.start, segment.length, TAG));
}

TEST_F(shared, a_busy_process_fills_the_pool_in_its_own_time)
{
	if (debugging_kernel())
		SKIP(return, "no fault is that short here");
	allow_shared_huge_pages();
	expect_huge_at_first_touch(_metadata, 20000, 75);
}

TEST_F_TIMEOUT(shared, a_busy_process_keeps_those_pages_while_kswapd_runs, NO_TIMEOUT)
{
	if (debugging_kernel() || !has_disk())
		SKIP(return, "needs short faults, and " DISK);
	allow_shared_huge_pages();
	fill_with_cache(192 * MB);
	expect_huge_at_first_touch(_metadata, 80000, 50);
}

TEST_F(shared, a_run_earns_the_next_block_and_a_wrong_guess_is_taken_back)
{
	struct segment segment = memfd_under(SHARED_IF_DENSE, LENGTH);
	size_t used = 2 * BLOCK + PAGE;

	set(CBMM "models/promote", "0");
	fill_words(segment.start, used, TAG);
	EXPECT_STREQ(".HH", block_map(segment.start, 3));
	EXPECT_TRUE(within_ms(debugging_kernel() ? 20000 : 2000,
			      allocated_bytes(segment.handle) == used));
	EXPECT_TRUE(holds(segment.start, used, TAG));

	/* The object is trusted no longer. */
	fill_words(segment.start + 4 * BLOCK, BLOCK + PAGE, TAG);
	EXPECT_STREQ("..", block_map(segment.start + 4 * BLOCK, 2));
}

TEST_F(shared, populating_needs_no_proof_and_stays_in_its_range)
{
	struct segment segment = memfd_under(SHARED_IF_DENSE, LENGTH);

	advise(segment.start, 2 * BLOCK + PAGE, MADV_POPULATE_WRITE);
	settle();
	EXPECT_STREQ("HH.", block_map(segment.start, 3));
	EXPECT_EQ(2 * BLOCK + PAGE, allocated_bytes(segment.handle));
}

TEST_F(shared, old_memory_is_copied_only_where_it_is_used)
{
	struct segment segment;
	char *used;

	if (debugging_kernel())
		SKIP(return, "a copy costs more here than any use repays");
	allow_shared_huge_pages();
	segment = make_segment(TMPFS_FILE, 4 * BLOCK);
	used = segment.start + 2 * BLOCK;
	touch(segment.start, segment.length, PAGE);
	load_auto();
	for (int i = 0; i < 1000 && huge_bytes(used, 2 * BLOCK) < 2 * BLOCK; i++) {
		read_pages(used, 2 * BLOCK);
		usleep(10000);
	}
	EXPECT_STREQ("..HH", block_map(segment.start, 4));
	EXPECT_TRUE(intact(segment.start, segment.length, PAGE));
}

TEST_F(shared, a_huge_page_that_ptes_map_is_remapped_where_it_lies)
{
	struct segment segment = memfd_under(SHARED_AT_FAULT, BLOCK);
	unsigned long frame;

	touch(segment.start, BLOCK, PAGE);
	frame = page_frame(segment.start);
	ASSERT_EQ(0, mprotect(segment.start, PAGE, PROT_READ));
	read_pages(segment.start, BLOCK);
	ASSERT_EQ(0, huge_bytes(segment.start, BLOCK));
	ASSERT_EQ(0, mprotect(segment.start, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_BECOMES_HUGE(segment.start, BLOCK, 100);
	EXPECT_EQ(frame, page_frame(segment.start));
}

TEST_F(shared, its_gain_is_counted_apart)
{
	struct segment segment = memfd_under(SHARED_AT_FAULT, 2 * BLOCK);

	touch_blocks(segment.start, 2);
	EXPECT_EQ(1, find_records(proc_path(0, "mm_gain"),
				  text("huge=0 shared_huge=%zu shared_hot_huge=%zu", 2 * BLOCK, 2 * BLOCK),
				  NULL));
}

TEST_HARNESS_MAIN
