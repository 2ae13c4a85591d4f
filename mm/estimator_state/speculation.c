// SPDX-License-Identifier: GPL-2.0
/* Which processes may hold pages that they never asked for, and who was charged. */
#include <linux/memcontrol.h>

#include "speculation.h"

static u64 cgroup_of(struct mm_estimator *est)
{
	struct mem_cgroup *memcg;

	if (mem_cgroup_disabled())
		return 0;
	guard(rcu)();
	memcg = mem_cgroup_from_task(rcu_dereference(est->mm->owner));
	return memcg ? memcg->css.serial_nr : 0;
}

static void mark_unchecked(struct mm_estimator *est)
{
	cbmm_set_flag(est, CBMM_SPECULATED);
	cbmm_set_flag(est, CBMM_UNCHECKED_GENTLE);
	cbmm_set_flag(est, CBMM_UNCHECKED_LAST);
}

/* The process is being given pages that it has not touched. */
void cbmm_speculate(struct mm_estimator *est, bool base_pages)
{
	u64 cgroup = cgroup_of(est), before = READ_ONCE(est->speculated_in);
	unsigned long now = jiffies;

	if (cgroup != before) {
		if (before)
			cbmm_set_flag(est, CBMM_SCATTERED);
		WRITE_ONCE(est->speculated_in, cgroup);
	}
	if (READ_ONCE(est->speculated_at) != now)
		WRITE_ONCE(est->speculated_at, now);
	if (base_pages)
		cbmm_set_flag(est, CBMM_POPULATED);
	mark_unchecked(est);
}

/* The child shares whatever the parent never used, and may outlive it. */
void cbmm_speculation_fork(struct mm_estimator *est, struct mm_estimator *parent)
{
	if (!test_bit(CBMM_SPECULATED, &parent->flags))
		return;
	WRITE_ONCE(est->speculated_in, READ_ONCE(parent->speculated_in));
	assign_bit(CBMM_SCATTERED, &est->flags, test_bit(CBMM_SCATTERED, &parent->flags));
	assign_bit(CBMM_POPULATED, &est->flags, test_bit(CBMM_POPULATED, &parent->flags));
	mark_unchecked(est);
}

/* Its pages have changed their addresses, perhaps to where a search has already been. */
void cbmm_speculation_moved(struct mm_estimator *est)
{
	if (test_bit(CBMM_SPECULATED, &est->flags))
		mark_unchecked(est);
}

/* May some of those pages be charged to a cgroup that the process is not in? */
bool cbmm_left_charges(struct mm_estimator *est)
{
	return test_bit(CBMM_SCATTERED, &est->flags) ||
	       cgroup_of(est) != READ_ONCE(est->speculated_in);
}
