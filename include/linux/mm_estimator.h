/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The places where core mm informs or asks the cost-benefit estimator. Until
 * the first profile is loaded, and in mode "off", each is a static branch.
 * Otherwise, for a process without a profile, it is a test of one pointer. See
 * mm/estimator.c.
 */
#ifndef _LINUX_MM_ESTIMATOR_H
#define _LINUX_MM_ESTIMATOR_H

#include <linux/cleanup.h>
#include <linux/jump_label.h>
#include <linux/mm.h>
#include <linux/range.h>
#include <linux/sched.h>

struct linux_binprm;
struct mm_estimator;

#ifdef CONFIG_CBMM

DECLARE_STATIC_KEY_FALSE(mm_estimator_in_use);
DECLARE_STATIC_KEY_FALSE(mm_estimator_adopting);
DECLARE_STATIC_KEY_FALSE(mm_estimator_placing);

extern const struct file_operations proc_mm_profile_operations;
extern const struct file_operations proc_mm_regions_operations;
extern const struct file_operations proc_mm_decisions_operations;

static inline bool mm_estimator_used(void)
{
	return static_branch_unlikely(&mm_estimator_in_use);
}

static inline bool mm_estimator_may_adopt(void)
{
	return IS_ENABLED(CONFIG_CBMM_BPF) && static_branch_unlikely(&mm_estimator_adopting);
}

/* Has any profile had a node row? */
static inline bool mm_estimator_may_place(void)
{
	return static_branch_unlikely(&mm_estimator_placing);
}

/* In any mode: a profile is kept, passed on and freed even while all else is off. */
static inline struct mm_estimator *mm_estimator_kept(struct mm_struct *mm)
{
	return mm ? READ_ONCE(mm->estimator) : NULL;
}

static inline struct mm_estimator *mm_estimator_of(struct mm_struct *mm)
{
	return mm_estimator_used() ? mm_estimator_kept(mm) : NULL;
}

/*
 * For the fault path, where a VMA always has an mm and each instruction counts.
 * In line, the test costs a machine without profiles one jump, and others none.
 */
static inline struct mm_estimator *mm_estimator_of_vma(struct vm_area_struct *vma)
{
	return static_branch_likely(&mm_estimator_in_use) ? READ_ONCE(vma->vm_mm->estimator) : NULL;
}

static inline void mm_estimator_init(struct mm_struct *mm)
{
	mm->estimator = NULL;
}

static inline void mm_estimator_pin_end(void)
{
	current->eager_range = NULL;
}

void mm_estimator_pool_pause(void);
void mm_estimator_pool_resume(void);
void mm_estimator_pool_evict(unsigned long start_pfn, unsigned long end_pfn);

#else /* !CONFIG_CBMM: the compiler drops every call below */

static inline bool mm_estimator_used(void) { return false; }
static inline bool mm_estimator_may_adopt(void) { return false; }
static inline bool mm_estimator_may_place(void) { return false; }
static inline struct mm_estimator *mm_estimator_kept(struct mm_struct *mm) { return NULL; }
static inline struct mm_estimator *mm_estimator_of(struct mm_struct *mm) { return NULL; }
static inline struct mm_estimator *mm_estimator_of_vma(struct vm_area_struct *vma) { return NULL; }
static inline void mm_estimator_init(struct mm_struct *mm) { }
static inline void mm_estimator_pin_end(void) { }
static inline void mm_estimator_pool_pause(void) { }
static inline void mm_estimator_pool_resume(void) { }
static inline void mm_estimator_pool_evict(unsigned long start_pfn, unsigned long end_pfn) { }

#endif /* CONFIG_CBMM */

/* Pool pages cannot migrate: none may be taken from a range that is being isolated. */
DEFINE_LOCK_GUARD_0(mm_estimator_pool_paused, mm_estimator_pool_pause(),
		    mm_estimator_pool_resume())

/* The life of an address space */

int __mm_estimator_fork(struct mm_struct *mm, struct mm_estimator *parent);
void __mm_estimator_exec_begin(struct mm_estimator *old, struct linux_binprm *bprm);
void __mm_estimator_exec_done(struct mm_estimator *est);
void __mm_estimator_exit(struct mm_estimator *est);

