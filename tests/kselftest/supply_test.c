// SPDX-License-Identifier: GPL-2.0
/* Huge pages when all memory is page cache. Needs a disk, and swap to leave unused. */
#include <linux/kernel-page-flags.h>

#include "fixture.h"

#define CACHE		(64 * MB)
#define BLOCKS		8
#define LENGTH		(BLOCKS * BLOCK)
#define FILE_LENGTH	(8 * MB)
#define TAG		0x1111000000000000
#define FILE_TAG	0x2222000000000000
#define MS		1000000L

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT NO_TIMEOUT

#define NEED_DISK_AND_SWAP() do {					\
	if (!has_disk() || !getenv("CBMM_SWAP_DISK"))			\
		SKIP(return, "needs " DISK " and CBMM_SWAP_DISK");	\
	use_swap();							\
} while (0)

/* Base pages that lie between those of the cache, with memory full again */
static char *fill_amid_cache(void)
{
	char *start = map_blocks(BLOCKS);

	vacate_cache(LENGTH);
	fill_words(start, LENGTH, TAG);
	if (huge_bytes(start, LENGTH))
		die("the cache left a block free");
	top_up_cache();
	return start;
}

static long deadline_ms(void)
{
	return debugging_kernel() ? 60000 : 3000;
}

static bool all_huge(const char *start)
{
	return huge_bytes(start, LENGTH) == LENGTH;
}

/* What must not happen for a huge page, anywhere on the machine */
struct harm {
	long swapped, reclaimed, compacted;
};

static struct harm harm_so_far(void)
{
	return (struct harm) {
		vmstat("pswpout"), vmstat("pgscan_direct"), vmstat("compact_stall")
	};
}

static void expect_huge_and_harmless(struct __test_metadata *_metadata, const char *start,
				     struct harm before)
{
	struct harm after = harm_so_far();

	EXPECT_EQ(BLOCKS, huge_bytes(start, LENGTH) / BLOCK);
	EXPECT_TRUE(holds(start, LENGTH, TAG));
	EXPECT_EQ(before.swapped, after.swapped);
	EXPECT_EQ(before.reclaimed, after.reclaimed);
	EXPECT_EQ(before.compacted, after.compacted);
}

FIXTURE_VARIANT(sleeper) { void (*load)(const char *more_rows); };
CBMM_FIXTURE(sleeper)
FIXTURE_VARIANT_ADD(sleeper, with_density) { load_latency };
FIXTURE_VARIANT_ADD(sleeper, without_density) { load_latency_without_density };

TEST_F(sleeper, becomes_huge_at_the_cost_of_cold_cache)
{
	long scanned, dropped, lost;
	struct harm harm;
	char *start;

	NEED_DISK_AND_SWAP();
	fill_with_cache(CACHE);
	start = fill_amid_cache();
	lost = cold_cache_bytes();
	scanned = vmstat("pgscan_kswapd");
	dropped = vmstat("cbmm_cache_dropped");
	harm = harm_so_far();

	variant->load("");
	within_ms(deadline_ms(), all_huge(start));
	expect_huge_and_harmless(_metadata, start, harm);

	settle();
	lost -= cold_cache_bytes();
	EXPECT_GT(lost, 0);
	/* No more than the blocks that it took, and a full stock */
	EXPECT_LE(lost, LENGTH + 4 * BLOCK);
	/* It was not kswapd that took them. */
	EXPECT_EQ(scanned, vmstat("pgscan_kswapd"));
	EXPECT_GE((vmstat("cbmm_cache_dropped") - dropped) * PAGE, lost);
}

CBMM_FIXTURE(supply)

/* kswapd makes room for the faults, as on a server, and the process never sleeps. */
TEST_F(supply, busy_process_becomes_huge)
{
	struct harm harm;
	char *start;
	long end;

	NEED_DISK_AND_SWAP();
	/* Or kswapd might swap on its own account. */
	set_number(SYSCTL_VM "swappiness", 0);
	/* There the default would mean a minute of spinning. */
	if (debugging_kernel())
		set_number(CBMM "promote_busy_percent", 50);
	load_growing("");
	fill_with_cache(CACHE);
	start = map_blocks(BLOCKS);
	fill_words(start, LENGTH, TAG);

	harm = harm_so_far();
	end = clock_ns(CLOCK_MONOTONIC) + deadline_ms() * MS;
	while (!all_huge(start) && clock_ns(CLOCK_MONOTONIC) < end)
		keep_busy(10 * MS);
	expect_huge_and_harmless(_metadata, start, harm);
}

