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

/* And is that time spent in the allocation, rather than when the page was freed? */
static inline bool cbmm_zeroed_by_alloc(void)
{
	return want_init_on_alloc(CBMM_GFP) && !want_init_on_free();
}

/* Is the current task taking a long-term pin? */
static inline bool cbmm_pinning(void)
{
	return current->flags & PF_MEMALLOC_PIN;
}

/* collapse.c */
bool cbmm_take_census(struct vm_area_struct *vma, unsigned long address,
		      struct cbmm_census *census);
bool cbmm_decide_block(struct cbmm_decision *d, struct mm_estimator *est, unsigned long address,
		       enum cbmm_point point);
bool cbmm_collapse(struct mm_estimator *est, struct cbmm_decision *d);

/* compact.c */
bool cbmm_can_compact(struct mm_struct *mm, int node);
struct folio *cbmm_compact(struct mm_struct *mm, struct cbmm_decision *d);

/* fault.c */
void cbmm_hold_zero_page(struct mm_estimator *est);

/* give_back.c */
void cbmm_speculate(struct mm_estimator *est, bool base_pages);
void cbmm_give_back_fork(struct mm_estimator *est, struct mm_estimator *parent);
void cbmm_give_back_exit(struct mm_estimator *est);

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
int cbmm_prezero_start(void);
void cbmm_prezero_stop(void);
void cbmm_prezero_wake_all(void);
void cbmm_prezero_expect(struct mm_estimator *est, unsigned int blocks);
void cbmm_prezero_mapped(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_prezero_wanted(struct mm_estimator *est, int node, bool took);
bool cbmm_prezero_offers(struct mm_estimator *est, int node);

/* promote.c */
int cbmm_promote_start(void);
void cbmm_promote_stop(void);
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
	struct task_struct __rcu *task;
	int woken;
};

#define CBMM_FOREVER	U64_MAX

int cbmm_thread_start(struct cbmm_thread *thread, int (*fn)(void *data), void *data, int node,
		      int policy, const char *name);
void cbmm_thread_stop(struct cbmm_thread *thread);
void cbmm_thread_wake(struct cbmm_thread *thread);
void cbmm_thread_sleep(struct cbmm_thread *thread, int node, u64 ns);

/* trim.c */
void cbmm_trim_stop(void);

/* unused.c */

/**
 * struct cbmm_walk - a way through the anonymous memory of a process
 * @mm: the address space, of which the caller holds a user
 * @address: where to go on; the walk is over once this reaches @end
 * @end: where to stop
 * @base_pages: find base pages of zeroes too, and not only large folios
 * @folio_address: where the folio that was found would begin, if wholly mapped
 */
struct cbmm_walk {
	struct mm_struct *mm;
	unsigned long address;
	unsigned long end;
	bool base_pages;
	unsigned long folio_address;
};

struct folio *cbmm_walk_step(struct cbmm_walk *walk);
long cbmm_unmapped_pages(struct folio *folio);
long cbmm_unused_pages(struct folio *folio, long first, long end);
bool cbmm_drop_unused(struct folio *folio);
void cbmm_split_range(struct mm_struct *mm, unsigned long start, unsigned long end,
		      bool (*wanted)(struct folio *folio, long first, long end));

#endif /* _MM_ESTIMATOR_ACTIONS_H */
