// SPDX-License-Identifier: GPL-2.0
/* With a density row, memory grows by steps that the evidence has earned. */
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "fixture.h"

#define BLOCKS		6
#define LENGTH		(BLOCKS * BLOCK)
#define PAGES		(LENGTH / PAGE)
#define BLOCK_PAGES	(BLOCK / PAGE)
/* For page tables, the test's own pages, and what each CPU charges in advance */
#define SLACK		(BLOCK / 2)
/* Steps must save at least three faults in four. */
#define FEW(pages)	((long)(pages) / 4)
#define THREADS		4

/* A pool page would stand in for the steps. */
static void load_without_pool(const char *more_rows)
{
	set(CBMM "models/prezero", "0");
	load_growing(more_rows);
}

static long faults_to_touch(char *start, size_t length)
{
	long before = page_faults();

	touch(start, length, PAGE);
	return page_faults() - before;
}

FIXTURE_VARIANT(run) { enum order order; const char *enabled; };
CBMM_FIXTURE(run)
FIXTURE_VARIANT_ADD(run, upwards) { UPWARDS, "always" };
FIXTURE_VARIANT_ADD(run, downwards) { DOWNWARDS, "always" };
FIXTURE_VARIANT_ADD(run, upwards_under_madvise) { UPWARDS, "madvise" };

TEST_F(run, grows_into_huge_pages_with_no_copy)
{
	const size_t midway = PAGES - BLOCK_PAGES / 2;
	char *start, *last_block, *newest;
	unsigned long frame;
	long faults;

	set(THP "enabled", variant->enabled);
	load_without_pool("");
	start = map_blocks(BLOCKS);
	last_block = variant->order == UPWARDS ? start + LENGTH - BLOCK : start;
	newest = start + offset_in_order(variant->order, LENGTH, midway - 1);

	faults = page_faults();
	touch_in_order(start, LENGTH, variant->order, 0, 1);
	EXPECT_EQ(PAGE, resident_bytes(start, LENGTH));
	EXPECT_EQ(PAGE, folio_size(start + offset_in_order(variant->order, LENGTH, 0)));

	touch_in_order(start, LENGTH, variant->order, 1, midway);
	ASSERT_TRUE(in_reservation(newest));
	frame = page_frame(newest) - (newest - last_block) / PAGE;
	touch_in_order(start, LENGTH, variant->order, midway, PAGES);
	EXPECT_LE(page_faults() - faults, FEW(PAGES));

	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_TRUE(maps_frames(last_block, frame));
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

/* No reservation fits here, and sysfs has every smaller size at "never". */
TEST_F(run, short_mapping_gets_small_folios_and_no_page_outside)
{
	const size_t length = BLOCK / 2 + 3 * PAGE, pages = length / PAGE;
	char *room, *start;
	long faults;

	set(THP "enabled", variant->enabled);
	load_without_pool("");
	room = reserve_blocks(1);
	start = overlay(room + 5 * PAGE, length);
	faults = page_faults();
	touch_in_order(start, length, variant->order, 0, pages);
	EXPECT_LE(page_faults() - faults, FEW(pages));
	EXPECT_GT(folio_size(align_up(start + length / 2, PAGE)), PAGE);
	EXPECT_LT(folio_size(align_up(start + length / 2, PAGE)), BLOCK);
	EXPECT_EQ(length, resident_bytes(room, BLOCK));
	EXPECT_TRUE(intact(start, length, PAGE));
}

CBMM_FIXTURE(grow)

static size_t longest_step(const char *more_rows)
{
	size_t longest = 0, resident = 0;
	char *block;

	load_growing(more_rows);
	block = map_blocks(1);
	while (resident < BLOCK) {
		size_t before = resident;

		touch(block + resident, PAGE, PAGE);
		resident = resident_bytes(block, BLOCK);
		if (resident - before > longest)
			longest = resident - before;
	}
	unmap(block, BLOCK);
	return longest;
}

TEST_F(grow, stall_row_sizes_the_steps)
{
	size_t wide, narrow;

	set(CBMM "models/prezero", "0");
	wide = longest_step(BELIEVED_DENSE);
	narrow = longest_step(BELIEVED_DENSE "stall,any,,,12us");
	EXPECT_LT(wide, BLOCK);
	EXPECT_LT(narrow, wide);
}

static pthread_barrier_t in_step;

/* The threads take turns, as they would on CPUs of their own. */
static void *fill_share(void *start)
{
	const size_t length = 2 * BLOCK, turn = 8;
	long faults = page_faults();

	for (size_t page = 0; page < length / PAGE; page += turn) {
		touch_in_order(start, length, UPWARDS, page, page + turn);
		pthread_barrier_wait(&in_step);
	}
	return (void *)(page_faults() - faults);
}

TEST_F(grow, threads_each_have_their_run)
{
	pthread_t threads[THREADS];
	char *start;

	load_without_pool("");
	start = map_blocks(2 * THREADS);
	pthread_barrier_init(&in_step, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, fill_share, start + 2 * i * BLOCK));
	for (int i = 0; i < THREADS; i++) {
		void *faults;

		ASSERT_EQ(0, pthread_join(threads[i], &faults));
		EXPECT_LE((long)faults, FEW(2 * BLOCK_PAGES));
	}
	EXPECT_BECOMES_HUGE(start, 2 * THREADS * BLOCK, 100);
	for (int i = 0; i < THREADS; i++)
		EXPECT_TRUE(intact(start + 2 * i * BLOCK, 2 * BLOCK, PAGE));
}

