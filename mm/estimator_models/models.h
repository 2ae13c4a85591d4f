/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model is arithmetic over struct cbmm_inputs and touches nothing else. It
 * has two halves: one prices an action, and one judges the price. A BPF model
 * runs between them, so the limits belong in the second.
 */
#ifndef _MM_ESTIMATOR_MODELS_H
#define _MM_ESTIMATOR_MODELS_H

#include <linux/limits.h>
#include <linux/time64.h>
#include <linux/types.h>

/* No cost or benefit counts for more. This leaves 22 bits to multiply by pages. */
#define CBMM_MAX_NS		(3600 * NSEC_PER_SEC)
#define CBMM_NO_LIMIT		U64_MAX
#define CBMM_CERTAIN		1000000
/* The share of a large page that may be untouched, where no row says */
#define CBMM_DEFAULT_BLOAT	(CBMM_CERTAIN / 10)

enum cbmm_point {
	CBMM_POINT_FAULT,
	CBMM_POINT_KHUGEPAGED,
	CBMM_POINT_PROMOTE,
	CBMM_POINT_COMPACT,
	CBMM_POINT_EAGER,
	CBMM_POINT_PREZERO,
	CBMM_POINT_PLACE,
	CBMM_POINT_PIN,
	CBMM_POINT_STEP,
	CBMM_POINT_RESERVE,
	CBMM_POINT_TAKE_BACK,
	CBMM_POINT_SUPPLY,
	CBMM_POINT_DEMOTE,
	NR_CBMM_POINTS
};

/* The cheapest way to get the page, as far as a look without locks can tell. */
enum cbmm_supply {
	CBMM_SUPPLY_NONE,
	CBMM_SUPPLY_COMPACT,
	CBMM_SUPPLY_FREE,
	CBMM_SUPPLY_POOL,
	CBMM_SUPPLY_IN_PLACE,
	CBMM_SUPPLY_STOCK,
};

enum cbmm_reason {
	CBMM_REASON_PAYS,
	CBMM_REASON_ASKED,
	CBMM_REASON_NO_ROW,
	CBMM_REASON_COST,
	CBMM_REASON_STALL,
	CBMM_REASON_NO_FREE_PAGE,
	CBMM_REASON_MEMORY,
	CBMM_REASON_BLOAT,
	CBMM_REASON_SHARED,
	CBMM_REASON_OTHER_SIZE,
	CBMM_REASON_MAPPING,
	CBMM_REASON_BUDGET,
	CBMM_REASON_POLICY,
	CBMM_REASON_FREED,
	CBMM_REASON_SWAPPED,
	CBMM_REASON_UNDONE,
	CBMM_REASON_SPARSE,
	CBMM_REASON_USED,
	CBMM_REASON_UNSAMPLED,
	CBMM_REASON_COLD,
	NR_CBMM_REASONS
};

/* Whom a decision is for. All zero when it is for the pool or the stock. */
struct cbmm_process {
	u64 cgroup_id;
	u32 tgid;
};

