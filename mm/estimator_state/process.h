/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_PROCESS_H
#define _MM_ESTIMATOR_STATE_PROCESS_H

#include <linux/mm_estimator.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "../estimator_models/density.h"
#include "../estimator_models/give_back.h"
#include "../estimator_profile/parser.h"
#include "../estimator_profile/regions.h"
#include "changes.h"
#include "settings.h"

#define CBMM_REFUSAL_SIZE	(PROFILE_ERROR_SIZE + 24)

struct cbmm_binding;

enum {
	CBMM_GOVERNED,		/* the profile applies, and has a huge row */
	CBMM_PLACES,		/* it has a node row */
	CBMM_GROWS,		/* it has a density row */
	CBMM_LEARNS,		/* it has a huge row that says "auto" */
	CBMM_SHARES,		/* it has a huge row for shared memory */
	CBMM_DROPPED,		/* an exec, its own or an ancestor's, dropped a profile */
	CBMM_GUESSING,		/* it is listed for a review of its guesses */
	CBMM_SPECULATED,	/* was ever given pages that it had not touched */
	CBMM_POPULATED,		/* base pages among them */
	CBMM_SCATTERED,		/* they were charged to more than one cgroup */
	CBMM_UNCHECKED_GENTLE,	/* some since give-back last looked, under this pressure */
	CBMM_UNCHECKED_LAST,
};

/* A block that is worth collapsing. */
struct cbmm_candidate {
	unsigned long address;
	u64 net;
	u64 worth;
};

/* For estimator_actions/promote*.c. The queue reads it without the lock, for hints. */
struct cbmm_promotion {
	struct cbmm_changes changes;

	/* Under the queue's lock */
	struct rb_node place;
	struct rb_root_cached *line;	/* in which it has that place, or NULL */
	u64 key;
	u64 arrival;			/* when its round began, by a count of arrivals */
	u64 served_ns;
	struct cbmm_share *share;	/* of its latest turn */
	unsigned int lane;		/* likewise */
	int node;
	bool being_served;

	struct mutex lock;		/* held by whoever works on the survey */
	unsigned long next_survey;	/* at the earliest */
	unsigned long next_whole_survey;
	unsigned long quiet_until;	/* no survey for a slight change */
	unsigned long paused_until;	/* it cannot be served now */
	unsigned long retry_at;
	struct cbmm_candidate ceiling;	/* unless 0: blocks as good as this keep failing */
	unsigned int quiet_ms;
	unsigned int retry_ms;		/* 0 if no block waits for better times */
	unsigned int queued;
	unsigned int held_at_drain;	/* pages, when the LRU batches were last drained */
	bool surveying;
	bool only_surveyed;		/* so far in this round */
	bool changed_much;		/* before this round */
	u64 best_net;			/* U64_MAX while a block is half copied */
	struct cbmm_survey *survey;
	struct cbmm_stint *stint;	/* of a thread that works on it too; only compared */
	unsigned long stint_seen;
	unsigned long throttled_until;
	unsigned int throttles;		/* of its cgroup, when we last looked */
	bool own_work_only;
};

#define CBMM_BELIEF_BITS	5

/**
 * struct cbmm_growth - how a process with a density row grows
 * @beliefs: one for each region, by hash
 * @bare_block: a block whose region has proven nothing, and so has nothing to lose
 * @latest_start: the memory that it last gained
 * @latest_end: and its end
 * @no_step_until: one was refused
 * @no_reservation_until: likewise
 * @refused_block: where the latest of either was
 * @refill_until: a fault has wanted a page of the stock, and so the process pays for more
 * @refill_node: of that stock
 * @refill_turn_ns: for how long at a time, by its stall row
 * @savings_ns: what reservations have saved it meanwhile, less what it has paid with that
 * @guesses: block number to struct cbmm_guess
 * @nr_guesses: their number
 * @link: in a list of estimator_actions/take_back.c, which owns the rest
 * @review_at: when the next round of reviews is due
 * @review_from: the block at which this one goes on
 */
struct cbmm_growth {
	struct cbmm_belief beliefs[1 << CBMM_BELIEF_BITS];
	unsigned long bare_block;
	unsigned long latest_start;
	unsigned long latest_end;
	unsigned long no_step_until;
	unsigned long no_reservation_until;
	unsigned long refused_block;
	unsigned long refill_until;
	int refill_node;
	u32 refill_turn_ns;
	u64 savings_ns;
	struct xarray guesses;
	atomic_t nr_guesses;
	struct list_head link;
	unsigned long review_at;
	unsigned long review_from;
};

/* What one sweep of sampling found */
struct cbmm_sweep {
	u64 huge_worth_ns;		/* of the huge pages in use */
	u64 starved_worth_ns;
	unsigned int starved;		/* blocks in use for which no huge page could be made */
	bool news;
	bool demoted;
	bool may_warm_up;
};

/* For estimator_actions/sampler.c, whose work item owns all but the last four. */
struct cbmm_sampling {
	struct xarray blocks;		/* block number to struct cbmm_usage */
	struct delayed_work work;	/* set up when it is first needed */
	unsigned long batch;		/* the blocks from here to the cursor are being watched */
	unsigned long cursor;
	unsigned long swept_at;
	struct cbmm_sweep this, last;
	unsigned int sweeps;
	unsigned int rest_ms;
	unsigned int demoted;		/* for starved blocks that have yet to become huge */
	bool watching;
	bool flushed;			/* so a huge page that seems idle is */

	u64 bar_ns;			/* the worth that promotion last found wanting */

