// SPDX-License-Identifier: GPL-2.0
/* How a row's region finds its memory, and follows it. */
#include <sys/syscall.h>

#include "fixture.h"

#ifndef SYS_mseal
#define SYS_mseal 462
#endif

#define BSS_SIZE (64 * MB)

static char bss[BSS_SIZE];

CBMM_FIXTURE_ALWAYS_AND_MADVISE(anchor);

/*
 * The rows below cover blocks 2 to 8 from an origin that need not be aligned.
 * Prints the huge bytes among the whole blocks inside, and in all of @length.
 */
static void touch_and_report(char *origin, char *start, size_t length)
{
	char *first = align_up(start, BLOCK);

	length = (start + length - first) / BLOCK * BLOCK;
	touch(first, length, BLOCK);
	printf("inside=%zu all=%zu", huge_bytes(align_up(origin + 2 * BLOCK, BLOCK), 5 * BLOCK),
	       huge_bytes(first, length));
}

ROLE(heap)
{
	touch_and_report(heap_origin(), grow_heap(16 * BLOCK), 16 * BLOCK);
}

ROLE(data)
{
	touch_and_report(data_origin(), bss, 16 * BLOCK);
}

static void expect_range_to_within_a_block(struct __test_metadata *_metadata, const char *region)
{
	load("huge,%s,%zu,%zu,10ms", region, 2 * BLOCK, 8 * BLOCK);
	for (int run = 0; run < 5; run++) {
		struct record result;

		strcpy(result.line, run_role(SELF, region));
		EXPECT_EQ(5 * BLOCK, field(&result, "inside"));
		EXPECT_LE(field(&result, "all"), 7 * BLOCK);
	}
}

TEST_F(anchor, heap)
{
	set(THP "enabled", variant->enabled);
	expect_range_to_within_a_block(_metadata, "heap");
}

TEST_F(anchor, bss)
{
	if (16 * BLOCK > BSS_SIZE)
		SKIP(return, "the bss is too small for such blocks");
	set(THP "enabled", variant->enabled);
	expect_range_to_within_a_block(_metadata, "data");
}

TEST_F(anchor, addr)
{
	char *start;

	set(THP "enabled", variant->enabled);
	start = map_blocks(6);
	load("huge,addr,%p,%p,10ms", start + BLOCK, start + 4 * BLOCK);
	EXPECT_STREQ(".HHH..", touch_blocks(start, 6));
}

TEST_F(anchor, reservation_committed_by_map_fixed)
{
	char *start;

	set(THP "enabled", variant->enabled);
	load("huge,mmap:%zu:0,%zu,%zu,10ms", 8 * BLOCK, 3 * BLOCK, 6 * BLOCK);
	start = reserve_blocks(8);
	overlay(start + 4 * BLOCK, 4 * BLOCK);
	overlay(start, 4 * BLOCK);
	EXPECT_STREQ("...HHH..", touch_blocks(start, 8));
}

TEST_F(anchor, reservation_committed_by_mprotect)
{
	char *start;

	set(THP "enabled", variant->enabled);
	load("huge,mmap:%zu,%zu,%zu,10ms", 8 * BLOCK, 3 * BLOCK, 6 * BLOCK);
	start = reserve_blocks(8);
	ASSERT_EQ(0, mprotect(start + 2 * BLOCK, 6 * BLOCK, PROT_READ | PROT_WRITE));
	EXPECT_STREQ(".HHH..", touch_blocks(start + 2 * BLOCK, 6));
}

CBMM_FIXTURE(region)

static const char *new_blocks(size_t blocks)
{
	return touch_blocks(map_blocks(blocks), blocks);
}

TEST_F(region, first_covering_row_wins)
{
	load("huge,mmap,%zu,%zu,0\nhuge,any,,,10ms\nhuge,mmap,0,%zu,0", BLOCK, 2 * BLOCK, BLOCK);
	EXPECT_STREQ("H.H", new_blocks(3));
}

