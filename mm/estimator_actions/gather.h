/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_GATHER_H
#define _MM_ESTIMATOR_ACTIONS_GATHER_H

#include "../estimator_state/decision.h"
#include "../estimator_state/process.h"

/**
 * struct cbmm_gather - a promotion that is made in pieces; zero all but @decision at first
 * @decision: the grant. In the end it has the verdict, and the time taken.
 * @pfn: where the huge page is; 0 until that is known
 * @anchor: the index of a page that is mapped from it
 * @next: the index up to which all pages are
 * @zeroed: the untouched pages that it has filled in
 * @tries: how often in a row it has found the address space locked
 */
struct cbmm_gather {
	struct cbmm_decision decision;
	unsigned long pfn;
	unsigned int anchor;
	unsigned int next;
	unsigned int zeroed;
	unsigned int tries;
};

bool cbmm_gather_piece(struct mm_estimator *est, struct cbmm_gather *gather);

#endif /* _MM_ESTIMATOR_ACTIONS_GATHER_H */
