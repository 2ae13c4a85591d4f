// SPDX-License-Identifier: GPL-2.0
/*
 * What base pages cost on this machine, for cbmm record. The same loops of loads
 * run over base pages and over huge ones, in turns, so that noise hits both.
 */
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "proc_memory.h"
#include "verb.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE	25
#endif

#define CACHE_LINE	64
#define LOADS		40000
#define ROUNDS		7

/* Which of these loses the largest share of its time depends on the CPU and the size. */
enum pattern { DEPENDENT, INDEPENDENT, EVERY_PAGE, EVERY_EIGHTH_PAGE, PATTERNS };

struct arena {
	char *memory;
	size_t size;
	/* Each round goes on where the last ended, to find nothing cached. */
	uint64_t position[PATTERNS];
};

static double cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static uint64_t load(const struct arena *arena, size_t offset)
{
	return __atomic_load_n((uint64_t *)(arena->memory + offset), __ATOMIC_RELAXED);
}

static uint64_t next_random(uint64_t state)
{
	return state * 6364136223846793005ULL + 1;
}

static uint64_t load_at_random(const struct arena *arena, uint64_t state)
{
	return load(arena, ((state >> 32) * (arena->size / CACHE_LINE) >> 32) * CACHE_LINE);
}

static double time_load(struct arena *arena, enum pattern pattern)
{
	size_t stride = (pattern == EVERY_PAGE ? 1 : 8) * getpagesize() + CACHE_LINE;
	uint64_t at = arena->position[pattern];
	double start = cpu_time_ns();

	if (pattern == DEPENDENT) {
		for (int i = 0; i < LOADS; i++)
			at = next_random(at + load_at_random(arena, at));
	} else if (pattern == INDEPENDENT) {
		for (int i = 0; i < LOADS; i++) {
			load_at_random(arena, at);
			at = next_random(at + 2);
		}
	} else {
		for (int i = 0; i < LOADS; i++) {
			load(arena, at);
			at += at + stride < arena->size ? stride : stride - arena->size;
		}
	}
	arena->position[pattern] = at;
	return (cpu_time_ns() - start) / LOADS;
}

static struct arena fill_arena(size_t size, int advice)
{
	size_t page = getpagesize(), block = page * page / sizeof(uint64_t);
	char *memory = mmap(NULL, size + block, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		die("cannot map memory to measure TLB misses: %m");
	memory += -(uintptr_t)memory % block;
	if (madvise(memory, size, advice))
		die("cannot choose a page size to measure TLB misses: %m");
	for (size_t offset = 0; offset < size; offset += page)
		memory[offset] = 1;
	return (struct arena) { .memory = memory, .size = size };
}

static bool has_huge_pages(size_t size)
{
	struct vma totals;

	if (!read_own_totals(&totals))
		die(OWN_TOTALS ": %m");
	return totals.anon_huge_kib * 1024 >= size / 10 * 9;
}

/* If memory runs out, the program being profiled must not be the one to pay. */
static void volunteer_for_oom_kill(void)
{
	FILE *score = fopen("/proc/self/oom_score_adj", "we");

	if (score) {
		fputs("1000", score);
		fclose(score);
	}
}

static int measure(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 1, 1);
	size_t size = (size_t)parse_positive(verb, "MIB", arguments[0]) << 20;
	double share = 0, miss_ns = 0, start, fault_ns;
	struct arena base, huge;

	volunteer_for_oom_kill();
	huge = fill_arena(size, MADV_HUGEPAGE);
	if (!has_huge_pages(size))
		madvise(huge.memory, size, MADV_COLLAPSE);
	if (!has_huge_pages(size))
		die("cannot get huge pages to measure TLB misses");

	start = cpu_time_ns();
	base = fill_arena(size, MADV_NOHUGEPAGE);
	fault_ns = cpu_time_ns() - start;

	for (enum pattern pattern = 0; pattern < PATTERNS; pattern++) {
		double on_base[ROUNDS], on_huge[ROUNDS], saved;

		for (int round = 0; round < ROUNDS; round++) {
			on_base[round] = time_load(&base, pattern);
			on_huge[round] = time_load(&huge, pattern);
		}
		saved = median(on_base, ROUNDS) - median(on_huge, ROUNDS);
		if (saved > share * median(on_base, ROUNDS))
			share = saved / median(on_base, ROUNDS);
		if (pattern == DEPENDENT)
			miss_ns = saved;
	}

	start = cpu_time_ns();
	munmap(base.memory, size);
	fault_ns += cpu_time_ns() - start;

	printf("fault_ns=%.0f miss_ns=%.1f tlb_share=%.3f\n", fault_ns * getpagesize() / size,
	       miss_ns, share);
	return EXIT_SUCCESS;
}

/* It has no summary, which keeps it out of the list of verbs. */
const struct verb measure_verb = {
	.name = "measure",
	.arguments = "MIB",
	.help = "Measure what faults and TLB misses cost over MIB of memory, for cbmm record.\n",
	.main = measure,
};
