// SPDX-License-Identifier: GPL-2.0
/*
 * The blocks of a process that await a review, one word each in an xarray.
 *
 * They are hints. No reference is held, and nothing is mapped on their word alone.
 * One is lost only if memory is short, and then give-back is at work.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "guesses.h"

static_assert(PTRS_PER_PTE <= 1 << 13 && sizeof(struct cbmm_guess) == sizeof(u32));

static void *entry_of(struct cbmm_guess guess)
{
	return guess.open ? xa_mk_value(guess.word) : NULL;
}

static void insert(struct mm_estimator *est, unsigned long block, void *entry)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(est->mm), *old = set_active_memcg(memcg);

	/* The charge is forced: a cgroup at its limit needs the review most. */
	if (!xa_insert(&est->growth.guesses, block, entry, __GFP_NOWARN | __GFP_HIGH))
		atomic_inc(&est->growth.nr_guesses);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
}

static bool exchange(struct mm_estimator *est, unsigned long block, void *old, void *new)
{
	if (xa_cmpxchg(&est->growth.guesses, block, old, new, 0) != old)
		return false;
	if (!new)
		atomic_dec(&est->growth.nr_guesses);
	return true;
}

/* Open a guess, or start its review again. Does not sleep. */
void cbmm_guess_store(struct mm_estimator *est, unsigned long address, struct cbmm_guess guess)
{
	unsigned long block = address >> PMD_SHIFT;
	void *old;

	guess.open = true;
	guess.zero_samples = CBMM_UNREVIEWED;
	guess.waits = 0;
	guess.failures = 0;
	do {
		old = xa_load(&est->growth.guesses, block);
	} while (old && !exchange(est, block, old, entry_of(guess)));
	if (!old)
		insert(est, block, entry_of(guess));
}

/* Unless a step has changed it since it was read. */
void cbmm_guess_replace(struct mm_estimator *est, unsigned long address, struct cbmm_guess old,
			struct cbmm_guess new)
{
	exchange(est, address >> PMD_SHIFT, entry_of(old), entry_of(new));
}

/* The pages of a range of @source are now at @to in @est, or there too. */
void cbmm_guesses_copy(struct mm_estimator *est, unsigned long to, struct mm_estimator *source,
		       unsigned long from, unsigned long len)
{
	unsigned long block, last = (from + len - 1) >> PMD_SHIFT;
	void *entry;

	xa_for_each_range(&source->growth.guesses, block, entry, from >> PMD_SHIFT, last) {
		unsigned long start = max(block << PMD_SHIFT, from) - from + to;
		unsigned long end = min((block + 1) << PMD_SHIFT, from + len) - from + to;
		struct cbmm_guess guess = cbmm_guess_of(entry);

		if (!IS_ALIGNED(to - from, PMD_SIZE))
			guess = (struct cbmm_guess) { .grounds = guess.grounds };
		cbmm_guess_store(est, start, guess);
		cbmm_guess_store(est, end - 1, guess);
	}
}

/* The process has asked for the range, so zeroes are no waste in the blocks that it covers. */
void cbmm_guesses_confirm(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	unsigned long first = ALIGN(start, PMD_SIZE) >> PMD_SHIFT, after = end >> PMD_SHIFT, block;
	const struct cbmm_guess asked_for = { .grounds = CBMM_BY_COPY };
	void *entry;

	if (first < after)
		xa_for_each_range(&est->growth.guesses, block, entry, first, after - 1)
			cbmm_guess_store(est, block << PMD_SHIFT, asked_for);
}

/* The range has been unmapped. A block that only lost a part is still reviewed. */
void cbmm_guesses_forget(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	unsigned long first = ALIGN(start, PMD_SIZE) >> PMD_SHIFT, after = end >> PMD_SHIFT, block;
	void *entry;

	if (first < after && !xa_empty(&est->growth.guesses))
		xa_for_each_range(&est->growth.guesses, block, entry, first, after - 1)
			exchange(est, block, entry, NULL);
}
