/* SPDX-License-Identifier: GPL-2.0 */
/* Whoever gains pays: background CPU time goes to the cgroup of the process that it was for. */
#ifndef _MM_ESTIMATOR_ACTIONS_CHARGE_H
#define _MM_ESTIMATOR_ACTIONS_CHARGE_H

#include <linux/mm_types.h>
#include <linux/sched/stat.h>

#include "../estimator_state/gain.h"

static inline void cbmm_charge(struct mm_struct *mm, u64 ns)
{
	struct task_struct *owner;

	if (!ns)
		return;
	cbmm_count_time(cbmm_of(mm), CBMM_GAIN_BACKGROUND, ns);
	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	if (owner)
		task_charge_cpu(owner, ns);
}

/* A page that is made for nobody yet carries its bill, until somebody takes it. */
static inline void cbmm_bill_page(struct folio *folio, u64 ns)
{
	folio->page.private += ns;
}

static inline void cbmm_charge_page(struct mm_struct *mm, struct folio *folio)
{
	cbmm_charge(mm, folio->page.private);
	folio->page.private = 0;
}

#endif /* _MM_ESTIMATOR_ACTIONS_CHARGE_H */
