/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PROMOTE_SHARES_H
#define _MM_ESTIMATOR_ACTIONS_PROMOTE_SHARES_H

#include "../estimator_models/promotion.h"
#include "../estimator_state/process.h"

/* Users are hashed to shares; two that collide split one between them. */
#define CBMM_SHARE_BITS		8

/**
 * struct cbmm_share - one user's processes that have work for one thread
 * @link: among the shares that have any, or had at the last look
 * @used_ns: the thread's time that has gone to it
 * @lanes: the processes, in the order in which each lane serves them
 * @lane_ns: the time that has gone to each lane, weighted
 * @least_lane_ns: the least among the lanes that were in use at the last look
 */
struct cbmm_share {
	struct list_head link;
	u64 used_ns;
	struct rb_root_cached lanes[NR_CBMM_LANES];
	u64 lane_ns[NR_CBMM_LANES];
	u64 least_lane_ns;
};

struct cbmm_shares_of_node {
	struct list_head active;	/* the one whose turn it is comes first */
	u64 least_ns;
	struct cbmm_share users[1 << CBMM_SHARE_BITS];
};

/* All under the lock of the queue. */
void cbmm_shares_init(struct cbmm_shares_of_node *shares);
void cbmm_shares_add(struct cbmm_shares_of_node *shares, struct mm_estimator *est,
		     enum cbmm_lane lane, u64 key);
struct cbmm_promotion *cbmm_shares_next(struct cbmm_shares_of_node *shares);
void cbmm_share_charge(const struct cbmm_promotion *p, u64 ns);

/* A process is in at most one tree, where the least key comes first. */
void cbmm_line_up(struct cbmm_promotion *p, struct rb_root_cached *line, u64 key);
void cbmm_leave_line(struct cbmm_promotion *p);

static inline struct cbmm_promotion *cbmm_first_in(struct rb_root_cached *line)
{
	return rb_entry_safe(rb_first_cached(line), struct cbmm_promotion, place);
}

#endif /* _MM_ESTIMATOR_ACTIONS_PROMOTE_SHARES_H */