/* Both address spaces are write-locked. */
static inline int mm_estimator_fork(struct mm_struct *mm, struct mm_struct *oldmm)
{
	struct mm_estimator *parent = mm_estimator_kept(oldmm);

	return parent ? __mm_estimator_fork(mm, parent) : 0;
}

/* The new credentials are known, and the old address space is still current. */
static inline void mm_estimator_exec_begin(struct linux_binprm *bprm)
{
	struct mm_estimator *old = mm_estimator_kept(current->mm);

	if (old)
		__mm_estimator_exec_begin(old, bprm);
}

/* The new image is mapped, and no locks are held. */
static inline void mm_estimator_exec_done(void)
{
	struct mm_estimator *est = mm_estimator_kept(current->mm);

	if (est)
		__mm_estimator_exec_done(est);
}

/* After exit_mmap(), when rmap walks can no longer reach @mm. */
static inline void mm_estimator_exit(struct mm_struct *mm)
{
	struct mm_estimator *est = mm_estimator_kept(mm);

	if (est)
		__mm_estimator_exit(est);
}

/* The names of mappings. All but the last are called with mmap_lock held for writing. */

void __mm_estimator_mmap(struct mm_estimator *est, struct file *file, unsigned long start,
			 unsigned long len, unsigned long flags, vm_flags_t vm_flags, bool failed);
void __mm_estimator_munmap(struct mm_estimator *est, unsigned long start, unsigned long end);
void __mm_estimator_mremap(struct mm_estimator *est, unsigned long from, unsigned long old_len,
			   unsigned long to, unsigned long new_len);
void __mm_estimator_shrunk(struct mm_estimator *est, unsigned long end);

/* One that @failed may have removed what was there. */
static inline void mm_estimator_mmap(struct mm_struct *mm, struct file *file,
				     unsigned long start, unsigned long len, unsigned long flags,
				     vm_flags_t vm_flags, bool failed)
{
	struct mm_estimator *est = mm_estimator_of(mm);

	if (est)
		__mm_estimator_mmap(est, file, start, len, flags, vm_flags, failed);
}

static inline void mm_estimator_munmap(struct mm_struct *mm, unsigned long start,
				       unsigned long end)
{
	struct mm_estimator *est = mm_estimator_of(mm);

	if (est)
		__mm_estimator_munmap(est, start, end);
}

/* Before whatever is left at @from is unmapped. */
static inline void mm_estimator_mremap(struct mm_struct *mm, unsigned long from,
				       unsigned long old_len, unsigned long to,
				       unsigned long new_len)
{
	struct mm_estimator *est = mm_estimator_of(mm);

	if (est)
		__mm_estimator_mremap(est, from, old_len, to, new_len);
}

/* mremap() has cut a mapping short at @end. */
static inline void mm_estimator_shrunk(struct mm_struct *mm, unsigned long end)
{
	struct mm_estimator *est = mm_estimator_of(mm);

	if (est)
		__mm_estimator_shrunk(est, end);
}

/* Decisions */

bool __mm_estimator_decides(struct mm_estimator *est);
bool __mm_estimator_governs(struct mm_estimator *est);
void __mm_estimator_adopt(struct mm_struct *mm);
void __mm_estimator_pages_changed(struct mm_estimator *est);
struct folio *__mm_estimator_fault(struct mm_estimator *est, struct vm_fault *vmf,
				   unsigned long *orders);
unsigned long __mm_estimator_small_orders(struct mm_estimator *est, struct vm_area_struct *vma);
bool __mm_estimator_read_allocates(struct mm_estimator *est, struct vm_fault *vmf);
bool __mm_estimator_collapse(struct mm_estimator *est, struct vm_area_struct *vma,
			     unsigned long address, bool *mmap_locked);
void __mm_estimator_writable(struct mm_estimator *est, unsigned long start, unsigned long end);
int __mm_estimator_node(struct mm_estimator *est, struct vm_area_struct *vma,
			unsigned long address, int order);
void __mm_estimator_placed(struct mm_estimator *est, struct vm_area_struct *vma,
			   unsigned long address, int order);
void __mm_estimator_disturb(struct mm_estimator *est, unsigned long start, unsigned long end,
			    bool lazy_free);
