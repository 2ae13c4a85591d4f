// SPDX-License-Identifier: GPL-2.0
/*
 * When to take back what a profile added and the process never used.
 *
 * There are two strengths. Reclaim that struggles gets a gentle round, which is
 * short and spares protected cgroups and the bloat that profiles allow: at 10%, a
 * page of 512 keeps 51 unused ones. The last resort spares nothing that would help.
 * It is for the moment before an OOM kill, and for a page that is about to go where
 * nothing can be given back: into swap, or under a pin.
 */
#include "give_back.h"

/* 512 steps: short, beside reclaim that struggles. */
#define GENTLE_WORK	(512 * CBMM_GIVE_BACK_STEP)

/* Priorities count down. Until half way, cold pages are easier to find than unused ones. */
bool cbmm_reclaim_struggles(int priority, int first_priority)
{
	return priority <= first_priority / 2;
}

long cbmm_give_back_work(enum cbmm_pressure pressure)
{
	return pressure == CBMM_PRESSURE_LAST ? LONG_MAX : GENTLE_WORK;
}

/* A page @would_help if it is in the cgroup, and on a node, that is short of memory. */
bool cbmm_may_give_back(enum cbmm_pressure pressure, bool would_help, bool protected)
{
	return would_help && (pressure == CBMM_PRESSURE_LAST || !protected);
}

/* @bloat is out of CBMM_CERTAIN. No row makes a page worth keeping that is wholly unused. */
bool cbmm_worth_giving_back(enum cbmm_pressure pressure, u32 pages, u32 unused, u32 bloat)
{
	if (pressure == CBMM_PRESSURE_LAST)
		return unused;
	return unused == pages || unused > (u64)pages * bloat / CBMM_CERTAIN;
}
