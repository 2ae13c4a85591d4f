/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_COMPACT_H
#define _MM_ESTIMATOR_ACTIONS_COMPACT_H

#include "../estimator_state/decision.h"

struct folio *cbmm_compact(struct mm_struct *mm, struct cbmm_decision *d);

#endif /* _MM_ESTIMATOR_ACTIONS_COMPACT_H */
