// SPDX-License-Identifier: GPL-2.0
/* Pool pages cannot migrate, so they get out of the way of whoever needs them gone. */
#include <linux/suspend.h>

#include "../estimator_actions/compact.h"
#include "../estimator_actions/pool.h"
#include "../estimator_actions/prezero.h"

bool mm_estimator_pool_pause(unsigned long start_pfn, unsigned long end_pfn)
{
	cbmm_pool_pause(true);
	cbmm_compact_pause(start_pfn, end_pfn);
	if (mm_estimator_used() && cbmm_pool_evict(start_pfn, end_pfn))
		cbmm_prezero_wake_all();
	return true;
}

void mm_estimator_pool_resume(void)
{
	cbmm_compact_resume();
	cbmm_pool_pause(false);
}

/* Zeroes are not worth a place in the hibernation image. */
static int pool_pm_notify(struct notifier_block *nb, unsigned long event, void *unused)
{
	if (event == PM_HIBERNATION_PREPARE)
		mm_estimator_pool_pause(0, ULONG_MAX);
	else if (event == PM_POST_HIBERNATION)
		mm_estimator_pool_resume();
	return NOTIFY_DONE;
}

static int __init pool_hooks_init(void)
{
	pm_notifier(pool_pm_notify, 0);
	return 0;
}
late_initcall(pool_hooks_init);
