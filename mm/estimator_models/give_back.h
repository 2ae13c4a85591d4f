/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_GIVE_BACK_H
#define _MM_ESTIMATOR_MODELS_GIVE_BACK_H

#include "models.h"

enum cbmm_pressure {
	CBMM_PRESSURE_GENTLE,
	CBMM_PRESSURE_LAST,
	NR_CBMM_PRESSURES
};

/* The work of one step through a process, where passing over one is 1 */
#define CBMM_GIVE_BACK_STEP	8
/* A gentle round also ends after this long. */
#define CBMM_GENTLE_NS		(10 * NSEC_PER_MSEC)
/* A gentle search that has ended is not made again, for the same asker, so soon. */
#define CBMM_GENTLE_REST_MS	1000
/* Pages are charged before they are mapped, and for so long may be out of sight. */
#define CBMM_IN_FLIGHT_MS	100
/* Not for ever: a page that is always busy must not put an OOM kill off. */
#define CBMM_BUSY_RETRIES	4

/* A partly unmapped page waits, so that promotion has the time to replace it first. */
#define CBMM_TRIM_DELAY_MS	1000
/* Splitting those takes at most a fifth of a CPU. */
#define CBMM_TRIM_BURST_MS	5
#define CBMM_TRIM_REST_MS	20

bool cbmm_reclaim_struggles(int priority, int first_priority);
long cbmm_give_back_work(enum cbmm_pressure pressure);
bool cbmm_may_give_back(enum cbmm_pressure pressure, bool would_help, bool protected);
bool cbmm_worth_giving_back(enum cbmm_pressure pressure, u32 pages, u32 unused, u32 bloat);

#endif /* _MM_ESTIMATOR_MODELS_GIVE_BACK_H */