TEST_F(region, length_range_includes_both_ends)
{
	load("huge,mmap:%zu-%zu,,,10ms", 2 * BLOCK, 3 * BLOCK);
	EXPECT_STREQ(".", new_blocks(1));
	EXPECT_STREQ("HH", new_blocks(2));
	EXPECT_STREQ("HHH", new_blocks(3));
	EXPECT_STREQ("....", new_blocks(4));
}

TEST_F(region, lengths_are_rounded_up_to_pages)
{
	load("huge,mmap:%zu,,,10ms", 2 * BLOCK - 1);
	EXPECT_STREQ("HH", touch_blocks(map(2 * BLOCK - 100), 2));
}

TEST_F(region, ordinal_counts_one_length_and_is_never_reused)
{
	load("huge,mmap:%zu:2,,,10ms", 2 * BLOCK);
	unmap(reserve_blocks(2), 2 * BLOCK);
	EXPECT_STREQ("...", new_blocks(3));
	EXPECT_STREQ("..", new_blocks(2));
	EXPECT_STREQ("HH", new_blocks(2));
	EXPECT_STREQ("..", new_blocks(2));
}

TEST_F(region, only_new_private_anonymous_mappings_take_a_number)
{
	int file = open_file(SELF, O_RDONLY);
	char *reservation;

	load("huge,mmap:%zu:0,,,10ms", 2 * BLOCK);
	reservation = reserve_blocks(4);
	overlay(reservation, 2 * BLOCK);
	ASSERT_NE(MAP_FAILED, mmap(NULL, 2 * BLOCK, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	ASSERT_NE(MAP_FAILED, mmap(NULL, 2 * BLOCK, PROT_READ, MAP_PRIVATE, file, 0));
	ASSERT_EQ(MAP_FAILED, mmap(reservation, 2 * BLOCK, PROT_READ,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
	EXPECT_STREQ("HH", new_blocks(2));
}

TEST_F(region, names_and_numbers_survive_a_reload)
{
	char *first;

	load("huge,any,,,0");
	first = map_blocks(2);
	map_blocks(2);
	load("huge,mmap:%zu:0,0,%zu,10ms\nhuge,mmap:%zu:2,%zu,,10ms",
	     2 * BLOCK, BLOCK, 2 * BLOCK, BLOCK);
	EXPECT_STREQ("H.", touch_blocks(first, 2));
	EXPECT_STREQ(".H", new_blocks(2));
}

TEST_F(region, names_and_numbers_survive_a_fork)
{
	char *first;
	pid_t child;

	load("huge,mmap:%zu:0,0,%zu,10ms\nhuge,mmap:%zu:1,%zu,,10ms",
	     2 * BLOCK, BLOCK, 2 * BLOCK, BLOCK);
	first = map_blocks(2);
	child = fork();
	if (!child) {
		EXPECT_STREQ("H.", touch_blocks(first, 2));
		EXPECT_STREQ(".H", new_blocks(2));
		unmap(first, 2 * BLOCK);
		_exit(0);
	}
	ASSERT_EQ(0, finish(child));
	EXPECT_STREQ("H.", touch_blocks(first, 2));
	EXPECT_STREQ(".H", new_blocks(2));
}

ROLE(two_blocks)
{
	puts(new_blocks(2));
}

TEST_F(region, numbers_start_again_at_exec)
{
	load("huge,mmap:%zu:0,,,10ms", 2 * BLOCK);
	EXPECT_STREQ("HH", new_blocks(2));
	EXPECT_STREQ("HH", run_role(SELF, "two_blocks"));
}

TEST_F(region, older_mapping_has_no_name)
{
	char *old = map_blocks(2);

	load("huge,mmap:%zu:0,,,10ms\nhuge,mmap,0,%zu,10ms", 2 * BLOCK, BLOCK);
	EXPECT_STREQ("..", touch_blocks(old, 2));
	EXPECT_STREQ("HH", new_blocks(2));
}

TEST_F(region, refused_load_starts_no_naming)
{
	char *old;

	ASSERT_EQ(-EINVAL, try_load(0, "nonsense"));
	old = map_blocks(2);
	EXPECT_STREQ("", read_text("/proc/self/mm_regions"));
	load("huge,mmap:%zu:0,,,10ms", 2 * BLOCK);
	EXPECT_STREQ("..", touch_blocks(old, 2));
	EXPECT_STREQ("HH", new_blocks(2));
}

TEST_F(region, mremap_keeps_name_and_offsets)
{
	char *start;

	load("huge,mmap:%zu:0,%zu,%zu,10ms", 2 * BLOCK, BLOCK, 3 * BLOCK);
	start = move_mapping(map_blocks(2), 2 * BLOCK, 4 * BLOCK);
	EXPECT_STREQ(".HH.", touch_blocks(start, 4));
}

TEST_F(region, mremap_in_place_extends_the_name)
{
	char *start;

	load("huge,mmap:%zu:0,%zu,%zu,10ms", 4 * BLOCK, BLOCK, 3 * BLOCK);
	start = map_blocks(4);
	ASSERT_EQ(start, mremap(start, 4 * BLOCK, BLOCK, 0));
	ASSERT_EQ(start, mremap(start, BLOCK, 4 * BLOCK, 0));
	EXPECT_STREQ(".HH.", touch_blocks(start, 4));
}

TEST_F(region, new_length_matches_only_rows_without_a_number)
{
	char *start;

	load("huge,mmap:%zu:0,0,%zu,10ms\nhuge,mmap:%zu,%zu,,10ms",
	     4 * BLOCK, BLOCK, 4 * BLOCK, 2 * BLOCK);
	start = move_mapping(map_blocks(2), 2 * BLOCK, 4 * BLOCK);
	EXPECT_STREQ("..HH", touch_blocks(start, 4));
}

TEST_F(region, unmapping_the_head_moves_the_start)
{
	char *start;

	load("huge,mmap:%zu,%zu,%zu,10ms", 6 * BLOCK, BLOCK, 2 * BLOCK);
	start = map_blocks(6);
	unmap(start, 2 * BLOCK);
	EXPECT_STREQ(".H..", touch_blocks(start + 2 * BLOCK, 4));
}

TEST_F(region, unmapping_the_middle_keeps_the_offsets)
{
	char *start;

	load("huge,mmap:%zu,%zu,%zu,10ms", 6 * BLOCK, BLOCK, 5 * BLOCK);
	start = map_blocks(6);
	unmap(start + 2 * BLOCK, 2 * BLOCK);
	/* What fills the hole is another mapping. */
	overlay(start + 2 * BLOCK, 2 * BLOCK);
	EXPECT_STREQ(".H..H.", touch_blocks(start, 6));
}

TEST_F(region, mm_regions_shows_each_piece)
{
	const char *regions = "/proc/self/mm_regions";
	struct record record;
	char *start, *stack;

	EXPECT_STREQ("", read_text(regions));
	load(CARELESS);
	map_blocks(4);
	start = map_blocks(4);
	unmap(start + BLOCK, BLOCK);
	stack = map_with(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_STACK);
	grow_heap(BLOCK);

	EXPECT_EQ(2, find_records(regions, text("region=mmap:%#zx:1 origin=%p length=%zu stack=0",
						4 * BLOCK, start, 4 * BLOCK), NULL));
	EXPECT_EQ(1, find_records(regions, text("start=%p end=%p", start, start + BLOCK), NULL));
	EXPECT_EQ(1, find_records(regions, text("start=%p end=%p", start + 2 * BLOCK,
						start + 4 * BLOCK), NULL));
	EXPECT_EQ(1, find_records(regions, text("start=%p stack=1", stack), NULL));

	ASSERT_EQ(1, find_records(regions, "region=heap", &record));
	EXPECT_EQ(heap_origin(), (char *)field(&record, "origin"));
	EXPECT_EQ(align_up(sbrk(0), PAGE), (char *)field(&record, "end"));
	ASSERT_EQ(1, find_records(regions, "region=data", &record));
	EXPECT_EQ(data_origin(), (char *)field(&record, "origin"));
	EXPECT_GE((char *)field(&record, "end"), bss + BSS_SIZE);

	unmap(start, 4 * BLOCK);
	EXPECT_EQ(0, find_records(regions, text("region=mmap:%#zx:1", 4 * BLOCK), NULL));
}

static int names(const char *start, size_t length)
{
	return find_records("/proc/self/mm_regions", text("start=%p length=%zu", start, length),
			    NULL);
}

TEST_F(region, failed_map_fixed_leaves_no_name)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_HUGETLB;
	char *start;

	ASSERT_EQ(0, read_key("/proc/meminfo", "HugePages_Free"));
	load(CARELESS);
	start = map_blocks(2);
	ASSERT_EQ(1, names(start, 2 * BLOCK));
	ASSERT_EQ(MAP_FAILED, mmap(start, 2 * BLOCK, PROT_READ | PROT_WRITE, flags, -1, 0));
	/* It failed too late to keep the old mapping. */
	ASSERT_EQ(-1, msync(start, PAGE, MS_ASYNC));
	EXPECT_EQ(0, names(start, 2 * BLOCK));
}

TEST_F(region, shrink_refused_by_a_seal_keeps_the_length)
{
	char *start;

	load(CARELESS);
	start = map_blocks(4);
	ASSERT_EQ(0, syscall(SYS_mseal, start + 3 * BLOCK, BLOCK, 0));
	ASSERT_EQ(MAP_FAILED, mremap(start, 4 * BLOCK, BLOCK, 0));
	EXPECT_EQ(1, names(start, 4 * BLOCK));
}

TEST_F(region, shrink_refused_at_max_map_count_keeps_the_length)
{
	long most = read_number(SYSCTL_VM "max_map_count");
	char *start, *result;

	load(CARELESS);
	start = map_blocks(4);
	set_number(SYSCTL_VM "max_map_count", 1);
	/* The hole would make two mappings of one. */
	result = mremap(start, 2 * BLOCK, BLOCK, 0);
	set_number(SYSCTL_VM "max_map_count", most);
	ASSERT_EQ(MAP_FAILED, result);
	EXPECT_EQ(1, names(start, 4 * BLOCK));
}

TEST_F(region, name_outlives_its_first_piece)
{
	const char *regions = "/proc/self/mm_regions";
	char *start;

	load(CARELESS);
	start = map(7 * PAGE);
	unmap(start + PAGE, PAGE);
	unmap(start + 3 * PAGE, PAGE);
	unmap(start, PAGE);
	/* These would take the first piece's memory, had it been freed. */
	for (int i = 0; i < 100; i++)
		map(9 * PAGE);
	EXPECT_EQ(2, find_records(regions, text("region=mmap:%#zx:0 origin=%p", 7 * PAGE,
						start + 2 * PAGE), NULL));
}

#define ARENA_PAGES	256
#define LONGEST		24
#define STEPS		600
#define STEPS_PER_FORK	50

/* A plain model of the names in an arena. All amounts are in pages. */
static struct name {
	long origin, length, remapped, ordinal;
} model_names[STEPS * LONGEST], *name_of[ARENA_PAGES];
static long nr_names, ordinals[LONGEST + 1];
static char *arena;

static long named_pages(long first, long length)
{
	long count = 0;

	for (long page = first; page < first + length; page++)
		count += !!name_of[page];
	return count;
}

static void model_unname(long first, long length)
{
	for (long page = first; page < first + length; page++) {
		struct name *name = name_of[page];

		name_of[page] = NULL;
		if (!name || name->origin != page)
			continue;
		while (name->origin < ARENA_PAGES && name_of[name->origin] != name)
			name->origin++;
	}
}

static void model_mmap(long first, long length)
{
	map_with(arena + first * PAGE, length * PAGE, PROT_NONE, MAP_FIXED);
	if (named_pages(first, length) == length)
		return;
	model_unname(first, length);
	model_names[nr_names] = (struct name) { first, length, length, ordinals[length]++ };
	for (long page = first; page < first + length; page++)
		name_of[page] = &model_names[nr_names];
	nr_names++;
}

static void model_munmap(long first, long length)
{
	unmap(arena + first * PAGE, length * PAGE);
	model_unname(first, length);
}

/* The arena's mappings are untouched and alike, so neighbours are one VMA and move together. */
static void model_mremap(long from, long length, long to, long new_length)
{
	struct name *copies[LONGEST], *last = NULL;

	if (named_pages(from, length) < length || (to < from + length && from < to + new_length))
		return;
	if (mremap(arena + from * PAGE, length * PAGE, new_length * PAGE,
		   MREMAP_MAYMOVE | MREMAP_FIXED, arena + to * PAGE) == MAP_FAILED)
		die("mremap: %m");
	model_unname(to, new_length);
	for (long i = 0; i < length; i++) {
		long earliest = 0;

		while (name_of[from + earliest] != name_of[from + i])
			earliest++;
		if (earliest == i) {
			copies[i] = &model_names[nr_names++];
			*copies[i] = *name_of[from + i];
			copies[i]->origin += to - from;
		}
		last = copies[earliest];
		name_of[to + i] = last;
	}
	for (long i = length; i < new_length; i++)
		name_of[to + i] = last;
	last->remapped = to + new_length - last->origin;
	model_unname(from, length);
}

static long page_in_arena(const struct record *record, const char *key)
{
	return (field(record, key) - (long)arena) / (long)PAGE;
}

static void compare_with_model(int step)
{
	FILE *file = fopen("/proc/self/mm_regions", "r");
	struct record record;
	long pages = 0;

	while (next_record(file, "stack=0", &record)) {
		long start = page_in_arena(&record, "start"), end = page_in_arena(&record, "end");

		for (long page = start; page >= 0 && page < end && page < ARENA_PAGES; page++) {
			const struct name *name = name_of[page];

			if (!name || name->origin != page_in_arena(&record, "origin") ||
			    name->remapped * PAGE != field(&record, "length") ||
			    strcmp(field_text(&record, "region"),
				   text("mmap:%#zx:%ld", name->length * PAGE, name->ordinal)))
				die("step %d: page %ld of %p is in %s", step, page, arena,
				    record.line);
			pages++;
		}
	}
	fclose(file);
	if (pages != named_pages(0, ARENA_PAGES))
		die("step %d: only %ld pages have a name", step, pages);
}

static void take_random_step(void)
{
	long length = 1 + random() % LONGEST, first = random() % (ARENA_PAGES - LONGEST);
	long part = 1 + random() % length;

	switch (random() % 4) {
	case 0:
		model_munmap(first, random() % 2 ? part : 1);
		break;
	case 1:
		model_mremap(first, part, random() % (ARENA_PAGES - LONGEST), length);
		break;
	default:
		model_mmap(first, length);
	}
}

/* A child takes over now and then. Its parent's names must not change with its own. */
static void follow_model(unsigned int seed)
{
	srandom(seed);
	for (int step = 1; step <= STEPS; step++) {
		pid_t child;

		take_random_step();
		child = step % STEPS_PER_FORK ? 0 : fork();
		if (child && finish(child))
			_exit(1);
		compare_with_model(step);
		if (child)
			break;
	}
	_exit(0);
}

TEST_F(region, names_follow_a_model_through_random_steps)
{
	/* The pages at its ends keep the arena's VMAs from merging with others. */
	arena = map((ARENA_PAGES + 2) * PAGE) + PAGE;
	unmap(arena, ARENA_PAGES * PAGE);
	load(CARELESS);
	for (unsigned int seed = 1; seed <= (debugging_kernel() ? 1 : 3); seed++) {
		pid_t child = fork();

		if (!child)
			follow_model(seed);
		ASSERT_EQ(0, finish(child))
			TH_LOG("seed %u", seed);
	}
}

TEST_HARNESS_MAIN
