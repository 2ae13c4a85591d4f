/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_TRIM_H
#define _MM_ESTIMATOR_ACTIONS_TRIM_H

#include "../estimator_state/process.h"

void cbmm_trim_later(struct mm_estimator *est, struct folio *folio);
void cbmm_trim_stop(void);

#endif /* _MM_ESTIMATOR_ACTIONS_TRIM_H */
