// SPDX-License-Identifier: GPL-2.0
/*
 * A program whose use of memory is known, for the profiler's tests and validations.
 *
 * workload [-s SECONDS | -n LOADS] [-p PATTERN] [-1] [-g] [-f] [-H] [-S] [-e] [-w] [-l]
 *	    KIND:MIB[/MIB]...
 *
 * It maps each part, and then loads from the hot ones in a thread.
 *   hot, cold	every page is written
 *   sparse	one page in 64
 *   thin	like sparse, but loaded from like hot
 *   clustered	64 KiB in every 512 KiB
 *   read	every page is read, none written
 *   /MIB	commit the part at the start of a reservation of that size, as a JVM does its heap
 *   -s		of the thread's CPU time, so that a stall cannot end the run before it is sampled
 *   -p		random (dependent loads), independent, strided or sequential
 *   -1		the parts share one mapping; otherwise each has its own, as malloc() makes them
 *   -g		keep the mappings apart with guards
 *   -f		do it all in a child whose parent exits, like a daemon
 *   -H		ask for huge pages with madvise()
 *   -S		use shared anonymous memory
 *   -e		empty the TLB between batches of loads
 *   -w		at the end, wait for standard input to close
 *   -l		at the end, go on loading until killed, as with -e
 *
 * Then it prints the address and size of each part, and the CPU time that it took.
 */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MAX_PARTS	16
#define PAGE		4096
#define MIB		(1UL << 20)
#define SPARSE_STEP	(64 * PAGE)
#define LINE		64
#define BATCH		10000

static struct part {
	const char *kind;
	size_t size, reserved;
	char *memory;
	uint64_t position;
} parts[MAX_PARTS];

static int part_count;
static const char *pattern = "random";
static int sharing = MAP_PRIVATE;
static double seconds;
static long long loads;
static bool emptying_tlb;

