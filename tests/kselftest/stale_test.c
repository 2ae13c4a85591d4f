// SPDX-License-Identifier: GPL-2.0
/*
 * A reservation is not zeroed when it is allocated, and its unmapped pages may be in
 * use elsewhere. So no step may show an old byte, or wipe a live one. Run this with
 * and without init_on_alloc=1.
 */
#include <sys/uio.h>

#include "fixture.h"

#define DIRTY_BLOCKS	12
#define QUARTER		(BLOCK / 4)
/* With ends that no step is aligned to */
#define PIECE_AT	(QUARTER / 2 + 3 * PAGE)
#define PIECE		(QUARTER / 2 + 2 * PAGE)

#define SECRET		0x5ec0000000000000
#define FIRST		0x1111000000000000
#define SECOND		0x2222000000000000
#define THIRD		0x3333000000000000

static unsigned long *dirty_frames;

/* Another user fills huge pages and base pages, and exits. Those are the next to be handed out. */
static void dirty_free_memory(void)
{
	pid_t pid;

	dirty_frames = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (dirty_frames == MAP_FAILED)
		die("mmap: %m");
	pid = fork();
	if (!pid) {
		char *small = dense_base_pages(BLOCK);
		char *huge = large_pages(DIRTY_BLOCKS * BLOCK, BLOCK, BLOCK);

		for (int i = 0; i < DIRTY_BLOCKS; i++)
			dirty_frames[i] = page_frame(huge + i * BLOCK);
		become_user(NOBODY);
		fill_words(small, BLOCK, SECRET);
		fill_words(huge, DIRTY_BLOCKS * BLOCK, SECRET);
		_exit(0);
	}
	if (finish(pid))
		die("cannot dirty the free memory");
}

static bool was_dirty(const char *address)
{
	unsigned long frame = page_frame(address);

	for (int i = 0; i < DIRTY_BLOCKS; i++) {
		if (frame - dirty_frames[i] < BLOCK / PAGE)
			return true;
	}
	return false;
}

static void prepare(const char *more_rows)
{
	/* Freed pages wait on their CPU's list. */
	pin_to_cpu(0);
	set(CBMM "models/prezero", "0");
	if (!eventually(!pool_pages(0)))
		die("the pool does not drain");
	load_growing(more_rows);
	dirty_free_memory();
}

static void expect_zeroes(const char *start, size_t length)
{
	for (const size_t *word = (void *)start; word < (size_t *)(start + length); word++) {
		if (*word)
			die("stale: %p holds %#zx", word, *word);
	}
}

/* Checks that a new page is all zeroes, and fills it. A read first would get the zero page. */
static void claim_page(char *page, size_t tag)
{
	size_t words = PAGE / sizeof(size_t);

	((volatile size_t *)page)[(size_t)page / PAGE % words] = 0;
	expect_zeroes(page, PAGE);
	fill_words(page, PAGE, tag);
}

/* Afterwards holds(block + from, to - from, tag + from). */
static void claim(char *block, size_t from, size_t to, size_t tag)
{
	for (size_t offset = from; offset < to; offset += PAGE)
		claim_page(block + offset, tag + offset);
}

static bool has(const char *block, size_t from, size_t to, size_t tag)
{
	return holds(block + from, to - from, tag + from);
}

/* A block whose first @used bytes are FIRST's, in a reservation that was SECRET's */
static char *dirty_reservation(size_t used)
{
	char *block;

	prepare(BELIEVED_DENSE);
	block = overlay(reserve_blocks(3) + BLOCK, BLOCK);
	claim(block, 0, QUARTER, FIRST);
	if (!in_reservation(block) || !was_dirty(block))
		die("the block has no reservation of dirty memory");
	claim(block, QUARTER, used, FIRST);
	return block;
}

FIXTURE_VARIANT(other_user) { enum order order; const char *rows; };
CBMM_FIXTURE(other_user)
FIXTURE_VARIANT_ADD(other_user, upwards) { UPWARDS, "" };
FIXTURE_VARIANT_ADD(other_user, downwards) { DOWNWARDS, "" };
FIXTURE_VARIANT_ADD(other_user, scattered) { SCATTERED, "" };
FIXTURE_VARIANT_ADD(other_user, scattered_and_believed) { SCATTERED, BELIEVED_DENSE };

