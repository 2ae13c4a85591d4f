// SPDX-License-Identifier: GPL-2.0
/*
 * Profiles and settings change, and memory is reclaimed, while threads map,
 * fault, move and fork. No data may be lost, and the kernel must not complain.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "fixture.h"

#define WORKERS		3
#define BLOCKS		2
#define LENGTH		(BLOCKS * BLOCK)
#define SPARSE		(BLOCK / 4)
/* The test lasts until both have passed, however slow the machine. */
#define MIN_ROUNDS	48
#define MIN_SECONDS	5

static atomic_bool stopping;
static atomic_long rounds, huge_rounds;

CBMM_FIXTURE(stress)

static void check(const char *start, size_t stride, const char *when)
{
	if (!intact(start, LENGTH, stride))
		die("data was lost %s", when);
}

static void check_in_child(char *start, size_t stride)
{
	pid_t child = fork();

	if (!child) {
		check(start, stride, "in a child");
		touch(start, LENGTH, SPARSE);
		sparse_blocks(1);
		_exit(0);
	}
	touch(start, LENGTH, SPARSE);
	if (finish(child))
		die("a child failed");
}

static void work_once(unsigned int *seed)
{
	size_t stride = rand_r(seed) % 8 ? SPARSE : PAGE;
	char *start = rand_r(seed) % 2 ? map(LENGTH) : overlay(reserve_blocks(BLOCKS), LENGTH);

	touch(start, LENGTH, stride);
	huge_rounds += !!huge_bytes(start, LENGTH);
	start = move_mapping(start, LENGTH, LENGTH + BLOCK);
	check(start, stride, "in mremap");
	if (mprotect(start, LENGTH, PROT_READ) || mprotect(start, LENGTH, PROT_READ | PROT_WRITE))
		die("mprotect: %m");
	if (!(rand_r(seed) % 3))
		check_in_child(start, stride);

	/* Writes to pages that may be on their way back to the kernel */
	touch(start, LENGTH, SPARSE / 2);
	check(start, stride == PAGE ? PAGE : SPARSE / 2, "in a write");
	unmap(start + BLOCK / 2, BLOCK);
	unmap(start, BLOCK / 2);
	unmap(start + 3 * BLOCK / 2, LENGTH - BLOCK / 2);
}

static void *work(void *index)
{
	unsigned int seed = (uintptr_t)index;
	/* Lives long enough to be promoted, and is split again and again. */
	char *lasting = dense_blocks(BLOCKS);

	while (!stopping) {
		work_once(&seed);
		check(lasting, PAGE, "in a collapse");
		advise(lasting, PAGE, MADV_DONTNEED);
		touch(lasting, PAGE, PAGE);
		rounds++;
	}
	return NULL;
}

static void *replace_profiles(void *unused)
{
	unsigned int seed = 0;

	while (!stopping) {
		switch (rand_r(&seed) % 11) {
		case 0:
			load("clear");
			break;
		case 1:
			if (try_load(0, CARELESS "nonsense") != -EINVAL)
				die("a bad profile was not refused");
			break;
		case 2:
			load("huge,any,,,1s\n" COLLAPSE_ONLY "bloat,,,,100%%");
			break;
		case 3:
			load("huge-%zuK,any,,,100ms\neager,mmap,0,%zu,100%%", MEDIUM / KB, BLOCK);
			break;
		case 4:
			load("huge,mmap:%zu:%ld,,,1s\nhuge,mmap:%zu-%zu,%zu,,1s\nnode,any,,,0",
			     LENGTH, (long)rounds, BLOCK, 2 * LENGTH, BLOCK);
			break;
		case 5:
			load_latency("");
			break;
		case 6:
			load_latency(BELIEVED_DENSE);
			break;
		case 7:
			load("huge,any,,,1s\ndensity,any,,,auto");
			break;
		default:
			load("huge,any,,,1s\neager,mmap,%zu,%zu,100%%", BLOCK, LENGTH);
		}
		find_records("/proc/self/mm_regions", "", NULL);
		find_records("/proc/self/mm_decisions", "", NULL);
		find_records("/proc/self/mm_profile", "", NULL);
		usleep(rand_r(&seed) % 50000);
	}
	return NULL;
}