static bool is(const char *a, const char *b)
{
	return !strcmp(a, b);
}

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static char *map(size_t size, int protection)
{
	char *memory = mmap(NULL, size, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static char *commit(size_t size, size_t reserved)
{
	char *memory = map(reserved, PROT_NONE);

	for (size_t offset = 0; offset < size; offset += MIB)
		if (mmap(memory + offset, MIB, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
			err(1, "mmap");
	return memory;
}

static char *map_part(size_t size, bool guarded)
{
	char *memory;

	if (!guarded)
		return map(size + PAGE, PROT_READ | PROT_WRITE);
	memory = map(size + 2 * PAGE, PROT_NONE) + PAGE;
	if (mprotect(memory, size, PROT_READ | PROT_WRITE))
		err(1, "mprotect");
	return memory;
}

static uint64_t load(const struct part *part, size_t offset)
{
	return __atomic_load_n((uint64_t *)(part->memory + offset), __ATOMIC_RELAXED);
}

static void fill(const struct part *part)
{
	size_t step = is(part->kind, "sparse") || is(part->kind, "thin") ? SPARSE_STEP : PAGE;
	bool clustered = is(part->kind, "clustered"), read_only = is(part->kind, "read");

	for (size_t offset = 0; offset < part->size; offset += step) {
		if (read_only)
			load(part, offset);
		else if (!clustered || (uintptr_t)(part->memory + offset) % (512 << 10) < 64 << 10)
			part->memory[offset] = 1;
	}
}

static uint64_t xorshift(uint64_t state)
{
	state ^= state << 13;
	state ^= state >> 7;
	return state ^ state << 17;
}

static void load_batch(struct part *part)
{
	size_t lines = part->size / LINE, stride = is(pattern, "strided") ? PAGE + LINE : LINE;
	uint64_t at = part->position;

	if (is(part->kind, "thin")) {
		for (size_t offset = 0; offset < part->size; offset += SPARSE_STEP)
			load(part, offset);
	} else if (is(pattern, "random")) {
		for (int i = 0; i < BATCH; i++)
			at = xorshift(at + 1 + load(part, ((at >> 32) * lines >> 32) * LINE));
	} else if (is(pattern, "independent")) {
		for (int i = 0; i < BATCH; i++, at = xorshift(at + 1))
			load(part, ((at >> 32) * lines >> 32) * LINE);
	} else {
		for (int i = 0; i < BATCH; i++) {
			load(part, at);
			at += at + stride < part->size ? stride : stride - part->size;
		}
	}
	part->position = at;
}

/*
 * A hit in the TLB sets no accessed bit, and QEMU's TLB grows until it holds
 * some or all of a hot part. A tracker then finds those pages idle.
 */
static void empty_tlb(void)
{
	static char *scratch;

	scratch = scratch ?: map(MIB, PROT_READ | PROT_WRITE);
	/* The kernel flushes a range this long all at once. */
	scratch[0] = 1;
	scratch[MIB - 1] = 1;
	madvise(scratch, MIB, MADV_DONTNEED);
}

static void *use_hot_parts(void *unused)
{
	clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
	double end = now(clock) + seconds;

	for (long long done = 0; loads ? done < loads : now(clock) < end; done += BATCH) {
		for (int i = 0; i < part_count; i++)
			if (is(parts[i].kind, "hot") || is(parts[i].kind, "thin"))
				load_batch(&parts[i]);
		if (emptying_tlb)
			empty_tlb();
	}
	return unused;
}

static void load_for_ever(void)
{
	emptying_tlb = true;
	for (seconds = 1;;)
		use_hot_parts(NULL);
}

int main(int argc, char **argv)
{
	bool flag[128] = { false };
	double start, filled;
	size_t total = 0;
	pthread_t thread;
	char *shared, *rest;
	int option;

	while ((option = getopt(argc, argv, "s:n:p:1gfHSewl")) != -1) {
		if (option == '?')
			return 2;
		flag[option] = true;
		seconds = option == 's' ? strtod(optarg, NULL) : seconds;
		loads = option == 'n' ? strtod(optarg, NULL) : loads;
		sharing = option == 'S' ? MAP_SHARED : sharing;
		pattern = option == 'p' ? optarg : pattern;
	}
	for (; optind < argc && part_count < MAX_PARTS; optind++, part_count++) {
		parts[part_count].kind = strsep(&argv[optind], ":");
		if (!argv[optind])
			errx(2, "a part is KIND:MIB");
		parts[part_count].size = strtoull(argv[optind], &rest, 10) * MIB;
		if (*rest == '/')
			parts[part_count].reserved = strtoull(rest + 1, NULL, 10) * MIB;
		if (*rest && (flag['1'] || parts[part_count].reserved < parts[part_count].size))
			errx(2, "a reservation must hold its part, and does not go with -1");
		total += parts[part_count].size;
	}
	emptying_tlb = flag['e'];
	if (flag['f'] && fork())
		return 0;

	start = now(CLOCK_PROCESS_CPUTIME_ID);
	shared = flag['1'] ? map_part(total, flag['g']) : NULL;
	for (int i = 0; i < part_count; i++) {
		if (parts[i].reserved)
			parts[i].memory = commit(parts[i].size, parts[i].reserved);
		else
			parts[i].memory = shared ?: map_part(parts[i].size, flag['g']);
		shared = shared ? shared + parts[i].size : NULL;
		if (flag['H'] && madvise(parts[i].memory, parts[i].size, MADV_HUGEPAGE))
			err(1, "madvise");
	}
	for (int i = 0; i < part_count; i++)
		fill(&parts[i]);
	filled = now(CLOCK_PROCESS_CPUTIME_ID);

	if (pthread_create(&thread, NULL, use_hot_parts, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");

	for (int i = 0; i < part_count; i++)
		printf("%s=%p+%zu ", parts[i].kind, parts[i].memory, parts[i].size);
	printf("pid=%d fill_s=%.4f use_s=%.4f\n", getpid(), filled - start,
	       now(CLOCK_PROCESS_CPUTIME_ID) - filled);
	fflush(stdout);
	if (flag['l'])
		load_for_ever();
	while (flag['w'] && getchar() != EOF)
		;
	return 0;
}