/* Was any of the pages seen in a reservation of dirty memory? */
static bool claim_in_order(char *start, size_t length, enum order order)
{
	bool proven = false;

	for (size_t turn = 0; turn < length / PAGE; turn++) {
		size_t offset = offset_in_order(order, length, turn);

		claim_page(start + offset, FIRST + offset);
		if (!(turn % 32))
			proven |= in_reservation(start + offset) && was_dirty(start + offset);
	}
	return proven;
}

TEST_F(other_user, leaves_nothing_to_see)
{
	const size_t length = 3 * BLOCK;
	bool proven = false;
	char *start;

	/* Which huge pages the allocator hands out is not up to us. */
	for (int tries = 0; tries < 5 && !proven; tries++) {
		prepare(variant->rows);
		start = map_blocks(length / BLOCK);
		proven = claim_in_order(start, length, variant->order);
	}
	EXPECT_TRUE(proven);
	EXPECT_BECOMES_HUGE(start, length, 100);
	EXPECT_TRUE(holds(start, length, FIRST));
}

CBMM_FIXTURE(stale)

TEST_F(stale, rest_of_a_reservation_reads_as_zeroes)
{
	char *block = dirty_reservation(QUARTER);

	expect_zeroes(block + QUARTER, BLOCK - QUARTER);
	claim(block, QUARTER, BLOCK, FIRST);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(holds(block, BLOCK, FIRST));
}

TEST_F(stale, rest_of_a_reservation_that_is_taken_back)
{
	char *block = dirty_reservation(QUARTER + PAGE);

	ASSERT_TRUE(eventually(folio_size(block) < BLOCK));
	EXPECT_TRUE(has(block, 0, QUARTER + PAGE, FIRST));
	expect_zeroes(block + QUARTER + PAGE, BLOCK - QUARTER - PAGE);
}

TEST_F(stale, holes_of_a_reservation_that_is_promoted)
{
	const size_t used = BLOCK - 2 * MEDIUM - PAGE;
	char *block = dirty_reservation(used);

	advise(block + PIECE_AT, 3 * PAGE, MADV_DONTNEED);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(has(block, 0, PIECE_AT, FIRST));
	expect_zeroes(block + PIECE_AT, 3 * PAGE);
	EXPECT_TRUE(has(block, PIECE_AT + 3 * PAGE, used, FIRST));
	expect_zeroes(block + used, BLOCK - used);
}

TEST_F(stale, holes_of_a_block_that_is_promoted_by_copy)
{
	char *block = base_page_blocks(1);

	fill_words(block, BLOCK, FIRST);
	for (size_t offset = 0; offset < BLOCK; offset += MEDIUM)
		advise(block + offset, PAGE, MADV_DONTNEED);
	/* One hole is the zero page. */
	read_pages(block, PAGE);
	set(CBMM "models/promote", "0");
	prepare("");
	set(CBMM "models/promote", "1");
	load_growing("");
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(was_dirty(block));
	for (size_t offset = 0; offset < BLOCK; offset += MEDIUM) {
		expect_zeroes(block + offset, PAGE);
		EXPECT_TRUE(has(block, offset + PAGE, offset + MEDIUM, FIRST));
	}
}

/* Such a reservation reaches beyond its mapping. */
TEST_F(stale, heap_that_shrinks_and_grows_again)
{
	char *start = align_up(sbrk(0), BLOCK), *block = start + 2 * BLOCK;

	grow_heap(start - (char *)sbrk(0));
	prepare("");
	for (size_t offset = 0; offset < 2 * BLOCK + 2 * QUARTER; offset += MEDIUM) {
		grow_heap(MEDIUM);
		claim(start, offset, offset + MEDIUM, FIRST);
	}
	ASSERT_TRUE(in_reservation(block + QUARTER) && was_dirty(block + QUARTER));
	ASSERT_EQ(0, brk(block + PIECE_AT));
	for (size_t offset = PIECE_AT; offset < BLOCK; offset += PAGE) {
		grow_heap(PAGE);
		claim(block, offset, offset + PAGE, SECOND);
	}
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(has(start, 0, 2 * BLOCK + PIECE_AT, FIRST));
	EXPECT_TRUE(has(block, PIECE_AT, BLOCK, SECOND));
}