	/* Under the process's lock */
	bool running;
	bool resting;			/* between sweeps */
	bool urgent;			/* the next sweep must not wait */
};

/* In the order of their events in /proc/vmstat */
enum cbmm_gain {
	CBMM_GAIN_PAGES_AHEAD,
	CBMM_GAIN_PAGES_UNUSED,
	CBMM_GAIN_STALLS_AVOIDED,
	CBMM_GAIN_WALKS_SAVED,
	CBMM_GAIN_BACKGROUND,
	NR_CBMM_GAINS
};

struct cbmm_search {
	u64 asker;			/* stands for a cgroup and a node */
	unsigned long ended;
};

/**
 * struct mm_estimator - what is known of one address space
 * @mm: the address space. This struct is freed after its exit_mmap(), so a user
 *	of the mm keeps it, and so does any lock that keeps one of the VMAs.
 * @link: in cbmm_processes
 * @flags: CBMM_GOVERNED and the rest
 * @orders: the sizes that its profile gives a benefit
 * @adopted_by: the value of cbmm_adopter when a source chose to govern it
 * @unprofiled_log: stands in for the log of @binding while there is none
 * @lock: serialises changes of @binding, @refusal and the expected demand
 * @binding: the profile in force, or NULL
 * @refusal: why the latest load was refused, or empty
 * @expected: profitable blocks that are mapped but untouched
 * @expected_until: when they cease to count, unless a fault asks the pool for a page
 * @expected_node: the node whose pool counts them: that of its latest fault or mapping
 * @expected_user: the user for whom they count there
 * @regions: where the regions that rows name are
 * @last_placed: stands for the block and row of the latest placement recorded
 * @promotion: its place in the queue for promotion
 * @growth: its beliefs and guesses
 * @sampling: how it uses its blocks
 * @gains: what its profiles have brought and cost
 * @history: block number to what became of its latest collapse
 * @speculated_at: when it was last given pages that it had not touched
 * @speculated_in: the id of the cgroup that was charged for them, or 0
 * @give_back_lock: lets one reclaimer at a time move the cursors
 * @give_back_cursor: where an unfinished search for unused pages stopped, or 0
 * @give_back_searches: the latest gentle ones that ended, by who asked
 */
struct mm_estimator {
	struct mm_struct *mm;
	struct list_head link;
	unsigned long flags;
	unsigned long orders;
	unsigned int adopted_by;
	struct xarray unprofiled_log;

	spinlock_t lock;
	struct cbmm_binding __rcu *binding;
	char refusal[CBMM_REFUSAL_SIZE];
	unsigned int expected;
	unsigned long expected_until;
	int expected_node;
	unsigned int expected_user;

	struct cbmm_regions regions;
	unsigned long last_placed;
	struct cbmm_promotion promotion;
	struct cbmm_growth growth;
	struct cbmm_sampling sampling;
	atomic_long_t gains[NR_CBMM_GAINS];
	struct xarray history;
	unsigned long speculated_at;
	u64 speculated_in;
	struct mutex give_back_lock;
	unsigned long give_back_cursor[NR_CBMM_PRESSURES];
	struct cbmm_search give_back_searches[4];
};

extern struct list_head cbmm_processes;
extern unsigned int cbmm_nr_processes;
extern spinlock_t cbmm_processes_lock;
extern atomic_t cbmm_nr_governed;
/* Changes with the source that adopts processes, which ends every adoption. Never 0. */
extern unsigned int cbmm_adopter;

struct mm_estimator *__cbmm_attach(struct mm_struct *mm, gfp_t gfp);
void cbmm_unlist(struct mm_estimator *est);
void cbmm_detach(struct mm_estimator *est);
struct mm_estimator *cbmm_next_in_turn(void);
void cbmm_visit(struct mm_estimator *est, void (*visit)(struct mm_estimator *est, void *data),
		void *data);

static inline struct mm_estimator *cbmm_attach(struct mm_struct *mm)
{
	return __cbmm_attach(mm, GFP_KERNEL_ACCOUNT);
}

/* The nearest node that has memory, and so our threads. */
static inline int cbmm_home_node(void)
{
	int node = numa_node_id();

	return node_state(node, N_MEMORY) ? node : numa_nearest_node(node, N_MEMORY);
}

/* NULL if the process has never had a profile. */
static inline struct mm_estimator *cbmm_of(struct mm_struct *mm)
{
	return READ_ONCE(mm->estimator);
}

static inline bool cbmm_adopted(struct mm_estimator *est)
{
	return mm_estimator_may_adopt() && READ_ONCE(est->adopted_by) == READ_ONCE(cbmm_adopter);
}

/* Are the large pages of this process put to the estimator, if only in shadow mode? */
static inline bool cbmm_decides(struct mm_estimator *est)
{
	if (cbmm_off() || !cbmm_setting(huge))
		return false;
	if (cbmm_adopted(est))
		return true;
	return test_bit(CBMM_GOVERNED, &est->flags);
}

/* And do its verdicts count? */
static inline bool cbmm_governs(struct mm_estimator *est)
{
	return cbmm_setting(mode) == CBMM_MODE_ON && cbmm_decides(est);
}

/* Has the profile a density row? */
static inline bool cbmm_grows(struct mm_estimator *est)
{
	return test_bit(CBMM_GROWS, &est->flags);
}

static inline bool cbmm_learns(struct mm_estimator *est)
{
	return test_bit(CBMM_LEARNS, &est->flags);
}

#endif /* _MM_ESTIMATOR_STATE_PROCESS_H */
