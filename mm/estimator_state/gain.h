/* SPDX-License-Identifier: GPL-2.0 */
/* What a profile has brought and cost: counted for the process, its cgroup and the machine. */
#ifndef _MM_ESTIMATOR_STATE_GAIN_H
#define _MM_ESTIMATOR_STATE_GAIN_H

#include <linux/memcontrol.h>

#include "process.h"

static_assert(CBMM_PAGES_AHEAD + CBMM_GAIN_BACKGROUND == CBMM_BACKGROUND_US);

static inline void cbmm_count(struct mm_estimator *est, enum cbmm_gain what, unsigned long count)
{
	atomic_long_add(count, &est->gains[what]);
	count_vm_events(CBMM_PAGES_AHEAD + what, count);
	count_memcg_events_mm(est->mm, CBMM_PAGES_AHEAD + what, count);
}

static inline void cbmm_count_time(struct mm_estimator *est, enum cbmm_gain what, u64 ns)
{
	cbmm_count(est, what, DIV_ROUND_CLOSEST(ns, NSEC_PER_USEC));
}

#endif /* _MM_ESTIMATOR_STATE_GAIN_H */
