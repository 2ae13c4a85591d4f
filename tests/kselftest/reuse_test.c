// SPDX-License-Identifier: GPL-2.0
/* After a fork, a write copies out of a large page only while something else holds it. */
#include <sys/uio.h>

#include "fixture.h"

#define TAG		0x1111000000000000
#define OTHER_TAG	0x2222000000000000
#define USED		(BLOCK / 2)

FIXTURE_VARIANT(reuse) { int half_blocks; };
CBMM_FIXTURE(reuse)
FIXTURE_VARIANT_ADD(reuse, steps) { 1 };
FIXTURE_VARIANT_ADD(reuse, reservation) { 2 };

/* A mapping of half a block has no room for a reservation. */
static char *grow(const FIXTURE_VARIANT(reuse) * variant)
{
	char *start;

	set(CBMM "models/prezero", "0");
	load_growing(BELIEVED_DENSE "bloat,any,,,100%");
	set(CBMM "models/promote", "0");
	start = overlay(reserve_blocks(2), variant->half_blocks * USED);
	fill_words(start, USED, TAG);
	if (folio_size(start + USED / 2) == PAGE)
		die("the memory took no steps");
	return start;
}

static pid_t start_sharer(const char *start)
{
	pid_t child = fork_until_held();

	if (!child) {
		hold();
		_exit(!holds(start, USED, TAG));
	}
	return child;
}

TEST_F(reuse, once_the_child_has_gone)
{
	char *start = grow(variant);
	unsigned long frame = page_frame(start + USED / 2);

	ASSERT_EQ(0, finish(start_sharer(start)));
	fill_words(start, USED, OTHER_TAG);
	EXPECT_EQ(frame, page_frame(start + USED / 2));
	EXPECT_TRUE(holds(start, USED, OTHER_TAG));
}

TEST_F(reuse, not_while_the_child_lives)
{
	char *start = grow(variant);
	pid_t child = start_sharer(start);

	fill_words(start, USED, OTHER_TAG);
	EXPECT_EQ(0, finish(child));
	EXPECT_TRUE(holds(start, USED, OTHER_TAG));
}

/* The references then number no more than the pages, as if one process held them all. */
TEST_F(reuse, not_while_the_child_keeps_one_page)
{
	char *start = grow(variant), *kept = start + USED / 2;
	pid_t child = fork_until_held();

	if (!child) {
		unmap(start, USED / 2);
		unmap(kept + PAGE, USED / 2 - PAGE);
		hold();
		_exit(!holds(kept, PAGE, TAG + USED / 2));
	}
	advise(kept - PAGE, PAGE, MADV_DONTNEED);
	advise(kept + PAGE, PAGE, MADV_DONTNEED);
	fill_words(kept, PAGE, OTHER_TAG);
	EXPECT_EQ(0, finish(child));
}

TEST_F(reuse, not_while_the_childs_pipe_holds_a_page)
{
	char *start = grow(variant), *kept = start + USED / 2, *view = map(PAGE);
	struct iovec piece = { kept, PAGE };
	int ends[2];
	pid_t child;

	ASSERT_EQ(0, pipe(ends));
	child = fork();
	if (!child)
		_exit(vmsplice(ends[1], &piece, 1, 0) != (ssize_t)PAGE);
	ASSERT_EQ(0, finish(child));
	fill_words(start, USED, OTHER_TAG);
	ASSERT_EQ(PAGE, read(ends[0], view, PAGE));
	EXPECT_TRUE(holds(view, PAGE, TAG + USED / 2));
}

TEST_F(reuse, hides_later_writes_from_a_later_child)
{
	char *start = grow(variant);
	pid_t child;

	ASSERT_EQ(0, finish(start_sharer(start)));
	fill_words(start, USED, TAG);
	child = start_sharer(start);
	fill_words(start, USED, OTHER_TAG);
	EXPECT_EQ(0, finish(child));
}

TEST_HARNESS_MAIN