/* It computes between its touches, as a service does. With promotion off, nothing is copied. */
TEST_F(supply, busy_process_grows_into_pages_that_it_pays_for)
{
	const size_t blocks = 2 * BLOCKS, length = blocks * BLOCK, piece = BLOCK / 16;
	long reserved = 0, made, used;
	struct harm harm;
	char *start;

	NEED_DISK_AND_SWAP();
	set_number(SYSCTL_VM "swappiness", 0);
	set(CBMM "models/promote", "0");
	load_growing("");
	fill_with_cache(CACHE);
	start = map_blocks(blocks);
	harm = harm_so_far();
	made = kernel_threads_ns("kpromoted");
	used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (size_t offset = 0; offset < length; offset += piece) {
		fill_words(start + offset, piece, TAG + offset);
		keep_busy(debugging_kernel() ? 20 * MS : MS);
	}
	made = kernel_threads_ns("kpromoted") - made;
	used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used;

	for (size_t block = 0; block < blocks; block++)
		reserved += folio_size(start + block * BLOCK + BLOCK / 2) == BLOCK;
	ksft_print_msg("%ld blocks reserved: kpromoted %ld us, the process %ld us\n", reserved,
		       made / 1000, used / 1000);
	fflush(stdout);
	/* A debugging kernel takes some ten times as long to make one. */
	EXPECT_GE(reserved, debugging_kernel() ? 1 : blocks / 3);
	EXPECT_TRUE(holds(start, length, TAG));
	EXPECT_EQ(harm.swapped, harm_so_far().swapped);
	EXPECT_EQ(harm.compacted, harm_so_far().compacted);
}

TEST_F(supply, tiny_benefit_buys_nothing)
{
	unsigned long frames[BLOCKS];
	size_t cached;
	char *start;

	NEED_DISK_AND_SWAP();
	fill_with_cache(CACHE);
	start = fill_amid_cache();
	cached = cold_cache_bytes();
	for (int i = 0; i < BLOCKS; i++)
		frames[i] = page_frame(start + i * BLOCK);

	load("huge,any,,,20us\ndensity,any,,,auto");
	settle();
	EXPECT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_EQ(cached, cold_cache_bytes());
	for (int i = 0; i < BLOCKS; i++)
		EXPECT_EQ(frames[i], page_frame(start + i * BLOCK));

	/* It was the price that stood in the way. */
	load_latency("");
	EXPECT_TRUE(within_ms(deadline_ms(), all_huge(start)));
}

/* Goes round a file that does not fit its cgroup, so that every read is a refault. */
static pid_t start_thrasher(void)
{
	pid_t pid = fork();
	char byte;
	int fd;

	if (pid)
		return pid;
	join_cgroup("thrasher");
	write_text(cgroup_path("thrasher", "memory.max"), "1M");
	fd = disk_file(2 * MB);
	for (size_t page = 0;; page++) {
		if (pread(fd, &byte, 1, page * PAGE % (2 * MB)) != 1)
			die("read: %m");
		if (!(page % 16))
			usleep(10000);
	}
}

TEST_F(supply, cache_is_spared_while_the_node_refaults)
{
	pid_t thrasher;
	size_t cached;
	char *start;

	NEED_DISK_AND_SWAP();
	/* Before the fill, so that its memory is neither shared nor missed */
	thrasher = start_thrasher();
	fill_with_cache(CACHE);
	start = fill_amid_cache();
	cached = cold_cache_bytes();

	load(CARELESS);
	sleep(2);
	/* The benefit still buys the odd block that needs only a few pages dropped. */
	EXPECT_GE(cold_cache_bytes(), cached - BLOCK / 2);
	EXPECT_LE(huge_bytes(start, LENGTH), LENGTH / 4);

	cached = cold_cache_bytes();
	kill(thrasher, SIGKILL);
	finish(thrasher);
	load_latency_without_density("");
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_LT(cold_cache_bytes(), cached);
}

static long stock_pages(void)
{
	return read_number(CBMM "node0/stock_pages");
}

/* Pages in the stock are none of these. */
static long accounted_bytes(void)
{
	return meminfo_bytes("MemFree") + meminfo_bytes("Cached") + meminfo_bytes("AnonPages");
}

FIXTURE_VARIANT(stock) { const char *mode; long lasts_ms; };
CBMM_FIXTURE(stock)
FIXTURE_VARIANT_ADD(stock, when_demand_ends) { "on", 4000 };
FIXTURE_VARIANT_ADD(stock, in_mode_off) { "off", 200 };

