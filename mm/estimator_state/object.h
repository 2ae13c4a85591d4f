/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_OBJECT_H
#define _MM_ESTIMATOR_STATE_OBJECT_H

#include <linux/shmem_fs.h>
#include <linux/xarray.h>

#include "../estimator_models/density.h"

/**
 * struct cbmm_shared_guess - a block that was given pages that nobody had touched
 * @bloat: the share that may stay unused, by the row of the process that asked
 * @zero_samples: at its latest review
 * @failures: of taking it back
 * @word: all of it, as an xarray's value
 */
struct cbmm_shared_guess {
	union {
		struct {
			unsigned long bloat : 20;
			unsigned long zero_samples : 6;
			unsigned long failures : 3;
		};
		unsigned long word;
	};
};

/* On a guess that a review has yet to judge */
#define CBMM_UNJUDGED	XA_MARK_0

/**
 * struct mm_estimator_object - what is known of one shared object, whoever maps it
 * @inode: its inode, whose eviction frees this
 * @belief: how its guesses have turned out; a race loses one
 * @history: block number to what became of its latest collapse
 * @guesses: block number to struct cbmm_shared_guess
 * @new_first: the first of the blocks that have lately gained pages
 * @new_last: and the last
 * @new_until: when they cease to count as new
 * @give_back_cursor: the block at which a gentle search goes on
 * @give_back_at: when the next may begin
 * @give_back_asker: for whoever asked for the last
 * @room_lock: of two who make room in its mount, each would hold the page that the other splits
 * @link: in the list of objects that hold a guess, whose lock covers the rest
 * @guesser: the process that made the latest, and pays for the reviews
 * @visitors: who keep it from being evicted
 */
struct mm_estimator_object {
	struct inode *inode;
	struct cbmm_belief belief;
	struct xarray history;
	struct xarray guesses;
	unsigned long new_first;
	unsigned long new_last;
	unsigned long new_until;
	unsigned long give_back_cursor;
	unsigned long give_back_at;
	u64 give_back_asker;
	struct mutex room_lock;

	struct list_head link;
	struct mm_struct *guesser;
	unsigned int visitors;
};

/* It may sleep, and returns false to end the visits. */
typedef bool cbmm_object_visitor(struct mm_estimator_object *object, void *data);

/* NULL if no governed process has added to it or promoted any of it. */
static inline struct mm_estimator_object *cbmm_object_of(struct inode *inode)
{
	return READ_ONCE(SHMEM_I(inode)->estimator);
}

static inline struct cbmm_shared_guess cbmm_shared_guess_of(void *entry)
{
	return (struct cbmm_shared_guess) { .word = xa_to_value(entry) };
}

struct mm_estimator_object *cbmm_object_attach(struct inode *inode, struct mm_struct *payer);
void cbmm_object_detach(struct mm_estimator_object *object);
void cbmm_object_grew(struct mm_estimator_object *object, unsigned long block);
bool cbmm_block_is_new(struct inode *inode, unsigned long block);
void cbmm_object_guessed(struct mm_estimator_object *object, unsigned long block, u32 bloat,
			 struct mm_struct *guesser);
bool cbmm_block_is_guess(struct inode *inode, unsigned long block);
void cbmm_object_settle(struct mm_estimator_object *object, unsigned long first, unsigned long end);
struct mm_struct *cbmm_object_guesser(struct mm_estimator_object *object);
void cbmm_visit_objects(cbmm_object_visitor *visit, void *data);
void cbmm_visit_objects_in_turn(cbmm_object_visitor *visit, void *data);
void cbmm_settle_all_objects(void);
unsigned int cbmm_blanks_behind(struct inode *inode, pgoff_t index);

#endif /* _MM_ESTIMATOR_STATE_OBJECT_H */
