/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PROMOTE_WORK_H
#define _MM_ESTIMATOR_ACTIONS_PROMOTE_WORK_H

#include "../estimator_state/process.h"

/**
 * struct cbmm_turn - one turn at a process's promotion
 * @own: it is taken by a thread of the process
 * @on_stock_ns: the time that it spent on the stock; if @own, that it bought for that
 *	or for another turn of the promotion thread
 */
struct cbmm_turn {
	bool own;
	u64 on_stock_ns;
};

/* The caller holds a user of the mm, and no lock. */
void cbmm_promote_turn(struct mm_estimator *est, struct cbmm_turn *turn);
bool cbmm_promote_own_turn(struct mm_estimator *est, struct cbmm_turn *turn);

#endif /* _MM_ESTIMATOR_ACTIONS_PROMOTE_WORK_H */
