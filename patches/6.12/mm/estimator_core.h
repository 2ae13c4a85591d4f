/* SPDX-License-Identifier: GPL-2.0 */
/* Small things that the estimator asks of core mm, and whose form is core mm's to change. */
#ifndef _MM_ESTIMATOR_CORE_H
#define _MM_ESTIMATOR_CORE_H

#include <linux/hrtimer.h>
#include <linux/memcontrol.h>
#include <linux/mm_inline.h>
#include <linux/mmu_notifier.h>
#include <linux/page-isolation.h>
#include <linux/pagemap.h>
#include <linux/sched/coredump.h>
#include <linux/sched/isolation.h>
#include <linux/swapops.h>

#include "internal.h"

static inline unsigned long cbmm_fault_orders(struct vm_area_struct *vma, vm_flags_t flags,
					      unsigned long orders)
{
	return thp_vma_allowable_orders(vma, flags, TVA_IN_PF | TVA_ENFORCE_SYSFS, orders);
}

/* Would khugepaged come to @vma without a profile? */
static inline bool cbmm_khugepaged_wants(struct vm_area_struct *vma)
{
	return thp_vma_allowable_order(vma, vma->vm_flags, TVA_ENFORCE_SYSFS, PMD_ORDER);
}

/* Charge a new large folio. On an error the caller frees it. May sleep. */
static inline int cbmm_charge_folio(struct folio *folio, struct mm_struct *mm, gfp_t gfp)
{
	return mem_cgroup_charge(folio, mm, gfp);
}

/* Neither architecture has high memory, or caches that alias. */
static inline void cbmm_zero_run(struct page *page, unsigned int nr)
{
	for (void *at = page_address(page); nr; nr--, at += PAGE_SIZE)
		clear_page(at);
}

/* Can a read be given the huge zero page without allocating it? */
static inline bool cbmm_holds_huge_zero(struct mm_struct *mm)
{
	return test_bit(MMF_HUGE_ZERO_PAGE, &mm->flags);
}

/* The index that anonymous rmap has for @address */
static inline pgoff_t cbmm_anon_index(struct vm_area_struct *vma, unsigned long address)
{
	return linear_page_index(vma, address);
}

/* And for the start of a VMA that may be changing */
static inline pgoff_t cbmm_racy_anon_pgoff(struct vm_area_struct *vma)
{
	return data_race(vma->vm_pgoff);	/* the caller checks it */
}

/* How many of @most entries map consecutive pages of a large folio, dirty or not */
static inline unsigned int cbmm_pte_batch(struct folio *folio, unsigned long address, pte_t *ptep,
					  pte_t pte, unsigned int most)
{
	return folio_pte_batch(folio, address, ptep, pte, most,
			       FPB_IGNORE_DIRTY | FPB_IGNORE_SOFT_DIRTY, NULL, NULL, NULL);
}

/* Is an entry that is neither empty nor present a page in swap? */
static inline bool cbmm_pte_in_swap(pte_t pte)
{
	return !non_swap_entry(pte_to_swp_entry(pte));
}

static inline bool cbmm_clear_young(struct vm_area_struct *vma, unsigned long address, pte_t *pte)
{
	return ptep_clear_young_notify(vma, address, pte);
}

static inline void cbmm_zap(struct vm_area_struct *vma, unsigned long start, unsigned long end)
{
	zap_page_range_single(vma, start, end - start, NULL);
}

/* The other half of isolate_movable_pageblock() */
static inline void cbmm_end_isolation(struct page *first, int migratetype)
{
	undo_isolate_page_range(page_to_pfn(first), page_to_pfn(first) + pageblock_nr_pages,
				migratetype);
}

/* Under RCU. Where a tracer of @task needs a capability, because it is not dumpable; or NULL. */
static inline struct user_namespace *cbmm_undumpable_in(struct task_struct *task,
							struct mm_struct *mm)
{
	return get_dumpable(mm) == SUID_DUMP_USER ? NULL : mm->user_ns;
}

static inline void cbmm_timer_init(struct hrtimer *timer,
				   enum hrtimer_restart (*due)(struct hrtimer *timer))
{
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	timer->function = due;
}

/* By isolcpus=, nohz_full= or a cpuset partition */
static inline bool cbmm_cpu_isolated(int cpu)
{
	return cpu_is_isolated(cpu);
}

/* Under MGLRU: has the folio been read more than once? */
static inline bool cbmm_read_again(struct folio *folio)
{
	return folio_test_workingset(folio);
}

/* Does the allocator refuse movable memory the free pages in blocks of other types? */
static inline bool cbmm_refuses_fallbacks(void)
{
	return false;
}

#endif /* _MM_ESTIMATOR_CORE_H */
