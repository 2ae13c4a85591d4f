// SPDX-License-Identifier: GPL-2.0
/* The promotion thread's CPU time, as it has gone to each user. */
#include <linux/hash.h>

#include "../estimator_state/owner.h"
#include "promote_shares.h"

/* Users are hashed to shares; two that collide split one between them. */
#define SHARE_BITS		10

/* The CPU time used for each share, and the least among those that are waiting. */
static u64 share_ns[1 << SHARE_BITS];
static u64 least_ns;

void cbmm_share_assign(struct mm_estimator *est)
{
	est->promotion.share = hash_32(__kuid_val(cbmm_user_of(est->mm)), SHARE_BITS);
}

/* A user who had nothing waiting has saved nothing up. */
u64 cbmm_share_used(const struct cbmm_promotion *p)
{
	return max(share_ns[p->share], least_ns);
}

void cbmm_share_set_least(u64 ns)
{
	least_ns = ns;
}

void cbmm_share_charge(const struct cbmm_promotion *p, u64 ns)
{
	share_ns[p->share] = cbmm_share_used(p) + ns;
}
