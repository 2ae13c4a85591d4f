/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_H
#define _MM_ESTIMATOR_PROFILE_H

#include <linux/kref.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "../estimator.h"

/* The rows that compete for an address: huge rows by order, then other actions. */
enum {
	CBMM_TABLE_STALL = PMD_ORDER + 1,
	CBMM_TABLE_BLOAT,
	CBMM_TABLE_EAGER,
	CBMM_TABLE_NODE,
	NR_CBMM_TABLES
};

/* The mappings that an mmap region names. Consecutive rows share one. */
struct cbmm_lengths {
	u64 min;
	u64 max;
	u64 ordinal;
};

/* A struct profile_row, in half the space. */
struct cbmm_row {
	u64 start;
	u64 end;
	union {
		u64 ns;
		u32 share;
		struct {
			u32 first_node;
			u32 last_node;
		};
		const char *path;
	};
	u32 lengths;			/* an index, if the region is PROFILE_MMAP */
	u8 action;
	u8 region;
	u8 order;
};

/* The rows of one table that name the same region. */
struct cbmm_group {
	enum profile_region region;
	unsigned long min_length;	/* in pages */
	unsigned long max_length;
	u64 ordinal;
	struct maple_tree rows;		/* page offset to the first row that covers it */
};

struct cbmm_table {
	struct cbmm_group *groups;
	unsigned int nr_general;	/* each is tried */
	unsigned int nr_exact;		/* then those for one length, sorted */
	bool names_mappings;
	bool names_ordinals;
};

/* Immutable once built, and shared by every process that inherits it. */
struct cbmm_profile {
	struct kref ref;
	struct cbmm_row *rows;
	unsigned int nr_rows;
	struct cbmm_lengths *lengths;
	unsigned int nr_lengths;
	struct cbmm_group *groups;
	unsigned int nr_groups;
	unsigned long orders;		/* that have a huge row */
	bool has_exe;
	struct cbmm_table tables[NR_CBMM_TABLES];
};

/* One process's use of a profile. Read under RCU. */
struct cbmm_binding {
	struct cbmm_profile *profile;
	u32 id;
	bool applies;
	struct xarray log;		/* row and point to struct cbmm_row_log */
	struct rcu_work free_work;
};

/* The name of a private anonymous mapping, which all of its pieces share. */
struct cbmm_mapping {
	unsigned long origin;
	unsigned long length;		/* as first requested, in pages */
	unsigned long remapped;		/* after the latest mremap, in pages */
	u64 ordinal;			/* PROFILE_OPEN if it was not counted */
	bool stack;
	unsigned int nr_pieces;
	struct cbmm_mapping *copy;	/* only during a fork or an mremap */
	struct rcu_head rcu;
};

struct cbmm_row_log {
	atomic_long_t verdicts[NR_CBMM_VERDICTS];
	atomic_long_t reasons[NR_CBMM_REASONS];
	spinlock_t lock;		/* for latest */
	struct cbmm_decision latest;
};

/* profile.c */
extern const struct profile_machine cbmm_machine;
struct cbmm_profile *cbmm_profile_alloc(void);
int cbmm_profile_add_row(struct cbmm_profile *profile, const struct profile_row *row);
struct profile_row cbmm_profile_row(const struct cbmm_profile *profile, const struct cbmm_row *row);
int cbmm_profile_index(struct cbmm_profile *profile);
void cbmm_profile_put(struct cbmm_profile *profile);
int cbmm_compare_lengths(const void *a, const void *b);
int cbmm_tree_store(struct maple_tree *tree, unsigned long first, unsigned long last,
		    void *entry, gfp_t gfp);

/* lookup.c: all under RCU */
const struct cbmm_binding *cbmm_binding_in_force(struct mm_estimator *est);
const struct cbmm_row *cbmm_lookup(struct mm_estimator *est, const struct cbmm_binding *binding,
				   int table, unsigned long address, unsigned long *until);
u64 cbmm_lookup_worth(struct mm_estimator *est, const struct cbmm_binding *binding,
		      unsigned long start, int order, const struct cbmm_row **best);
u64 cbmm_lookup_limit(struct mm_estimator *est, const struct cbmm_binding *binding, int table,
		      unsigned long start, unsigned long end, u64 fallback);

/* Does the profile in force have a row in @table? */
static inline bool cbmm_has_rows(const struct cbmm_binding *binding, int table)
{
	return binding && binding->profile->tables[table].groups;
}

/* regions.c */
void cbmm_regions_init(struct mm_estimator *est);
int cbmm_regions_anchor(struct mm_estimator *est, bool new_image);
int cbmm_regions_fork(struct mm_estimator *est, struct mm_estimator *parent);
void cbmm_regions_prune(struct mm_estimator *est, unsigned long from, unsigned long to);
void cbmm_regions_destroy(struct mm_estimator *est);
const struct cbmm_mapping *cbmm_mapping_at(struct mm_estimator *est, unsigned long address,
					   unsigned long *until);

static inline unsigned long cbmm_heap_end(struct mm_estimator *est)
{
	return PAGE_ALIGN(READ_ONCE(est->mm->brk));
}

/* lifetime.c */
struct cbmm_profile *cbmm_profile_get(struct mm_estimator *est);
bool cbmm_runs(struct mm_struct *mm, const char *name);
int cbmm_load(struct mm_struct *mm, struct cbmm_profile *profile, bool applies);
void cbmm_refuse(struct mm_struct *mm, unsigned int line, const char *cause);

/* row_log.c */
void cbmm_row_log_add(struct mm_estimator *est, const struct cbmm_decision *d);
void cbmm_row_log_destroy(struct xarray *log);

/* procfs.c */
struct mm_struct *cbmm_proc_open_mm(struct inode *inode);

#endif /* _MM_ESTIMATOR_PROFILE_H */
