/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_PROFILE_H
#define _MM_ESTIMATOR_PROFILE_PROFILE_H

#include <linux/kref.h>
#include <linux/pgtable.h>

#include "parser.h"

/* The rows that compete for an address: huge rows by order, other actions, and shared memory's. */
enum {
	CBMM_TABLE_STALL = PMD_ORDER + 1,
	CBMM_TABLE_BLOAT,
	CBMM_TABLE_EAGER,
	CBMM_TABLE_NODE,
	CBMM_TABLE_DENSITY,
	CBMM_TABLE_SHARED_HUGE,
	CBMM_TABLE_SHARED_STALL,
	CBMM_TABLE_SHARED_BLOAT,
	CBMM_TABLE_SHARED_DENSITY,
	NR_CBMM_TABLES
};

/* The mappings or objects that a region names. Consecutive rows share one. */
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
	u32 lengths;			/* an index, if the region has lengths */
	u8 action;
	u8 region;
	u8 order;
	bool learned;
};

/* From where the span before it ends, up to and including the page offset @last. */
struct cbmm_span {
	unsigned long last;
	const struct cbmm_row *row;	/* the first that covers it, or NULL */
};

/* The rows of one table that name the same region. */
struct cbmm_group {
	enum profile_region region;
	unsigned int nr_spans;
	unsigned long min_length;	/* in pages */
	unsigned long max_length;
	u64 ordinal;
	struct cbmm_span *spans;	/* in order, and covering every offset */
};

struct cbmm_table {
	const struct cbmm_row *catch_all;	/* the first row, if that is for "any" */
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
	bool learns;			/* a huge row says "auto" */
	struct cbmm_table tables[NR_CBMM_TABLES];
};

extern const struct profile_machine cbmm_machine;
struct cbmm_profile *cbmm_profile_alloc(void);
int cbmm_profile_add_row(struct cbmm_profile *profile, const struct profile_row *row);
struct profile_row cbmm_profile_row(const struct cbmm_profile *profile, const struct cbmm_row *row);
int cbmm_profile_index(struct cbmm_profile *profile);
void cbmm_profile_put(struct cbmm_profile *profile);

/* The order of a table's groups for one length */
static inline int cbmm_compare_lengths(const void *left, const void *right)
{
	const struct cbmm_group *a = left, *b = right;

	if (a->min_length != b->min_length)
		return a->min_length < b->min_length ? -1 : 1;
	if (a->max_length != b->max_length)
		return a->max_length < b->max_length ? -1 : 1;
	if (a->ordinal != b->ordinal)
		return a->ordinal < b->ordinal ? -1 : 1;
	return 0;
}

/* Has @profile, which may be NULL, a row in @table? */
static inline bool cbmm_has_rows(const struct cbmm_profile *profile, int table)
{
	return profile && profile->tables[table].groups;
}

#endif /* _MM_ESTIMATOR_PROFILE_PROFILE_H */
