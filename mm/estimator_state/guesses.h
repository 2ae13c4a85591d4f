/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_GUESSES_H
#define _MM_ESTIMATOR_STATE_GUESSES_H

#include "../estimator_models/take_back.h"
#include "process.h"

/**
 * struct cbmm_guess - a block that was given pages before they were touched
 * @open: there is such a guess; otherwise all is zero
 * @grounds: an enum cbmm_grounds
 * @reserved: the page at @touched belongs to a reservation
 * @touched: the index of the page whose fault took the latest step
 * @written: that fault was a write
 * @probed: a step has looked at what the run wrote
 * @writes_zeroes: and found zeroes
 * @zero_samples: at the last review; CBMM_UNREVIEWED after a step
 * @waits: the reviews that have found it right, but waiting for promotion
 * @failures: those that could not split it
 * @word: all of the above
 */
struct cbmm_guess {
	union {
		struct {
			u32 open:1;
			u32 grounds:3;
			u32 reserved:1;
			u32 touched:13;
			u32 written:1;
			u32 probed:1;
			u32 writes_zeroes:1;
			u32 zero_samples:5;
			u32 waits:3;
			u32 failures:3;
		};
		u32 word;
	};
};

static inline struct cbmm_guess cbmm_guess_of(void *entry)
{
	return (struct cbmm_guess) { .word = xa_to_value(entry) };
}

static inline struct cbmm_guess cbmm_guess_at(struct mm_estimator *est, unsigned long address)
{
	struct xarray *guesses = &est->growth.guesses;

	return cbmm_guess_of(xa_empty(guesses) ? NULL : xa_load(guesses, address >> PMD_SHIFT));
}

/* Does it rest on anything less than a run, with no review to bear it out yet? */
static inline bool cbmm_guess_in_doubt(struct cbmm_guess guess)
{
	return cbmm_thin_grounds(guess.grounds) && !guess.waits;
}

void cbmm_guess_store(struct mm_estimator *est, unsigned long address, struct cbmm_guess guess);
void cbmm_guess_replace(struct mm_estimator *est, unsigned long address, struct cbmm_guess old,
			struct cbmm_guess new);
void cbmm_guesses_copy(struct mm_estimator *est, unsigned long to, struct mm_estimator *source,
		       unsigned long from, unsigned long len);
void cbmm_guesses_confirm(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_guesses_forget(struct mm_estimator *est, unsigned long start, unsigned long end);

#endif /* _MM_ESTIMATOR_STATE_GUESSES_H */
