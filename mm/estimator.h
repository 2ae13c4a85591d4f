/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the estimator share. mm/estimator.c explains the whole. */
#ifndef _MM_ESTIMATOR_H
#define _MM_ESTIMATOR_H

#include <linux/maple_tree.h>
#include <linux/mm_estimator.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>

#include "estimator_models/models.h"
#include "estimator_profile/parser.h"

struct cbmm_binding;
struct cbmm_row;
struct seq_file;

/* Settings: estimator_sysfs.c */

enum cbmm_mode {
	CBMM_MODE_ON,
	CBMM_MODE_SHADOW,
	CBMM_MODE_OFF,
};

struct cbmm_settings {
	enum cbmm_mode mode;
	/* A switch for each model */
	unsigned int huge, prezero, promote, compact, eager, node;
	unsigned int fault_compact_us;
	unsigned int pool_max_mb;
	unsigned int promote_idle_percent;
	unsigned int promote_busy_percent;
	unsigned int eager_max_mb;
	unsigned int fault_histograms;
	unsigned int fault_threshold_us;
};

extern struct cbmm_settings cbmm_settings;
extern const char * const cbmm_mode_names[];

#define cbmm_setting(name)	READ_ONCE(cbmm_settings.name)

static inline bool cbmm_off(void)
{
	return cbmm_setting(mode) == CBMM_MODE_OFF;
}

int cbmm_sysfs_init(void);

/* Starting and stopping: estimator_switch.c */

int cbmm_activate(void);
int cbmm_set_mode(enum cbmm_mode mode);

/* A process: estimator_profile/lifetime.c */

/* How hard give-back looks. */
enum cbmm_pressure {
	CBMM_PRESSURE_GENTLE,
	CBMM_PRESSURE_LAST,
	NR_CBMM_PRESSURES
};

enum {
	CBMM_GOVERNED,		/* the profile applies, and has a huge row */
	CBMM_PRICES_SMALL,	/* it has one for a size below PMD_SIZE */
	CBMM_PLACES,		/* it has a node row */
	CBMM_ANCHORED,		/* heap and data have been located */
	CBMM_SPECULATED,	/* was ever given pages that it had not touched */
	CBMM_POPULATED,		/* base pages among them */
	CBMM_UNCHECKED_GENTLE,	/* some since give-back last looked, under this pressure */
	CBMM_UNCHECKED_LAST,
	CBMM_SCATTERED,		/* they were charged to more than one cgroup */
};

/* A block that is worth collapsing. */
struct cbmm_candidate {
	unsigned long address;
	u64 net;
	u64 worth;
};

/* Owned by the promotion thread: estimator_actions/promote.c */
struct cbmm_promotion {
	struct list_head link;
	struct list_head arrival;
	unsigned long changed;		/* bit 0: since the last survey began */
	unsigned long first_change;
	unsigned long last_change;
	unsigned long next_survey;	/* at the earliest */
	unsigned long paused_until;	/* its mmap_lock was taken */
	unsigned long retry_at;
	struct cbmm_candidate ceiling;	/* unless 0: blocks as good as this keep failing */
	unsigned int retry_delay;	/* 0 if no block waits for better times */
	unsigned int share;		/* the user's place in the fair queue */
	unsigned int queued;
	bool surveying;
	u64 best_net;
	struct cbmm_survey *survey;
};

/**
 * struct mm_estimator - what is known of one address space
 * @mm: the address space. This struct is freed after its exit_mmap(), so a user
 *	of the mm keeps it, and so does any lock that keeps one of the VMAs.
 * @link: in cbmm_processes
 * @flags: CBMM_GOVERNED and the rest
 * @adopted_by: the serial number of the BPF model that chose to govern it
 * @unprofiled_log: stands in for the log of @binding while there is none
 * @lock: serialises changes of @binding, @refusal and the expected demand
 * @binding: the profile in force, or NULL
 * @refusal: why the latest load was refused, or empty
 * @expected: profitable blocks that are mapped but untouched
 * @expected_node: the node whose pool counts them: that of its latest fault or mapping
 * @expected_user: the user for whom they count there
 * @mappings: address to struct cbmm_mapping; read under RCU
 * @ordinals: length in pages to the number of such mappings so far
 * @nr_mappings: entries in @mappings
 * @nr_lengths: entries in @ordinals
 * @heap_start: origin of the heap region
 * @data_start: origin of the data region
 * @data_end: the end of the bss
 * @last_placed: stands for the block and row of the latest placement recorded
 * @promotion: its place in the queue for promotion
 * @history: block number to what became of its latest collapse
 * @speculated_at: when it was last given pages that it had not touched
 * @speculated_in: the id of the cgroup that was charged for them, or 0
 * @give_back_lock: lets one reclaimer at a time move the cursors
 * @give_back_cursor: where an unfinished search for unused pages stopped, or 0
 *
 * The fields from @mappings to @data_end change under the mmap write lock.
 */
