/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PROMOTE_SHARES_H
#define _MM_ESTIMATOR_ACTIONS_PROMOTE_SHARES_H

#include "../estimator_state/process.h"

/* Only the promotion thread calls these. */
void cbmm_share_assign(struct mm_estimator *est);
u64 cbmm_share_used(const struct cbmm_promotion *p);
void cbmm_share_set_least(u64 ns);
void cbmm_share_charge(const struct cbmm_promotion *p, u64 ns);

#endif /* _MM_ESTIMATOR_ACTIONS_PROMOTE_SHARES_H */