/**
 * struct cbmm_inputs - everything that a model may know
 * @process: the process and its cgroup, in the v2 hierarchy
 * @point: who is asking
 * @supply: where a page of this size would come from
 * @node: the node that would supply it
 * @unsuitable: the mapping rules the action out, whatever it is worth
 * @cpu_busy: prezeroing, supply, compaction for a collapse: another task wants this CPU
 * @zeroed_by_alloc: the allocator zeroes all of every page, as with init_on_alloc
 * @populating: fault: made by eager paging, a pin or prefaulting, and not by a touch
 * @pinning: fault: made by a long-term pin
 * @grows: fault: a density row covers it; collapse: it would be made in pieces;
 *	supply: it is for new memory, on a full node
 * @sparse: fault, collapse: it grows, and is not yet believed dense
 * @sampled: collapse: @worth_ns was learned from the block's use
 * @unsampled: collapse: it is to be, and has not been yet
 * @address: the start of the memory in question
 * @size: its size in bytes
 * @pages: and in base pages
 * @untouched: collapse, step: base pages that were never written, or were freed;
 *	supply: those that are free
 * @freed: collapse: those of @untouched that MADV_FREE has left in place; in shared
 *	memory, for a fault too: the holes that may have been punched
 * @swapped: collapse: base pages in swap
 * @shared: collapse: base pages that are pinned, that fork() left shared, or that are
 *	charged to another cgroup than the rest
 * @max_untouched: collapse: what the bloat row allows
 * @chance: out of CBMM_CERTAIN; eager: that a page will be touched; supply: that one
 *	which is dropped will be read again
 * @count: prezeroing: huge pages to zero
 * @blocks: compaction: the node's pageblocks; 0 unless mixed ones are tracked
 * @freeable_blocks: compaction: those of @blocks that are free or that it could free
 * @in_place: collapse: base pages that lie in the huge page already
 * @proven: the base pages of runs on which a belief in density rests
 * @worth_ns: what the profile says that the page saves when fully used; demotion:
 *	what it would save a block that waits
 * @stall_ns: fault, step: the longest wait that the profile allows
 * @budget: fault: the longest compaction allowed; eager: the bytes left to this call
 * @headroom: bytes left before the cgroup's or the node's limit; supply: before kswapd wakes
 * @patience_ns: collapse: how long the block must be left alone, since its last
 *	collapse was undone; or 0
 * @quiet_ns: collapse: how long it has been left alone
 * @alloc_ns: learned: allocating one page of the size in question
 * @zero_ns: learned: zeroing it
 * @compact_ns: learned: freeing one block by compaction, failed tries included
 * @unit_ns: learned: copying a base page (collapse, step), populating one (eager),
 *	moving one (supply), or zeroing a huge page in the background (prezeroing)
 * @hold_ns: learned: how long compaction keeps mapped pages from their owners at a time
 * @drop_ns: learned: dropping a base page of cache
 * @droppable: supply: base pages of cold, clean and unprotected cache
 * @object_size: for shared memory, the size of the object in bytes; otherwise 0
 */
struct cbmm_inputs {
	struct cbmm_process process;
	enum cbmm_point point;
	enum cbmm_supply supply;
	int node;
	bool unsuitable;
	bool cpu_busy;
	bool zeroed_by_alloc;
	bool populating;
	bool pinning;
	bool grows;
	bool sparse;
	bool sampled;
	bool unsampled;
	u64 address;
	u64 size;
	u32 pages;
	u32 untouched;
	u32 freed;
	u32 swapped;
	u32 shared;
	u32 max_untouched;
	u32 chance;
	u32 count;
	u32 blocks;
	u32 freeable_blocks;
	u32 in_place;
	u32 proven;
	u64 worth_ns;
	u64 stall_ns;
	u64 budget;
	u64 headroom;
	u64 patience_ns;
	u64 quiet_ns;
	u64 alloc_ns;
	u64 zero_ns;
	u64 compact_ns;
	u64 unit_ns;
	u64 hold_ns;
	u32 drop_ns;
	u32 droppable;
	u64 object_size;
};

/* Each submodel's part of the built-in cost. */
struct cbmm_shares {
	u64 alloc;
	u64 zero;
	u64 copy;
	u64 compact;
	u64 swap;
	u64 memory;
	u64 cpu;
	u64 undo;
	u64 refault;
};

struct cbmm_estimate {
	struct cbmm_inputs in;
	struct cbmm_shares share;
	u64 cost;
	u64 benefit;
};

/**
 * struct cbmm_model - one kind of action
 * @price: fills in the shares, the cost and the benefit
 * @judge: gives the reason for the verdict, and the limit if one was missed
 */
struct cbmm_model {
	void (*price)(struct cbmm_estimate *e);
	enum cbmm_reason (*judge)(const struct cbmm_estimate *e, u64 *limit);
};

/* The model that each point asks. Placing and taking back have no price, and so none. */
extern const struct cbmm_model * const cbmm_models[NR_CBMM_POINTS];

/* These names are ABI. */
extern const char * const cbmm_point_names[NR_CBMM_POINTS];
extern const char * const cbmm_reason_names[NR_CBMM_REASONS];
extern const char * const cbmm_supply_names[];

#endif /* _MM_ESTIMATOR_MODELS_H */