TEST_F(grow, scattered_fill)
{
	long faults;
	char *start;

	load_without_pool("");
	start = map_blocks(BLOCKS);
	faults = page_faults();
	touch_in_order(start, LENGTH, SCATTERED, 0, PAGES / 16);
	EXPECT_LE(resident_bytes(start, LENGTH), LENGTH / 16 * 110 / 100);
	touch_in_order(start, LENGTH, SCATTERED, PAGES / 16, PAGES);
	EXPECT_LE(page_faults() - faults, (long)PAGES / 2);
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_TRUE(intact(start, LENGTH, PAGE));
}

/* Its last block is never wholly inside the heap while it fills. */
TEST_F(grow, heap_that_grows_by_brk)
{
	const size_t piece = BLOCK / 16;
	char *start = align_up(sbrk(0), BLOCK), *last = start + LENGTH - BLOCK;
	unsigned long frame = 0;
	long faults = 0;

	grow_heap(start - (char *)sbrk(0));
	load_without_pool("");
	for (char *at = start; at < start + LENGTH; at += piece) {
		faults += faults_to_touch(grow_heap(piece), piece);
		if (at != last + BLOCK / 2)
			continue;
		EXPECT_TRUE(in_reservation(at));
		EXPECT_EQ(at + piece - last, resident_bytes(last, BLOCK));
		frame = page_frame(at) - BLOCK_PAGES / 2;
	}
	EXPECT_LE(faults, FEW(PAGES));
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_TRUE(maps_frames(last, frame));
	for (char *at = start; at < start + LENGTH; at += piece)
		EXPECT_TRUE(intact(at, piece, PAGE));
}

/* Each lies below the last and merges with it, but is filled upwards. */
TEST_F(grow, heap_that_grows_by_mappings)
{
	const size_t piece = BLOCK / 2, length = 2 * LENGTH;
	long faults = 0;
	char *start;

	load_without_pool("");
	start = reserve_blocks(length / BLOCK);
	unmap(start, length);
	for (char *at = start + length - piece; at >= start; at -= piece) {
		faults += faults_to_touch(overlay(at, piece), piece);
		if (at == start + piece)
			EXPECT_TRUE(in_reservation(at + piece / 2));
	}
	EXPECT_LE(faults, FEW(length / PAGE));
	EXPECT_BECOMES_HUGE(start, length, 100);
	for (char *at = start; at < start + length; at += piece)
		EXPECT_TRUE(intact(at, piece, PAGE));
}

/* It cannot be told from memory that was never used, except by how it came to be. */
TEST_F(grow, run_of_zeroes_is_kept)
{
	char *start;

	load_without_pool("");
	start = map_blocks(BLOCKS);
	for (size_t offset = 0; offset < LENGTH; offset += PAGE)
		*(volatile char *)(start + offset) = 0;
	settle();
	EXPECT_EQ(LENGTH, resident_bytes(start, LENGTH));
	EXPECT_EQ(LENGTH, huge_bytes(start, LENGTH));
	EXPECT_TRUE(all_zero(start, LENGTH));
}

