// SPDX-License-Identifier: GPL-2.0
/* The blocks that khugepaged comes to. */
#include <linux/sched/mm.h>

#include "../estimator.h"
#include "../estimator_actions/charge.h"
#include "../estimator_actions/collapse.h"
#include "../estimator_actions/promote_queue.h"
#include "../estimator_actions/small_collapse.h"
#include "../estimator_core.h"
#include "../estimator_state/census.h"
#include "../estimator_state/log.h"
#include "../estimator_state/vma.h"

bool mm_estimator_collapse(struct vm_area_struct *vma, unsigned long address, bool *mmap_locked)
{
	struct mm_struct *mm = vma->vm_mm;
	struct mm_estimator *est = cbmm_of(mm);
	struct cbmm_census census;
	struct cbmm_decision d;

	/* Promotion has a way that does not hold the process up. */
	if (cbmm_grows(est) && cbmm_governs(est) && cbmm_setting(promote))
		return true;
	if (cbmm_collapse_small(est, vma, address, mmap_locked))
		return true;
	/* khugepaged holds only mmap_lock against exit, and a collapse drops it. */
	if (cbmm_decides(est) && cbmm_promotable(vma) && cbmm_take_census(vma, address, &census) &&
	    mmget_not_zero(mm)) {
		cbmm_decide_collapse(&d, est, vma, address, &census, CBMM_POINT_KHUGEPAGED);
		if (cbmm_acts(&d)) {
			mmap_read_unlock(mm);
			*mmap_locked = false;
			cbmm_collapse(est, &d);
			cbmm_charge(mm, d.took);
		}
		if (d.reason == CBMM_REASON_NO_FREE_PAGE)
			cbmm_promote_kick(est, address, PMD_SIZE);
		cbmm_record(est, &d);
		mmput_async(mm);
		if (!d.shadow)
			return true;
	}
	/* Leave khugepaged only the blocks that it would have come to without our flags. */
	return cbmm_governs(est) || !cbmm_khugepaged_wants(vma);
}
