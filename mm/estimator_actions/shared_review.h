/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SHARED_REVIEW_H
#define _MM_ESTIMATOR_ACTIONS_SHARED_REVIEW_H

#include "../estimator_state/object.h"

void cbmm_shared_review_later(struct mm_estimator_object *object, unsigned long block);
void cbmm_shared_review_wake(void);
void cbmm_shared_review_stop(void);

#endif /* _MM_ESTIMATOR_ACTIONS_SHARED_REVIEW_H */
