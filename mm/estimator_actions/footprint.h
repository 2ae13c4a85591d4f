/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_FOOTPRINT_H
#define _MM_ESTIMATOR_ACTIONS_FOOTPRINT_H

#include "../estimator_state/process.h"

/**
 * struct cbmm_footprint - one kind of the memory of a process, in base pages
 * @resident: all that is mapped, but for the zero page
 * @huge: of that, what PMDs map
 * @matched: what a huge row is meant for; see describe()
 * @hot: what sampling finds in use; or, where there is none, what a row gives a benefit
 * @hot_huge: of that, what PMDs map
 * @zeroes: what lies in large pages and, by a sample, holds only zeroes
 * @reserved: not resident, but charged: the unmapped parts of huge pages
 */
struct cbmm_footprint {
	unsigned long resident;
	unsigned long huge;
	unsigned long matched;
	unsigned long hot;
	unsigned long hot_huge;
	unsigned long zeroes;
	unsigned long reserved;
};

int cbmm_measure_footprint(struct mm_estimator *est, struct cbmm_footprint *footprint, bool shared);

#endif /* _MM_ESTIMATOR_ACTIONS_FOOTPRINT_H */
