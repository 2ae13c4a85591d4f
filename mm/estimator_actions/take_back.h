/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_TAKE_BACK_H
#define _MM_ESTIMATOR_ACTIONS_TAKE_BACK_H

#include "../estimator_state/guesses.h"

void cbmm_review_later(struct mm_estimator *est, unsigned long address, struct cbmm_guess guess);
void cbmm_review_copies(struct mm_estimator *est, unsigned long to, struct mm_estimator *source,
			unsigned long from, unsigned long len);
void cbmm_review_exit(struct mm_estimator *est);
void cbmm_review_wake(void);
void cbmm_review_stop(void);

#endif /* _MM_ESTIMATOR_ACTIONS_TAKE_BACK_H */