void __mm_estimator_pin_fast(struct mm_estimator *est, unsigned long start, unsigned long end,
			     bool write);
void __mm_estimator_pin_begin(struct mm_estimator *est, struct range *range, unsigned long start,
			      unsigned long end, bool write);
void __mm_estimator_partly_unmapped(struct mm_estimator *est, struct folio *folio);
bool __mm_estimator_bloated(struct folio *folio);
unsigned long __mm_estimator_reclaim(int nid, struct mem_cgroup *memcg, int priority,
				     unsigned long nr_to_reclaim, bool may_unmap);
bool __mm_estimator_last_resort(struct mem_cgroup *memcg, const nodemask_t *nodes);

/* Does the estimator, and nothing else, hand out the large pages of @vma? */
static inline bool mm_estimator_governs(struct vm_area_struct *vma)
{
	struct mm_estimator *est = mm_estimator_of(vma->vm_mm);

	return est && vma_is_anonymous(vma) && __mm_estimator_governs(est);
}

/*
 * A profile stands in for MADV_HUGEPAGE when sysfs is consulted. The flag is
 * never set in the VMA, where it would prevent merging and turn on reclaim.
 */
static inline unsigned long mm_estimator_thp_flags(struct vm_area_struct *vma)
{
	return mm_estimator_governs(vma) ? VM_HUGEPAGE : 0;
}

/* The same in shadow mode too, for paths that go on to mm_estimator_fault(). */
static inline unsigned long mm_estimator_fault_flags(struct vm_area_struct *vma)
{
	struct mm_estimator *est = mm_estimator_of_vma(vma);

	return est && vma_is_anonymous(vma) && __mm_estimator_decides(est) ? VM_HUGEPAGE : 0;
}

#ifdef CONFIG_TRANSPARENT_HUGEPAGE
/* The orders below PMD_ORDER that a fault in the anonymous @vma should consider. */
static inline unsigned long mm_estimator_small_orders(struct vm_area_struct *vma)
{
	struct mm_estimator *est = mm_estimator_of_vma(vma);

	if (unlikely(est))
		return __mm_estimator_small_orders(est, vma);
	return thp_vma_allowable_orders(vma, vma->vm_flags, TVA_IN_PF | TVA_ENFORCE_SYSFS,
					BIT(PMD_ORDER) - 1);
}
#endif

/* A block of @vma may have become worth collapsing. Does not sleep. */
static inline void mm_estimator_pages_changed(struct vm_area_struct *vma)
{
	struct mm_estimator *est = mm_estimator_of_vma(vma);

	if (unlikely(est) && vma_is_anonymous(vma))
		__mm_estimator_pages_changed(est);
}

static inline void mm_estimator_enter_fault(struct vm_area_struct *vma)
{
	if (mm_estimator_may_adopt() && mm_estimator_used())
		__mm_estimator_adopt(vma->vm_mm);
	mm_estimator_pages_changed(vma);
}

/**
 * mm_estimator_fault - decide which large page, if any, serves an anonymous fault
 * @vmf: the fault, which may hold only the VMA lock
 * @orders: on entry, the orders that fit and that mm_estimator_fault_flags() or
 *	mm_estimator_small_orders() allows; on a return of NULL, those that the
 *	caller may try by itself, in a governed VMA with the zero page alone
 *
 * Return: a charged and zeroed folio to map, or NULL.
 */
static inline struct folio *mm_estimator_fault(struct vm_fault *vmf, unsigned long *orders)
{
	struct mm_estimator *est = mm_estimator_of_vma(vmf->vma);

	return est ? __mm_estimator_fault(est, vmf, orders) : NULL;
}

/* Would the zero page, once written to, cost this read fault a small large page? */
static inline bool mm_estimator_read_allocates(struct vm_fault *vmf)
{
	struct mm_estimator *est = mm_estimator_of_vma(vmf->vma);

	return est && __mm_estimator_read_allocates(est, vmf);
}

/**
 * mm_estimator_collapse - decide on a block that khugepaged has come to
 * @vma: the anonymous VMA that holds it
 * @address: the start of the block
 * @mmap_locked: cleared if mmap_lock, held for reading, had to be dropped
 *
 * Return: true if the estimator has dealt with the block, one way or the other.
 */
