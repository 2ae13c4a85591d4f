// SPDX-License-Identifier: GPL-2.0
/* The one way to ask what an action is worth, whoever knows. */
#include "source.h"

unsigned long cbmm_common_orders __read_mostly;

/* In the order in which they are believed */
static const struct cbmm_source * const sources[] = {
	&cbmm_row_source,
	&cbmm_learned_source,
#ifdef CONFIG_CBMM_BPF
	&cbmm_bpf_source,
#endif
};

void cbmm_benefit_orders_changed(void)
{
	static DEFINE_MUTEX(lock);
	unsigned long orders = 0;

	guard(mutex)(&lock);
	guard(rcu)();
	for (int i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->orders)
			orders |= sources[i]->orders();
	WRITE_ONCE(cbmm_common_orders, orders);
}

void cbmm_benefit_of_page(struct mm_estimator *est, unsigned long address, int order,
			  struct cbmm_benefit *benefit)
{
	guard(rcu)();
	for (int i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->page && sources[i]->page(est, address, order, benefit))
			return;
}

void cbmm_benefit_of_block(struct mm_estimator *est, struct vm_area_struct *vma,
			   unsigned long address, struct cbmm_benefit *benefit)
{
	guard(rcu)();
	for (int i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->block && sources[i]->block(est, vma, address, benefit))
			return;
}

u64 cbmm_benefit_bound(struct mm_estimator *est, unsigned long address, unsigned long *until)
{
	u64 most = 0;

	guard(rcu)();
	for (int i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->bound)
			most = max(most, sources[i]->bound(est, address, until));
	return most;
}

bool cbmm_benefit_populates(struct mm_estimator *est)
{
	guard(rcu)();
	for (int i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->populates && sources[i]->populates(est))
			return true;
	return false;
}

bool cbmm_benefit_of_populating(struct mm_estimator *est, unsigned long address,
				unsigned long *until, struct cbmm_benefit *benefit)
{
	guard(rcu)();
	for (int i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->populating && sources[i]->populating(est, address, until, benefit))
			return true;
	return false;
}

void cbmm_benefit_revise(struct cbmm_decision *d)
{
	guard(rcu)();
	for (int i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->revise)
			sources[i]->revise(d);
}