/* As memcached clears each slab, and then stores items in it. */
TEST_F(grow, run_of_zeroes_earns_steps_and_keeps_them_under_later_data)
{
	const size_t slab = BLOCK / 2, cleared = LENGTH - BLOCK;
	char *start;
	long faults;

	load_without_pool("");
	start = map_blocks(BLOCKS);
	/* Some misses, so that the run has to earn all that it gets. */
	for (int i = 0; i < 8; i++)
		touch(start + cleared + i * slab / 8, 6 * PAGE, PAGE);
	faults = page_faults();
	memset(start, 0, cleared);
	EXPECT_LE(page_faults() - faults, FEW(cleared / PAGE) / 2);

	touch(start, cleared, 2 * PAGE);
	touch(start + cleared - slab / 2, slab / 2, PAGE);
	settle();
	EXPECT_EQ(cleared, resident_bytes(start, cleared));
}

FIXTURE_VARIANT(ragged) { bool descends; };
CBMM_FIXTURE(ragged)
FIXTURE_VARIANT_ADD(ragged, in_one_heap) { false };
/* Each lies below the last, and is filled upwards. */
FIXTURE_VARIANT_ADD(ragged, in_arenas) { true };

static char *carved(char *start, size_t offset, bool descends)
{
	return start + (descends ? LENGTH - BLOCK - offset / BLOCK * BLOCK + offset % BLOCK : offset);
}

/* As jemalloc carves slabs: in short runs, and the gaps are filled later. */
TEST_F(ragged, runs_follow_a_dense_block)
{
	const size_t slab = 16 * PAGE, behind = 8 * slab;
	const bool descends = variant->descends;
	long faults = 0, early = 0;
	char *start;

	load_without_pool("");
	start = map_blocks(BLOCKS);
	for (size_t offset = 0; offset < LENGTH; offset += slab) {
		if (offset == BLOCK)
			faults = page_faults();
		touch(carved(start, offset, descends), slab - 3 * PAGE, PAGE);
		if (offset >= behind)
			touch(carved(start, offset - behind, descends) + slab - 3 * PAGE, 3 * PAGE,
			      PAGE);
	}
	EXPECT_LE(page_faults() - faults, FEW(PAGES - BLOCK_PAGES));
	/* The samples depend on the address, and may be unlucky in a block. */
	for (int block = 1; block < BLOCKS; block++)
		early += folio_size(carved(start, block * BLOCK + 4 * slab, descends)) == BLOCK;
	EXPECT_GE(early, BLOCKS / 2);
}

TEST_F(grow, stops_short_of_a_region_without_huge_pages)
{
	const size_t spared = 10 * PAGE;
	char *start = map_blocks(BLOCKS), *border = start + LENGTH - spared;

	load_without_pool(text("huge,addr,%p,%p,0", border, start + LENGTH));
	touch(start, LENGTH - spared, PAGE);
	EXPECT_EQ(0, resident_bytes(border, spared));
	EXPECT_LT(folio_size(border - PAGE), BLOCK);
	EXPECT_EQ(BLOCK, folio_size(border - BLOCK));
}

TEST_F(grow, whole_page_does_not_reach_where_bloat_is_ruled_out)
{
	char *start = map_blocks(2), *border = start + 2 * BLOCK - PAGE;

	load_without_pool(text("density,any,,,100%%\nstall,any,,,1s\nbloat,addr,%p,%p,0%%",
			       border, border + PAGE));
	EXPECT_STREQ("H.", touch_blocks(start, 2));
	EXPECT_EQ(0, resident_bytes(border, PAGE));
}

TEST_F(grow, reading_allocates_nothing)
{
	char *start;

	join_cgroup("job");
	load_growing("");
	start = map_blocks(BLOCKS);
	settle();
	read_pages(start, LENGTH);
	EXPECT_LE(resident_bytes(start, LENGTH), MEDIUM);
	settle();
	EXPECT_LE(charge("job"), SLACK);
}

TEST_F(grow, is_explained)
{
	static const char * const points[] = { "step", "reserve" };
	long pages = vmstat("cbmm_step_pages"), grants[ARRAY_SIZE(points)];

	for (int i = 0; i < ARRAY_SIZE(points); i++)
		grants[i] = vmstat(text("cbmm_%s_grant", points[i]));
	load_without_pool("");
	dense_blocks(BLOCKS);
	EXPECT_GT(decisions(0, "fault", "sparse"), 0);
	for (int i = 0; i < ARRAY_SIZE(points); i++) {
		EXPECT_GT(decisions(0, points[i], "pays"), 0);
		EXPECT_GT(vmstat(text("cbmm_%s_grant", points[i])), grants[i]);
	}
	EXPECT_GE(vmstat("cbmm_step_pages") - pages, PAGES * 3 / 4);
	EXPECT_LE(vmstat("cbmm_step_pages") - pages, PAGES + MEDIUM / PAGE);
}