struct mm_estimator {
	struct mm_struct *mm;
	struct list_head link;
	unsigned long flags;
	unsigned int adopted_by;
	struct xarray unprofiled_log;

	spinlock_t lock;
	struct cbmm_binding __rcu *binding;
	char refusal[PROFILE_ERROR_SIZE + 24];
	unsigned int expected;
	int expected_node;
	unsigned int expected_user;

	struct maple_tree mappings;
	struct maple_tree ordinals;
	unsigned int nr_mappings;
	unsigned int nr_lengths;
	unsigned long heap_start;
	unsigned long data_start;
	unsigned long data_end;

	unsigned long last_placed;
	struct cbmm_promotion promotion;
	struct xarray history;
	unsigned long speculated_at;
	u64 speculated_in;
	struct mutex give_back_lock;
	unsigned long give_back_cursor[NR_CBMM_PRESSURES];
};

extern struct list_head cbmm_processes;
extern unsigned int cbmm_nr_processes;
extern spinlock_t cbmm_processes_lock;
extern atomic_t cbmm_nr_governed;

struct mm_estimator *cbmm_attach(struct mm_struct *mm);
void cbmm_visit(struct mm_estimator *est, void (*visit)(struct mm_estimator *est, void *data),
		void *data);

/* What became of collapses: estimator_history.c */

void cbmm_history_collapsed(struct mm_estimator *est, unsigned long address);
void cbmm_history_disturbed(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_history_recall(struct mm_estimator *est, struct cbmm_inputs *in);
void cbmm_history_forget(struct mm_estimator *est, unsigned long start, unsigned long end);

/*
 * Decisions: estimator.c. The cbmm_decide_*() functions neither act nor record.
 * They write all of the decision, which a hot path may declare __uninitialized.
 */

enum cbmm_verdict {
	CBMM_GRANT,
	CBMM_DECLINE,
	CBMM_GRANT_FAILED,
	NR_CBMM_VERDICTS
};

#define CBMM_MODEL_NAME_SIZE	16

struct cbmm_decision {
	struct cbmm_estimate estimate;
	enum cbmm_verdict verdict;
	enum cbmm_reason reason;
	u64 limit;
	u64 took;
	u64 time;
	u32 row;			/* from 1; 0 for none */
	u32 binding_id;			/* whose row that is */
	bool shadow;
	char comm[TASK_COMM_LEN];
	char model[CBMM_MODEL_NAME_SIZE]; /* empty for the built-in one */
};

static inline const char *cbmm_model_name(const struct cbmm_decision *d)
{
	return d->model[0] ? d->model : "builtin";
}

/* Should the caller carry the action out? */
static inline bool cbmm_acts(const struct cbmm_decision *d)
{
	return d->verdict == CBMM_GRANT && !d->shadow;
}

/* What is mapped in a block, in base pages. */
struct cbmm_census {
	unsigned int untouched;
	unsigned int freed;		/* of those, with MADV_FREE */
	unsigned int swapped;
	unsigned int shared;		/* or pinned */
	int majority_node;
	int sampled_node;		/* of one page, picked as if at random */
};

void cbmm_identify(struct mm_struct *mm, struct cbmm_process *process, char *comm);
kuid_t cbmm_user_of(struct mm_struct *mm);
u32 cbmm_bloat_limit(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_decide_fault(struct cbmm_decision *d, struct mm_estimator *est,
		       struct vm_area_struct *vma, unsigned long address, int order, int node);
void cbmm_decide_collapse(struct cbmm_decision *d, struct mm_estimator *est,
			  struct vm_area_struct *vma, unsigned long address,
			  const struct cbmm_census *census, enum cbmm_point point);
bool cbmm_decide_eager(struct cbmm_decision *d, struct mm_estimator *est,
		       struct vm_area_struct *vma, unsigned long start, unsigned long *span_end,
		       u64 budget);
void cbmm_decide_prezero(struct cbmm_decision *d, int node, u32 demand, u32 pooled, u32 cap);
void cbmm_decide_place(struct cbmm_decision *d, struct mm_estimator *est,
		       const struct cbmm_binding *binding, const struct cbmm_row *row,
		       unsigned long address, int order, int node);

/* The machine's state: estimator_machine.c */

int cbmm_fault_node(struct vm_area_struct *vma, unsigned long address, int order);
bool cbmm_node_has_free(int node, int order, enum zone_watermarks mark);
unsigned long cbmm_node_spare(int node);
u64 cbmm_headroom(struct mm_struct *mm, int node, bool may_reclaim);

/* Learned costs: estimator_costs.c */

enum cbmm_cost {
	CBMM_COST_COPY,
	CBMM_COST_POPULATE,
	CBMM_COST_PREZERO,
	CBMM_COST_COMPACT,
	CBMM_COST_ALLOC,	/* + order */
	CBMM_COST_ZERO = CBMM_COST_ALLOC + PMD_ORDER + 1, /* + order */
	NR_CBMM_COSTS = CBMM_COST_ZERO + PMD_ORDER + 1
};

int cbmm_costs_init(void);
u64 cbmm_cost(int node, enum cbmm_cost which);
u64 cbmm_cost_unfaded(int node, enum cbmm_cost which);
void cbmm_learn(int node, enum cbmm_cost which, u64 ns);

struct cbmm_stopwatch {
	u64 started;
	unsigned long switches;
};

static inline void cbmm_stopwatch_start(struct cbmm_stopwatch *watch)
{
	watch->switches = READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw);
	watch->started = local_clock();
}

/* The time since the start, or 0 if part of it was another task's. */
static inline u64 cbmm_stopwatch_read(const struct cbmm_stopwatch *watch)
{
	u64 now = local_clock();

	if (watch->switches != READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw))
		return 0;
	return max_t(s64, now - watch->started, 1);
}

