/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SAMPLER_H
#define _MM_ESTIMATOR_ACTIONS_SAMPLER_H

#include "../estimator_state/process.h"

void cbmm_sampler_start(struct mm_estimator *est, bool urgent);
void cbmm_sampler_exit(struct mm_estimator *est);
void cbmm_sampler_stop_all(void);

#endif /* _MM_ESTIMATOR_ACTIONS_SAMPLER_H */