static void *change_settings(void *unused)
{
	static const char * const modes[] = { "on", "on", "on", "on", "shadow", "off" };
	static const char * const models[] = { "huge", "prezero", "promote", "eager", "node" };
	unsigned int seed = 1;

	while (!stopping) {
		const char *model = models[rand_r(&seed) % ARRAY_SIZE(models)];

		set(CBMM "mode", modes[rand_r(&seed) % ARRAY_SIZE(modes)]);
		set_number(text(CBMM "models/%s", model), !!(rand_r(&seed) % 4));
		set_number(CBMM "pool_max_mb", rand_r(&seed) % 4 * BLOCK / MB);
		/* Fails when there is not so much to give back. */
		try_write(CGROUPS "main/memory.reclaim", text("%zu", BLOCK));
		usleep(rand_r(&seed) % 200000);
	}
	return NULL;
}

TEST_F(stress, profiles_and_modes_change_under_load)
{
	pthread_t threads[WORKERS + 2];

	set(THP "enabled", "madvise");
	set_size_enabled(MEDIUM, "madvise");
	set_number(THP "khugepaged/scan_sleep_millisecs", 100);
	set_number(CBMM "promote_busy_percent", 20);
	/*
	 * The first load patches the kernel's code. A multi-threaded QEMU may go on
	 * running the patch's breakpoint on a CPU that is busy with that code.
	 */
	load(CARELESS);
	for (uintptr_t i = 0; i < WORKERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, work, (void *)i));
	ASSERT_EQ(0, pthread_create(&threads[WORKERS], NULL, replace_profiles, NULL));
	ASSERT_EQ(0, pthread_create(&threads[WORKERS + 1], NULL, change_settings, NULL));

	sleep(MIN_SECONDS);
	/* Under "madvise", a huge page shows that the profiles were at work. */
	while (rounds < MIN_ROUNDS || !huge_rounds)
		usleep(100000);
	stopping = true;
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	TH_LOG("%ld rounds, %ld with huge pages", (long)rounds, (long)huge_rounds);

	set(CBMM "mode", "on");
	set(CBMM "models/huge", "1");
	load("huge,mmap,0,%zu,1s", BLOCK);
	EXPECT_STREQ("H.", touch_blocks(map_blocks(2), 2));
}

#define LASTING_NAMES	32
#define LASTING_LENGTH	(3 * PAGE)
#define PASSING_LENGTH	(5 * PAGE)
#define SLOT		(LASTING_LENGTH + PASSING_LENGTH)

static void *churn_names(void *arena)
{
	unsigned int seed = 0;

	while (!stopping) {
		char *passing = (char *)arena + rand_r(&seed) % LASTING_NAMES * SLOT;

		unmap(passing, PASSING_LENGTH);
		if (rand_r(&seed) % 2)
			unmap(overlay(passing, PASSING_LENGTH) + PAGE, PAGE);
	}
	return NULL;
}

/* A reader takes no lock, while the tree is rebalanced and its pieces are reused. */
TEST_F(stress, names_are_found_while_their_neighbours_change)
{
	char *arena = map(LASTING_NAMES * SLOT);
	time_t end = time(NULL) + MIN_SECONDS;
	pthread_t thread;
	int found;

	load(CARELESS);
	for (int i = 0; i < LASTING_NAMES; i++)
		overlay(arena + i * SLOT + PASSING_LENGTH, LASTING_LENGTH);
	ASSERT_EQ(0, pthread_create(&thread, NULL, churn_names, arena));
	do {
		found = find_records("/proc/self/mm_regions", text("length=%zu", LASTING_LENGTH),
				     NULL);
	} while (found == LASTING_NAMES && time(NULL) < end);
	stopping = true;
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_EQ(LASTING_NAMES, found);
}

TEST_HARNESS_MAIN
