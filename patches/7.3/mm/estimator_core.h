/* SPDX-License-Identifier: GPL-2.0 */
/* Small things that the estimator asks of core mm, and whose form is core mm's to change. */
#ifndef _MM_ESTIMATOR_CORE_H
#define _MM_ESTIMATOR_CORE_H

#include <linux/hrtimer.h>
#include <linux/leafops.h>
#include <linux/memcontrol.h>
#include <linux/mm_inline.h>
#include <linux/mmu_notifier.h>
#include <linux/page-isolation.h>
#include <linux/pagemap.h>
#include <linux/sched/exec_state.h>
#include <linux/sched/isolation.h>

#include "internal.h"
#include "page_alloc.h"

static inline unsigned long cbmm_fault_orders(struct vm_area_struct *vma, vm_flags_t flags,
					      unsigned long orders)
{
	return thp_vma_allowable_orders(vma, flags, TVA_PAGEFAULT, orders);
}

/* Would khugepaged come to @vma without a profile? */
static inline bool cbmm_khugepaged_wants(struct vm_area_struct *vma)
{
	return thp_vma_allowable_orders(vma, vma->vm_flags, TVA_KHUGEPAGED, THP_ORDERS_ALL_ANON);
}

/* Charge a new large folio. On an error the caller frees it. May sleep. */
static inline int cbmm_charge_folio(struct folio *folio, struct mm_struct *mm, gfp_t gfp)
{
	return mem_cgroup_charge(folio, mm, gfp) ?: folio_memcg_alloc_deferred(folio);
}

/* Neither architecture has high memory, or caches that alias. */
static inline void cbmm_zero_run(struct page *page, unsigned int nr)
{
	clear_pages(page_address(page), nr);
}

/* Can a read be given the huge zero page without allocating it? */
static inline bool cbmm_holds_huge_zero(struct mm_struct *mm)
{
	return get_persistent_huge_zero_folio() || mm_flags_test(MMF_HUGE_ZERO_FOLIO, mm);
}

/* The index that anonymous rmap has for @address */
static inline pgoff_t cbmm_anon_index(struct vm_area_struct *vma, unsigned long address)
{
	return linear_anon_page_index(vma, address);
}

/* And for the start of a VMA that may be changing */
static inline pgoff_t cbmm_racy_anon_pgoff(struct vm_area_struct *vma)
{
	return data_race(vma_start_anon_pgoff(vma));	/* the caller checks it */
}

/* How many of @most entries map consecutive pages of a large folio, dirty or not */
static inline unsigned int cbmm_pte_batch(struct folio *folio, unsigned long address, pte_t *ptep,
					  pte_t pte, unsigned int most)
{
	return folio_pte_batch(folio, ptep, pte, most);
}

/* Is an entry that is neither empty nor present a page in swap? */
static inline bool cbmm_pte_in_swap(pte_t pte)
{
	return softleaf_is_swap(softleaf_from_pte(pte));
}

static inline bool cbmm_clear_young(struct vm_area_struct *vma, unsigned long address, pte_t *pte)
{
	return test_and_clear_young_ptes_notify(vma, address, pte, 1);
}

static inline void cbmm_zap(struct vm_area_struct *vma, unsigned long start, unsigned long end)
{
	zap_vma_range(vma, start, end - start);
}

/* The other half of isolate_movable_pageblock() */
static inline void cbmm_end_isolation(struct page *first, int migratetype)
{
	undo_isolate_page_range(page_to_pfn(first), page_to_pfn(first) + pageblock_nr_pages);
}

/* Under RCU. Where a tracer of @task needs a capability, because it is not dumpable; or NULL. */
static inline struct user_namespace *cbmm_undumpable_in(struct task_struct *task,
							struct mm_struct *mm)
{
	const struct task_exec_state *state = task_exec_state_rcu(task);

	return READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER ? NULL : state->user_ns;
}

static inline void cbmm_timer_init(struct hrtimer *timer,
				   enum hrtimer_restart (*due)(struct hrtimer *timer))
{
	hrtimer_setup(timer, due, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

/* By isolcpus=, nohz_full= or a cpuset partition */
static inline bool cbmm_cpu_isolated(int cpu)
{
	guard(rcu)();
	return cpu_is_isolated(cpu) || !housekeeping_test_cpu(cpu, HK_TYPE_KERNEL_NOISE);
}

/* Under MGLRU: has the folio been read more than once? */
static inline bool cbmm_read_again(struct folio *folio)
{
	return folio_test_workingset(folio) || folio_lru_refs(folio) > 1;
}

/* Does the allocator refuse movable memory the free pages in blocks of other types? */
static inline bool cbmm_refuses_fallbacks(void)
{
	return READ_ONCE(defrag_mode);
}

#endif /* _MM_ESTIMATOR_CORE_H */
