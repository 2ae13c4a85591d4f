/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_H
#define _MM_ESTIMATOR_ACTIONS_H

#include <linux/sched/mm.h>

#include "../estimator.h"

/* From one node's free lists or not at all: that is what the estimates assume. */
#define CBMM_GFP	(GFP_TRANSHUGE_LIGHT | __GFP_THISNODE)

static inline bool cbmm_allocator_zeroes(void)
{
	return want_init_on_alloc(CBMM_GFP) || want_init_on_free();
}

/* collapse.c */
bool cbmm_take_census(struct vm_area_struct *vma, unsigned long address,
		      struct cbmm_census *census);
bool cbmm_collapse(struct mm_estimator *est, struct cbmm_decision *d);

/* compact.c */
bool cbmm_can_compact(int node);
struct folio *cbmm_compact(struct cbmm_decision *d);

/* fault.c */
void cbmm_hold_zero_page(struct mm_estimator *est);

/* give_back.c */
void cbmm_speculate(struct mm_estimator *est, bool base_pages);

/* place.c */
#ifdef CONFIG_NUMA
int cbmm_collapse_node(struct mm_estimator *est, struct vm_area_struct *vma,
		       unsigned long address, const struct cbmm_census *census);
#else
static inline int cbmm_collapse_node(struct mm_estimator *est, struct vm_area_struct *vma,
				     unsigned long address, const struct cbmm_census *census)
{
	return 0;
}
#endif

/* pool.c: all amounts are huge pages */
int cbmm_pool_init(void);
unsigned int cbmm_pool_count(int node);
struct folio *cbmm_pool_take(int node);
bool cbmm_pool_may_fill(int node);
long cbmm_pool_fill_step(int node);
unsigned int cbmm_pool_trim(int node, unsigned int keep);
unsigned int cbmm_pool_reclaim(int node);

/* prezero.c */
#define CBMM_MAX_EXPECTED	1024U	/* blocks of one process that count as demand */
int cbmm_prezero_init(void);
void cbmm_prezero_wake_all(void);
void cbmm_prezero_expect(struct mm_estimator *est, unsigned int blocks);
void cbmm_prezero_mapped(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_prezero_wanted(struct mm_estimator *est, int node, bool took);
bool cbmm_prezero_offers(struct mm_estimator *est, int node);

/* promote.c */
int cbmm_promote_start(void);
void cbmm_promote_init(struct mm_estimator *est);
void cbmm_promote_exit(struct mm_estimator *est);
void cbmm_promote_kick(struct mm_estimator *est);
void cbmm_promote_kick_all(void);
unsigned long cbmm_promote_queue_length(void);

/* survey.c */
#define CBMM_SURVEY_KEEPS	128

/* One round of promotion for one process. */
struct cbmm_survey {
	unsigned long cursor;
	u64 spent_ns;
	u64 floor;		/* once overflowed: the worth of the worst block kept */
	unsigned int untouched;	/* blocks that are demand for the pool */
	unsigned int nr;
	bool overflowed;	/* there are more blocks than were kept */
	bool waiting;		/* a block was refused for a reason that may pass */
	bool promoted;
	bool drained;		/* the LRU batches of all CPUs */
	struct cbmm_candidate best[2 * CBMM_SURVEY_KEEPS];	/* in the end, best last */
};

bool cbmm_survey_step(struct mm_estimator *est, struct cbmm_survey *survey);
bool cbmm_promotable(struct vm_area_struct *vma);
bool cbmm_may_pass(const struct cbmm_decision *d);

/* thread.c */
struct cbmm_thread {
	struct task_struct *task;
	int woken;
};

#define CBMM_FOREVER	U64_MAX

int cbmm_thread_start(struct cbmm_thread *thread, int (*fn)(void *data), void *data, int node,
		      int policy, const char *name);
void cbmm_thread_wake(struct cbmm_thread *thread);
void cbmm_thread_sleep(struct cbmm_thread *thread, int node, u64 ns);

#endif /* _MM_ESTIMATOR_ACTIONS_H */