/* A full one that loses a piece looks just like one that is still filling. */
FIXTURE_VARIANT(piece) { int quarters; };
CBMM_FIXTURE(piece)
FIXTURE_VARIANT_ADD(piece, of_a_half_full_block) { 2 };
FIXTURE_VARIANT_ADD(piece, of_a_full_block) { 4 };

#define USED (variant->quarters * QUARTER)

/* The piece is gone from the block. Grows into its place, and then to the end. */
static void refill(char *block, size_t used)
{
	claim(block, PIECE_AT, PIECE_AT + PIECE, SECOND);
	claim(block, used, BLOCK, FIRST);
}

static bool is_refilled(const char *block)
{
	return has(block, 0, PIECE_AT, FIRST) && has(block, PIECE_AT, PIECE_AT + PIECE, SECOND) &&
	       has(block, PIECE_AT + PIECE, BLOCK, FIRST);
}

TEST_F(piece, that_was_discarded_comes_back_as_zeroes)
{
	char *block = dirty_reservation(USED);
	unsigned long frame = page_frame(block);

	advise(block + PIECE_AT, PIECE, MADV_DONTNEED);
	refill(block, USED);
	/* The very frames that held the old bytes */
	EXPECT_TRUE(maps_frames(block, frame));
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(is_refilled(block));
}

TEST_F(piece, that_was_overlaid_comes_back_as_zeroes)
{
	char *block = dirty_reservation(USED);

	overlay(block + PIECE_AT, PIECE);
	refill(block, USED);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(is_refilled(block));
}

static char *move_piece(char *block, char *target)
{
	if (mremap(block + PIECE_AT, PIECE, PIECE, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP,
		   target) != target)
		die("mremap: %m");
	return target;
}

TEST_F(piece, that_was_moved_away_keeps_its_bytes)
{
	char *block = dirty_reservation(USED);
	char *moved = move_piece(block, reserve_blocks(1) + PAGE);

	refill(block, USED);
	EXPECT_TRUE(holds(moved, PIECE, FIRST + PIECE_AT));
	settle();
	EXPECT_TRUE(holds(moved, PIECE, FIRST + PIECE_AT));
	EXPECT_TRUE(is_refilled(block));
}

/* At its own offset in another block, it looks like the start of a reservation there. */
TEST_F(piece, that_was_moved_away_brings_no_neighbour_along)
{
	char *block = dirty_reservation(USED), *other = reserve_blocks(3) + BLOCK;
	char *moved = move_piece(block, other + PIECE_AT);

	unmap(moved + PIECE, 2 * BLOCK - PIECE_AT - PIECE);
	ASSERT_EQ(moved, mremap(moved, PIECE, 2 * BLOCK - PIECE_AT, 0));
	claim(other, PIECE_AT + PIECE, BLOCK, THIRD);
	refill(block, USED);
	settle();
	EXPECT_TRUE(has(other, PIECE_AT, PIECE_AT + PIECE, FIRST));
	EXPECT_TRUE(has(other, PIECE_AT + PIECE, BLOCK, THIRD));
	EXPECT_TRUE(is_refilled(block));
}

TEST_F(piece, that_a_pipe_holds_keeps_its_bytes)
{
	char *block = dirty_reservation(USED), *view = dense_base_pages(PIECE);
	struct iovec piece = { block + PIECE_AT, PIECE };
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	ASSERT_GT(fcntl(ends[1], F_SETPIPE_SZ, PIECE), 0);
	ASSERT_EQ(PIECE, vmsplice(ends[1], &piece, 1, SPLICE_F_NONBLOCK));
	advise(block + PIECE_AT, PIECE, MADV_DONTNEED);
	ASSERT_TRUE(in_reservation(block));
	refill(block, USED);
	settle();
	ASSERT_EQ(PIECE, read(ends[0], view, PIECE));
	EXPECT_TRUE(holds(view, PIECE, FIRST + PIECE_AT));
	EXPECT_TRUE(is_refilled(block));
}

