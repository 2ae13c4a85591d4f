/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's CBMM figures at one moment, and the ways to print them. */
#ifndef CBMM_SNAPSHOT_H
#define CBMM_SNAPSHOT_H

#include "gains.h"
#include "lib/record.h"

struct learned_cost {
	unsigned int node;
	char name[16];		/* its file's, without _ns */
	u64 page_size;		/* 0 if it is not kept for each size */
	u64 ns;
};

struct pool {
	unsigned int node;
	u64 pages;
};

struct pageblocks {
	unsigned int node;
	u64 total;
	u64 unmovable;
	u64 mixed;
	u64 freeable;
};

struct snapshot {
	char *mode;
	char *bpf_model;
	u64 promote_queue;
	DECLARE_ARRAY(struct pool, pools);
	DECLARE_ARRAY(struct learned_cost, costs);
	DECLARE_ARRAY(struct pageblocks, pageblocks);	/* empty unless mixed ones are tracked */
	struct record counters;		/* cbmm_* of /proc/vmstat, without the prefix */

	/* From debugfs, so empty unless @has_debugfs. */
	bool has_debugfs;
	u64 records;
	u64 lost;
	struct records reasons;
	struct records estimates;

	char *vmstat_text;
	char *stats_text;
};

/* The decision points that /proc/vmstat counts, and then NULL. */
extern const char * const counted_points[];

void take_snapshot(struct snapshot *snapshot);
void free_snapshot(struct snapshot *snapshot);
/* An older kernel lacks some of the points. */
bool counts_point(const struct snapshot *snapshot, const char *point);
u64 count_verdicts(const struct snapshot *snapshot, const char *point, const char *verdict);
/* How much a counter has grown. */
u64 counted(const struct snapshot *now, const struct snapshot *before, const char *name);
double unmovability_index(const struct pageblocks *blocks);

/* Output with a line for each interval. */
struct table {
	void (*print_header)(void);
	void (*print_line)(const struct snapshot *now, const struct snapshot *before);
};

extern const struct table decisions_table, steps_table;

void print_summary(const struct snapshot *snapshot);
/* @gains may be NULL. */
void print_snapshot_json(const struct snapshot *snapshot, const struct gains *gains);
void print_prometheus(const struct snapshot *snapshot);

#endif
