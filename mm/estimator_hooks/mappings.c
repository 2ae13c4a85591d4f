// SPDX-License-Identifier: GPL-2.0
/* The system calls that make, move, change and remove mappings. */
#include <linux/mman.h>

#include "../estimator_actions/eager.h"
#include "../estimator_actions/lazy_free.h"
#include "../estimator_actions/prezero.h"
#include "../estimator_actions/promote_queue.h"
#include "../estimator_actions/take_back.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/history.h"
#include "../estimator_state/process.h"
#include "../estimator_state/speculation.h"
#include "../estimator_state/usage.h"
#include "mappings.h"

void mm_estimator_mmap(struct mm_struct *mm, struct file *file, unsigned long start,
		       unsigned long len, unsigned long flags, vm_flags_t vm_flags, bool failed)
{
	/* The kernel's own shadow stacks must not shift the program's ordinals. */
	bool private_anon = !file && (flags & MAP_TYPE) == MAP_PRIVATE &&
			    !(vm_flags & VM_SHADOW_STACK);
	struct cbmm_regions *regions = &cbmm_of(mm)->regions;

	if (flags & MAP_FIXED)
		cbmm_history_disturbed(&cbmm_of(mm)->history, start, start + len);
	/* Naming begins with the first profile that is accepted. */
	if (cbmm_off() || !READ_ONCE(regions->anchored))
		return;
	if (failed) {
		cbmm_regions_prune(regions, start, start + len);
		return;
	}
	/* An overlay that commits or decommits part of a reservation */
	if (private_anon && (flags & MAP_FIXED) && cbmm_wholly_named(regions, start, start + len))
		return;

	if (private_anon)
		cbmm_regions_name(regions, start, len, flags & MAP_STACK);
	else
		cbmm_regions_unname(regions, start, start + len);
}

void mm_estimator_munmap(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct mm_estimator *est = cbmm_of(mm);

	if (cbmm_off())
		return;
	cbmm_regions_unname(&est->regions, start, end);
	cbmm_history_forget(est, start, end);
	cbmm_guesses_forget(est, start, end);
	cbmm_usage_forget(est, start, end);
}

void mm_estimator_mremap(struct mm_struct *mm, unsigned long from, unsigned long old_len,
			 unsigned long to, unsigned long new_len)
{
	if (to != from)
		cbmm_speculation_moved(cbmm_of(mm));
	if (to != from)
		cbmm_promote_kick(cbmm_of(mm), to, new_len);
	if (to != from && old_len)
		cbmm_review_copies(cbmm_of(mm), to, cbmm_of(mm), from, min(old_len, new_len));
	if (!cbmm_off())
		cbmm_regions_remap(&cbmm_of(mm)->regions, from, old_len, to, new_len);
}

void mm_estimator_shrunk(struct mm_struct *mm, unsigned long end)
{
	if (!cbmm_off())
		cbmm_regions_shrunk(&cbmm_of(mm)->regions, end);
}

static void drop_stale_names(struct mm_estimator *est, void *unused)
{
	if (mmap_write_lock_killable(est->mm))
		return;
	cbmm_regions_prune(&est->regions, 0, TASK_SIZE_MAX);
	mmap_write_unlock(est->mm);
}

/* After a spell of "off", in which the hooks above did nothing. */
void cbmm_drop_stale_names(void)
{
	struct mm_estimator *est;

	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link)
		cbmm_visit(est, drop_stale_names, NULL);
}

static void forecast_demand(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	start = ALIGN(start, PMD_SIZE);
	end = ALIGN_DOWN(end, PMD_SIZE);
	if (start >= end)
		return;
	/* The forecast would take the lock, and decide, only to find none. */
	if (cbmm_must_prove_dense(est, start, end))
		return;
	cbmm_prezero_mapped(est, start, end);
}

void mm_estimator_writable(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	struct mm_estimator *est = cbmm_of(mm);

	if (start >= end)
		return;
	WRITE_ONCE(est->growth.latest_start, start);
	WRITE_ONCE(est->growth.latest_end, end);
	if (cbmm_decides(est)) {
		forecast_demand(est, start, end);
		/* Growth may have completed a block whose first pages came too early. */
		cbmm_promote_kick(est, start, end - start);
	}
	cbmm_populate(est, start, end);
}

void mm_estimator_asked_for(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	cbmm_guesses_confirm(cbmm_of(mm), start, end);
}

/* Such faults are no evidence and need no guess: they get what fits within the range. */
void mm_estimator_prefault_begin(struct mm_struct *mm, struct range *range, unsigned long start,
				 unsigned long end)
{
	struct mm_estimator *est = cbmm_of(mm);

	if (!cbmm_grows(est) || !cbmm_governs(est))
		return;
	cbmm_guesses_confirm(est, start, end);
	*range = (struct range) { .start = start, .end = end - 1 };
	current->eager_range = range;
}

void mm_estimator_prefault_end(void)
{
	current->eager_range = NULL;
}

void mm_estimator_disturb(struct vm_area_struct *vma, unsigned long start, unsigned long end,
			  bool lazy_free)
{
	struct mm_estimator *est = cbmm_of(vma->vm_mm);

	if (!cbmm_decides(est))
		return;
	cbmm_history_disturbed(&est->history, start, end);
	cbmm_promote_kick(est, start, end - start);
	if (lazy_free && cbmm_governs(est))
		cbmm_prepare_lazy_free(vma, start, end);
}
