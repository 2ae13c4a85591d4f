// SPDX-License-Identifier: GPL-2.0
/*
 * Whose turn it is. A promotion thread's time is shared equally among users, and each
 * user's among three lanes. Whoever had nothing waiting has saved nothing up.
 */
#include <linux/hash.h>

#include "../estimator_state/owner.h"
#include "promote_shares.h"

static bool comes_before(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct cbmm_promotion, place)->key <
	       rb_entry(b, struct cbmm_promotion, place)->key;
}

void cbmm_line_up(struct cbmm_promotion *p, struct rb_root_cached *line, u64 key)
{
	p->key = key;
	p->line = line;
	rb_add_cached(&p->place, line, comes_before);
}

void cbmm_leave_line(struct cbmm_promotion *p)
{
	if (p->line)
		rb_erase_cached(&p->place, p->line);
	p->line = NULL;
}

void cbmm_shares_init(struct cbmm_shares_of_node *shares)
{
	INIT_LIST_HEAD(&shares->active);
	for (int i = 0; i < ARRAY_SIZE(shares->users); i++)
		INIT_LIST_HEAD(&shares->users[i].link);
}

void cbmm_shares_add(struct cbmm_shares_of_node *shares, struct mm_estimator *est,
		     enum cbmm_lane lane, u64 key)
{
	struct cbmm_share *share = &shares->users[hash_32(__kuid_val(cbmm_user_of(est->mm)),
							  CBMM_SHARE_BITS)];

	if (list_empty(&share->link)) {
		share->used_ns = max(share->used_ns, shares->least_ns);
		list_add_tail(&share->link, &shares->active);
	}
	share->lane_ns[lane] = max(share->lane_ns[lane], share->least_lane_ns);
	est->promotion.share = share;
	est->promotion.lane = lane;
	cbmm_line_up(&est->promotion, &share->lanes[lane], key);
}

static struct cbmm_promotion *next_of(struct cbmm_share *share)
{
	struct cbmm_promotion *next = NULL, *p;

	for (int lane = 0; lane < NR_CBMM_LANES; lane++) {
		p = cbmm_first_in(&share->lanes[lane]);
		if (p && (!next || share->lane_ns[lane] < share->lane_ns[next->lane]))
			next = p;
	}
	if (next)
		share->least_lane_ns = share->lane_ns[next->lane];
	return next;
}

/* The others are looked at only when a turn is over. */
struct cbmm_promotion *cbmm_shares_next(struct cbmm_shares_of_node *shares)
{
	struct cbmm_share *first, *least, *share;
	struct cbmm_promotion *p;

	while ((first = list_first_entry_or_null(&shares->active, struct cbmm_share, link))) {
		least = first;
		if (!cbmm_has_turn(first->used_ns, shares->least_ns)) {
			list_for_each_entry(share, &shares->active, link)
				if (share->used_ns < least->used_ns)
					least = share;
			shares->least_ns = least->used_ns;
			list_move(&least->link, &shares->active);
		}
		p = next_of(least);
		if (p)
			return p;
		list_del_init(&least->link);
	}
	return NULL;
}

void cbmm_share_charge(const struct cbmm_promotion *p, u64 ns)
{
	p->share->used_ns += ns;
	p->share->lane_ns[p->lane] += cbmm_lane_charge(p->lane, ns);
}