TEST_F(stock, is_freed)
{
	long before;
	char *start;

	NEED_DISK_AND_SWAP();
	set(CBMM "models/prezero", "0");
	load_growing(BELIEVED_DENSE);
	fill_with_cache(CACHE);
	vacate_cache(BLOCK);
	before = accounted_bytes();

	/* Each asks for a reservation, and is gone before there is a page for it. */
	start = map_blocks(4);
	for (int i = 0; i < 4; i++)
		touch(start + i * BLOCK, BLOCK / 8, PAGE);
	unmap(start, 4 * BLOCK);
	ASSERT_TRUE(within_ms(1000, stock_pages() >= 2));
	EXPECT_LT(accounted_bytes(), before - BLOCK);
	EXPECT_LE(stock_pages(), 4);

	set(CBMM "mode", variant->mode);
	EXPECT_TRUE(within_ms(variant->lasts_ms, !stock_pages()));
	EXPECT_GT(accounted_bytes(), before - BLOCK);
}

/* A neighbour's file, which has pages in every block. */

enum use { READ_ONCE, READ_TWICE, MAPPED, DIRTY };

FIXTURE_VARIANT(neighbour) { enum use use; const char *protection; };
CBMM_FIXTURE(neighbour)
/* This one loses pages, which shows that the others were in the way too. */
FIXTURE_VARIANT_ADD(neighbour, cold) { READ_ONCE };
FIXTURE_VARIANT_ADD(neighbour, reread) { READ_TWICE };
FIXTURE_VARIANT_ADD(neighbour, mapped) { MAPPED };
FIXTURE_VARIANT_ADD(neighbour, dirty) { DIRTY };
FIXTURE_VARIANT_ADD(neighbour, under_memory_min) { READ_ONCE, "memory.min" };
FIXTURE_VARIANT_ADD(neighbour, under_memory_low) { READ_ONCE, "memory.low" };

static void use_file(int fd, enum use use)
{
	int reads = use == READ_TWICE ? 2 : use == READ_ONCE;

	if (use == DIRTY)
		write_words(fd, FILE_LENGTH, FILE_TAG);
	if (use == MAPPED)
		read_pages(map_file(fd, FILE_LENGTH), FILE_LENGTH);
	while (reads--) {
		if (!file_holds(fd, FILE_LENGTH, FILE_TAG))
			die("the file was wrong from the start");
	}
}

static size_t dirty_bytes(int fd)
{
	char *start = map_file(fd, FILE_LENGTH);
	size_t bytes = 0;

	read_pages(start, FILE_LENGTH);
	for (size_t offset = 0; offset < FILE_LENGTH; offset += PAGE)
		bytes += frame_has_flag(page_frame(start + offset), KPF_DIRTY) * PAGE;
	unmap(start, FILE_LENGTH);
	return bytes;
}

TEST_F(neighbour, loses_only_cold_cache)
{
	const bool cold = variant->use == READ_ONCE && !variant->protection;
	struct harm harm;
	size_t lost;
	char *start;
	int fd;

	NEED_DISK_AND_SWAP();
	/* The flusher is to have no reason of its own. */
	set_number(SYSCTL_VM "dirty_writeback_centisecs", 0);
	set_number(SYSCTL_VM "dirty_ratio", 100);
	set_number(SYSCTL_VM "dirty_background_ratio", 90);
	fd = disk_file(FILE_LENGTH);
	if (variant->use != DIRTY) {
		write_words(fd, FILE_LENGTH, FILE_TAG);
		uncache(fd);
	}

	fill_with_cache(CACHE);
	join_cgroup("neighbour");
	if (variant->protection) {
		write_text(cgroup_path(".", variant->protection), text("%zu", 2 * FILE_LENGTH));
		write_text(cgroup_path("neighbour", variant->protection),
			   text("%zu", 2 * FILE_LENGTH));
	}
	vacate_cache(FILE_LENGTH);
	use_file(fd, variant->use);
	join_cgroup("main");
	start = fill_amid_cache();
	ASSERT_EQ(FILE_LENGTH, cached_bytes(fd, FILE_LENGTH));
	harm = harm_so_far();

	load_latency("");
	within_ms(deadline_ms(), all_huge(start));
	expect_huge_and_harmless(_metadata, start, harm);
	lost = FILE_LENGTH - cached_bytes(fd, FILE_LENGTH);
	EXPECT_EQ(cold, lost > 0)
		TH_LOG("the file lost %zu pages", lost / PAGE);
	EXPECT_EQ(variant->use == DIRTY ? FILE_LENGTH : 0, dirty_bytes(fd));
	EXPECT_TRUE(file_holds(fd, FILE_LENGTH, FILE_TAG));
}

TEST_HARNESS_MAIN