TEST_F(piece, that_a_pin_holds_keeps_its_bytes)
{
	char *block = dirty_reservation(USED), *view = dense_base_pages(PIECE);
	int pinned = pin(block + PIECE_AT, PIECE, 0);

	advise(block + PIECE_AT, PIECE, MADV_DONTNEED);
	/* The pin itself splits one that is partly unused. */
	if (USED == BLOCK)
		ASSERT_TRUE(in_reservation(block));
	refill(block, USED);
	settle();
	read_pinned(pinned, view);
	EXPECT_TRUE(holds(view, PIECE, FIRST + PIECE_AT));
	EXPECT_TRUE(is_refilled(block));
}

TEST_F(piece, that_only_a_child_maps_keeps_its_bytes)
{
	char *block = dirty_reservation(USED);
	pid_t child = fork_until_held();

	if (!child) {
		advise(block, PIECE_AT, MADV_DONTNEED);
		advise(block + PIECE_AT + PIECE, BLOCK - PIECE_AT - PIECE, MADV_DONTNEED);
		hold();
		_exit(!has(block, PIECE_AT, PIECE_AT + PIECE, FIRST));
	}
	/* Now no page is mapped twice. */
	advise(block + PIECE_AT, PIECE, MADV_DONTNEED);
	ASSERT_TRUE(in_reservation(block));
	refill(block, USED);
	settle();
	EXPECT_EQ(0, finish(child));
	EXPECT_TRUE(is_refilled(block));
}

/* The child is left as the only user of a page that is full of its parent's bytes. */
TEST_F(piece, that_the_parent_wrote_is_not_shown_to_the_child)
{
	char *block = dirty_reservation(USED);
	pid_t child = fork_until_held();

	if (!child) {
		advise(block + PIECE_AT, PIECE, MADV_DONTNEED);
		hold();
		if (!in_reservation(block))
			die("the child has no reservation");
		refill(block, USED);
		settle();
		_exit(!is_refilled(block));
	}
	fill_words(block + PIECE_AT, PIECE, SECRET);
	unmap(block, BLOCK);
	EXPECT_EQ(0, finish(child));
}

/* In turns that end in the middle of the other's step */
TEST_F(stale, parent_and_child_grow_into_one_reservation)
{
	const size_t turn = 24 * PAGE;
	char *block = dirty_reservation(QUARTER);
	pid_t child = fork_until_held();
	size_t tag = child ? SECOND : THIRD;

	if (!in_reservation(block))
		die("the fork ended the reservation");
	for (size_t offset = QUARTER; offset < BLOCK; offset += turn) {
		claim(block, offset, offset + turn < BLOCK ? offset + turn : BLOCK, tag);
		if (!child)
			hold();
		else if (offset + turn < BLOCK)
			step(child);
	}
	settle();
	if (!child)
		_exit(!has(block, 0, QUARTER, FIRST) || !has(block, QUARTER, BLOCK, tag));
	EXPECT_EQ(0, finish(child));
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(has(block, 0, QUARTER, FIRST));
	EXPECT_TRUE(has(block, QUARTER, BLOCK, tag));
}

TEST_F(stale, parent_goes_on_after_the_child_has_gone)
{
	char *block = dirty_reservation(QUARTER);
	pid_t child = fork();

	if (!child) {
		claim(block, QUARTER, BLOCK, SECRET);
		_exit(0);
	}
	ASSERT_EQ(0, finish(child));
	ASSERT_TRUE(in_reservation(block));
	claim(block, QUARTER, BLOCK, FIRST);
	EXPECT_BECOMES_HUGE(block, BLOCK, 100);
	EXPECT_TRUE(holds(block, BLOCK, FIRST));
}

TEST_HARNESS_MAIN