/* The record: estimator_log.c */

enum cbmm_checked {
	CBMM_CHECKED_ZERO,
	CBMM_CHECKED_COLLAPSE,
	CBMM_CHECKED_COMPACT,
	NR_CBMM_CHECKED
};

extern const char * const cbmm_point_names[NR_CBMM_POINTS];
extern const char * const cbmm_verdict_names[NR_CBMM_VERDICTS];
extern const char * const cbmm_reason_names[NR_CBMM_REASONS];

int cbmm_log_init(void);
void cbmm_record(struct mm_estimator *est, struct cbmm_decision *d);
void cbmm_check_estimate(enum cbmm_checked what, u64 estimated, u64 took);
struct cbmm_decision *cbmm_log_snapshot(size_t *count);
void cbmm_show_decision(struct seq_file *m, const struct cbmm_decision *d, bool whole);
int cbmm_stats_show(struct seq_file *m, void *unused);

/* Fault tracing: estimator_fault_trace.c */

int cbmm_faults_show(struct seq_file *m, void *unused);
void cbmm_fault_histograms_changed(void);

/* Models that replace the built-in ones: estimator_bpf.c */
u64 bpf_cbmm_ancestor_cgroup_id(u32 tgid, int level);

#ifdef CONFIG_CBMM_BPF
DECLARE_STATIC_KEY_FALSE(cbmm_bpf_in_use);

static inline bool cbmm_bpf_loaded(void)
{
	return static_branch_unlikely(&cbmm_bpf_in_use);
}
#else
static inline bool cbmm_bpf_loaded(void)
{
	return false;
}
#endif

void cbmm_bpf_price(struct cbmm_decision *d);
bool cbmm_bpf_prices_eager(struct mm_estimator *est);
bool cbmm_bpf_adopted(struct mm_estimator *est);
ssize_t cbmm_bpf_show_name(char *buf);

/* Are the large pages of this process put to the estimator, if only in shadow mode? */
static inline bool cbmm_decides(struct mm_estimator *est)
{
	return !cbmm_off() && cbmm_setting(huge) &&
	       (test_bit(CBMM_GOVERNED, &est->flags) ||
		(mm_estimator_may_adopt() && cbmm_bpf_adopted(est)));
}

/* And do its verdicts count? */
static inline bool cbmm_governs(struct mm_estimator *est)
{
	return cbmm_setting(mode) == CBMM_MODE_ON && cbmm_decides(est);
}

#endif /* _MM_ESTIMATOR_H */