FIXTURE_VARIANT(sparse) { int pages_a_block; useconds_t pause; };
CBMM_FIXTURE(sparse)
FIXTURE_VARIANT_ADD(sparse, one_a_block) { 1 };
FIXTURE_VARIANT_ADD(sparse, one_a_block_with_pauses) { 1, 100000 };
FIXTURE_VARIANT_ADD(sparse, many_a_block) { 32 };
FIXTURE_VARIANT_ADD(sparse, many_a_block_with_pauses) { 32, 100000 };

TEST_F(sparse, takes_what_base_pages_would)
{
	const size_t blocks = 16, stride = BLOCK / variant->pages_a_block;
	const size_t used = blocks * variant->pages_a_block * PAGE;
	char *start;

	/* There are pages to be had, and they must stay where they are. */
	fill_pool(0, 2);
	join_cgroup("job");
	load_growing("");
	start = map_blocks(blocks);
	for (size_t i = 0; i < blocks; i++) {
		touch(start + i * BLOCK, BLOCK, stride);
		usleep(variant->pause);
	}
	settle();
	run_khugepaged();
	EXPECT_EQ(used, resident_bytes(start, blocks * BLOCK));
	EXPECT_LE(read_number(CGROUPS "job/memory.peak"), used + SLACK);
}

CBMM_FIXTURE(belief)

TEST_F(belief, share_counts_from_the_first_touch_if_bloat_allows)
{
	static const struct {
		const char *rows;
		bool dense;
	} trials[] = {
		{ "density,mmap,,,100%", true },
		{ "density,mmap,,,92%", true },
		{ "density,mmap,,,85%", false },
		{ "density,mmap,,,85%\nbloat,any,,,20%", true },
		{ "density,mmap,,,0%", false },
	};

	for (int i = 0; i < ARRAY_SIZE(trials); i++) {
		size_t expected = trials[i].dense ? BLOCK : PAGE;
		char *block;

		load_without_pool(trials[i].rows);
		block = sparse_blocks(1);
		EXPECT_EQ(expected, folio_size(block))
			TH_LOG("with %s", trials[i].rows);
		EXPECT_LT(resident_bytes(block, BLOCK), BLOCK);
		unmap(block, BLOCK);
	}
}

TEST_F(belief, low_share_yields_to_the_evidence)
{
	char *start;

	load_without_pool("density,mmap,,,5%");
	start = map_blocks(BLOCKS);
	EXPECT_LE(faults_to_touch(start, LENGTH - BLOCK / 2), FEW(PAGES));
	EXPECT_TRUE(in_reservation(start + LENGTH - BLOCK));
}

/* Apart, so that they do not merge */
static char *lone_blocks(size_t blocks)
{
	return overlay(reserve_blocks(blocks + 2) + BLOCK, blocks * BLOCK);
}

TEST_F(belief, each_region_has_its_own)
{
	char *dense, *sparse;
	long faults = 0;

	load_without_pool("");
	dense = lone_blocks(BLOCKS);
	sparse = lone_blocks(BLOCKS + 1);
	for (size_t offset = 0; offset < LENGTH; offset += BLOCK) {
		faults += faults_to_touch(dense + offset, BLOCK);
		touch(sparse + offset, BLOCK, MEDIUM);
		EXPECT_EQ(PAGE, folio_size(sparse + offset));
	}
	EXPECT_LE(faults, FEW(PAGES));
	EXPECT_EQ(LENGTH / MEDIUM * PAGE, resident_bytes(sparse, LENGTH));
}

TEST_F(belief, row_covers_only_its_range)
{
	char *start;

	set(CBMM "models/prezero", "0");
	load("density,mmap,0,%zu,auto\nhuge,any,,,1s\nstall,any,,,50us", BLOCK);
	start = map_blocks(2);
	EXPECT_LT(faults_to_touch(start, BLOCK), (long)BLOCK_PAGES / 2);
	EXPECT_GE(faults_to_touch(start + BLOCK, BLOCK), (long)BLOCK_PAGES);
}

TEST_F(belief, whole_huge_page_only_when_dense)
{
	char *start;

	set(CBMM "models/prezero", "0");
	load_latency("stall,any,,,1s");
	start = lone_blocks(BLOCKS);
	EXPECT_STREQ("..", touch_blocks(lone_blocks(2), 2));
	touch(start, LENGTH - BLOCK + PAGE, PAGE);
	EXPECT_STREQ("H", block_map(start + LENGTH - BLOCK, 1));
}