static inline bool mm_estimator_collapse(struct vm_area_struct *vma, unsigned long address,
					 bool *mmap_locked)
{
	struct mm_estimator *est = mm_estimator_of(vma->vm_mm);

	return est && __mm_estimator_collapse(est, vma, address, mmap_locked);
}

/* The current task has gained memory in the range, and holds no locks. */
static inline void mm_estimator_writable(unsigned long start, unsigned long end)
{
	struct mm_estimator *est = mm_estimator_of(current->mm);

	if (est && start < end)
		__mm_estimator_writable(est, start, end);
}

/* The node that the profile prefers for this page, or NUMA_NO_NODE. Does not sleep. */
static inline int mm_estimator_node(struct vm_area_struct *vma, unsigned long address, int order)
{
	struct mm_estimator *est = mm_estimator_may_place() ? mm_estimator_of(vma->vm_mm) : NULL;

	return est ? __mm_estimator_node(est, vma, address, order) : NUMA_NO_NODE;
}

/* A page is being allocated where mm_estimator_node() said. Does not sleep. */
static inline void mm_estimator_placed(struct vm_area_struct *vma, unsigned long address, int order)
{
	struct mm_estimator *est = mm_estimator_may_place() ? mm_estimator_of(vma->vm_mm) : NULL;

	if (IS_ENABLED(CONFIG_NUMA) && est)
		__mm_estimator_placed(est, vma, address, order);
}

/*
 * The range is about to be treated in a way that would break a huge page up. Sleeps
 * only for @lazy_free, which is MADV_FREE.
 */
static inline void mm_estimator_disturb(struct vm_area_struct *vma, unsigned long start,
					unsigned long end, bool lazy_free)
{
	struct mm_estimator *est = mm_estimator_of(vma->vm_mm);

	if (est && vma_is_anonymous(vma))
		__mm_estimator_disturb(est, start, end, lazy_free);
}

/* The current task, which does not hold mmap_lock, is about to pin the range for long. */
static inline void mm_estimator_pin_fast(unsigned long start, unsigned long end, bool write)
{
	struct mm_estimator *est = mm_estimator_of(current->mm);

	if (est)
		__mm_estimator_pin_fast(est, start, end, write);
}

/* Until mm_estimator_pin_end(), which @range must outlast, faults are for such a pin. */
static inline void mm_estimator_pin_begin(struct mm_struct *mm, struct range *range,
					  unsigned long start, unsigned long nr_pages, bool write)
{
	struct mm_estimator *est = mm_estimator_of(mm);

	start = untagged_addr(start) & PAGE_MASK;
	if (est)
		__mm_estimator_pin_begin(est, range, start, start + nr_pages * PAGE_SIZE, write);
}

/* @vma has dropped part of a large anonymous folio. Does not sleep. */
static inline void mm_estimator_partly_unmapped(struct vm_area_struct *vma, struct folio *folio)
{
	struct mm_estimator *est = mm_estimator_of(vma->vm_mm);

	if (est && folio_test_anon(folio))
		__mm_estimator_partly_unmapped(est, folio);
}

/* Is this anonymous folio, which is locked, large with pages that only a profile added? */
static inline bool mm_estimator_bloated(struct folio *folio)
{
	return mm_estimator_used() && folio_test_large(folio) && __mm_estimator_bloated(folio);
}

/*
 * An OOM kill is next, in @memcg or else on @nodes, which may be NULL for any.
 * Returns true if memory was given back instead.
 */
static inline bool mm_estimator_last_resort(struct mem_cgroup *memcg, const nodemask_t *nodes)
{
	return mm_estimator_used() && __mm_estimator_last_resort(memcg, nodes);
}

/* Give back the pool and unused pages to reclaim. Returns the base pages freed. */
static inline unsigned long mm_estimator_reclaim(int nid, struct mem_cgroup *memcg, int priority,
						 unsigned long nr_to_reclaim, bool may_unmap)
{
	if (!mm_estimator_used())
		return 0;
	return __mm_estimator_reclaim(nid, memcg, priority, nr_to_reclaim, may_unmap);
}

#endif /* _LINUX_MM_ESTIMATOR_H */
