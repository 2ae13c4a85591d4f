/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_ZERO_PAGE_H
#define _MM_ESTIMATOR_ACTIONS_ZERO_PAGE_H

#include "../estimator_state/process.h"

void cbmm_hold_zero_page(struct mm_estimator *est);

#endif /* _MM_ESTIMATOR_ACTIONS_ZERO_PAGE_H */
