/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PIN_H
#define _MM_ESTIMATOR_ACTIONS_PIN_H

#include "../estimator_state/process.h"

void cbmm_pin_split(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_pin_collapse(struct mm_estimator *est, unsigned long start, unsigned long end);

#endif /* _MM_ESTIMATOR_ACTIONS_PIN_H */