TEST_F(belief, pool_serves_dense_memory)
{
	long hits;
	char *start;

	fill_pool(0, 2);
	load_growing("");
	start = map_blocks(BLOCKS);
	hits = vmstat("cbmm_pool_hit");
	touch(start, PAGE, PAGE);
	EXPECT_EQ(PAGE, resident_bytes(start, LENGTH));
	EXPECT_EQ(hits, vmstat("cbmm_pool_hit"));

	for (size_t offset = 0; offset < LENGTH - BLOCK; offset += BLOCK) {
		touch(start + offset, BLOCK, PAGE);
		usleep(20000);
	}
	EXPECT_STREQ("H", touch_blocks(start + LENGTH - BLOCK, 1));
	EXPECT_GT(vmstat("cbmm_pool_hit"), hits);
}

TEST_F(belief, untouched_memory_keeps_few_pool_pages)
{
	ASSERT_TRUE(eventually(!pool_pages(0)));
	load_growing("");
	touch(map_blocks(64), 2 * BLOCK, PAGE);
	settle();
	EXPECT_LE(pool_pages(0), 4);
}

static void advise_against(char *start)
{
	advise(start, LENGTH, MADV_NOHUGEPAGE);
}

static void disable_thp(char *start)
{
	if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		die("PR_SET_THP_DISABLE: %m");
}

static void set_never(char *start)
{
	set(THP "enabled", "never");
}

/* For write protection, with which faults are not handed over */
static void register_userfaultfd(char *start)
{
	struct uffdio_register range = {
		.range = { (uintptr_t)start, LENGTH },
		.mode = UFFDIO_REGISTER_MODE_WP,
	};
	struct uffdio_api api = { .api = UFFD_API };
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC);

	if (fd < 0 || ioctl(fd, UFFDIO_API, &api) || ioctl(fd, UFFDIO_REGISTER, &range))
		die("userfaultfd: %m");
}

static void lock_on_fault(char *start)
{
	if (mlock2(start, LENGTH, MLOCK_ONFAULT))
		die("mlock2: %m");
}

static void set_shadow(char *start)
{
	set(CBMM "mode", "shadow");
}

static void set_off(char *start)
{
	set(CBMM "mode", "off");
}

static void drop_the_row(char *start)
{
	load_latency_without_density("");
}

FIXTURE_VARIANT(veto) { const char *rows; void (*apply)(char *start); };
CBMM_FIXTURE(veto)
FIXTURE_VARIANT_ADD(veto, stall_0) { "stall,any,,,0" };
FIXTURE_VARIANT_ADD(veto, bloat_0) { "bloat,any,,,0%" };
FIXTURE_VARIANT_ADD(veto, huge_0) { "huge,any,,,0" };
FIXTURE_VARIANT_ADD(veto, madv_nohugepage) { "", advise_against };
FIXTURE_VARIANT_ADD(veto, prctl) { "", disable_thp };
FIXTURE_VARIANT_ADD(veto, sysfs_never) { "", set_never };
FIXTURE_VARIANT_ADD(veto, userfaultfd) { "", register_userfaultfd };
FIXTURE_VARIANT_ADD(veto, locked) { "", lock_on_fault };
FIXTURE_VARIANT_ADD(veto, shadow) { "", set_shadow };
FIXTURE_VARIANT_ADD(veto, off) { "", set_off };
FIXTURE_VARIANT_ADD(veto, no_row) { "", drop_the_row };

TEST_F(veto, every_page_takes_its_fault)
{
	const size_t length = BLOCK + 41 * PAGE;
	char *start;

	set(THP "enabled", "madvise");
	set(CBMM "models/promote", "0");
	load_without_pool(variant->rows);
	start = map_blocks(BLOCKS);
	if (variant->apply)
		variant->apply(start);
	EXPECT_GE(faults_to_touch(start, length), (long)(length / PAGE));
	EXPECT_EQ(length, resident_bytes(start, LENGTH));
	EXPECT_EQ(PAGE, folio_size(start + length - PAGE));
}

CBMM_FIXTURE(executable)

TEST_F(executable, memory_takes_no_steps_and_no_pool_page)
{
	char *block;

	fill_pool(0, 1);
	load_growing("");
	block = map_blocks(1);
	ASSERT_EQ(0, mprotect(block, BLOCK, PROT_READ | PROT_WRITE | PROT_EXEC));
	touch(block, BLOCK / 2, PAGE);
	EXPECT_EQ(BLOCK / 2, bytes_in_folios(block, BLOCK, PAGE));
}

TEST_HARNESS_MAIN
