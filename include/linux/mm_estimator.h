/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The places where core mm informs or asks the cost-benefit estimator: see
 * mm/estimator.c. A hook is called only behind one of the tests below, unless it is
 * in line. Until the first profile is loaded, and in mode "off", such a test is a
 * static branch; otherwise it looks at one pointer.
 */
#ifndef _LINUX_MM_ESTIMATOR_H
#define _LINUX_MM_ESTIMATOR_H

#include <linux/cleanup.h>
#include <linux/jump_label.h>
#include <linux/mm.h>
#include <linux/range.h>

struct cgroup_taskset;
struct linux_binprm;

DECLARE_STATIC_KEY_FALSE(mm_estimator_in_use);
DECLARE_STATIC_KEY_FALSE(mm_estimator_placing);
DECLARE_STATIC_KEY_FALSE(mm_estimator_adopting);
DECLARE_STATIC_KEY_FALSE(mm_estimator_cgroups);

#ifdef CONFIG_CBMM
static inline void mm_estimator_init(struct mm_struct *mm)
{
	mm->estimator = NULL;
}

/* In any mode: a profile is passed on and freed even while all else is off. */
static inline bool mm_estimator_knows(struct mm_struct *mm)
{
	return READ_ONCE(mm->estimator);
}
#else
static inline void mm_estimator_init(struct mm_struct *mm) { }
static inline bool mm_estimator_knows(struct mm_struct *mm) { return false; }
#endif

static inline bool mm_estimator_used(void)
{
	return IS_ENABLED(CONFIG_CBMM) && static_branch_unlikely(&mm_estimator_in_use);
}

static inline bool mm_estimator_watches(struct mm_struct *mm)
{
	return mm_estimator_used() && mm && mm_estimator_knows(mm);
}

/* For faults. In line, this costs a machine without profiles one jump, and others none. */
static inline bool mm_estimator_watches_anon(struct vm_area_struct *vma)
{
	return IS_ENABLED(CONFIG_CBMM) && static_branch_likely(&mm_estimator_in_use) &&
	       unlikely(mm_estimator_knows(vma->vm_mm)) && vma_is_anonymous(vma);
}

/* Has any profile had a node row? */
static inline bool mm_estimator_may_place(struct vm_area_struct *vma)
{
	return IS_ENABLED(CONFIG_CBMM) && IS_ENABLED(CONFIG_NUMA) &&
	       static_branch_unlikely(&mm_estimator_placing) && mm_estimator_watches(vma->vm_mm) &&
	       vma_is_anonymous(vma);
}

/* Is a BPF model loaded that may govern processes without a profile? */
static inline bool mm_estimator_may_adopt(void)
{
	return IS_ENABLED(CONFIG_CBMM_BPF) && static_branch_unlikely(&mm_estimator_adopting);
}

/* Has any cgroup had a profile? Like a process's, it is passed on in any mode. */
static inline bool mm_estimator_cgroups_used(void)
{
	return IS_ENABLED(CONFIG_CBMM) && static_branch_unlikely(&mm_estimator_cgroups);
}

extern const struct file_operations proc_mm_profile_operations;
extern const struct file_operations proc_mm_regions_operations;
extern const struct file_operations proc_mm_decisions_operations;
extern const struct file_operations proc_mm_blocks_operations;
extern const struct file_operations proc_mm_gain_operations;
struct mm_struct *proc_mm_estimator_open(struct inode *inode);

/* Both address spaces are write-locked. */
int mm_estimator_fork(struct mm_struct *mm, struct mm_struct *oldmm);
/* The new credentials are known, and the old address space is still current. */
void mm_estimator_exec_begin(struct linux_binprm *bprm);
/* The new image is mapped, and no locks are held. */
void mm_estimator_exec_done(struct mm_struct *mm);
/* After exit_mmap(), when rmap walks can no longer reach @mm. */
void mm_estimator_exit(struct mm_struct *mm);

/* A new task has joined its cgroup. This may sleep, as may the next three. */
void mm_estimator_task_placed(struct task_struct *task);
void mm_estimator_tasks_moved(struct cgroup_taskset *tasks);
void mm_estimator_cgroup_offline(struct mem_cgroup *memcg);
void mm_estimator_cgroup_reset(struct mem_cgroup *memcg);

/* Under the mmap write lock. One that @failed may have removed what was there. */
void mm_estimator_mmap(struct mm_struct *mm, struct file *file, unsigned long start,
		       unsigned long len, unsigned long flags, vm_flags_t vm_flags, bool failed);
/* Likewise. */
void mm_estimator_munmap(struct mm_struct *mm, unsigned long start, unsigned long end);
/* Likewise, before whatever is left at @from is unmapped. */
void mm_estimator_mremap(struct mm_struct *mm, unsigned long from, unsigned long old_len,
			 unsigned long to, unsigned long new_len);
/* With no lock: mremap() has cut a mapping short at @end. */
void mm_estimator_shrunk(struct mm_struct *mm, unsigned long end);
/* With no lock: the current task has gained writable memory in the range. */
void mm_estimator_writable(struct mm_struct *mm, unsigned long start, unsigned long end);
/* The process is asking for all pages of the range, as by MADV_COLLAPSE. */
void mm_estimator_asked_for(struct mm_struct *mm, unsigned long start, unsigned long end);
/* Likewise, by faults until mm_estimator_prefault_end(), which @range must outlast. */
void mm_estimator_prefault_begin(struct mm_struct *mm, struct range *range, unsigned long start,
				 unsigned long end);
void mm_estimator_prefault_end(void);
/* What comes next would break a huge page up. Sleeps only for @lazy_free: MADV_FREE. */
void mm_estimator_disturb(struct vm_area_struct *vma, unsigned long start, unsigned long end,
			  bool lazy_free);

unsigned long __mm_estimator_thp_flags(struct mm_struct *mm);
unsigned long __mm_estimator_fault_flags(struct mm_struct *mm);
bool __mm_estimator_read_allocates(struct vm_fault *vmf);
struct folio *__mm_estimator_fault(struct vm_fault *vmf, unsigned long *orders);

/*
 * A profile stands in for MADV_HUGEPAGE when sysfs is consulted. The flag is
 * never set in the VMA, where it would prevent merging and turn on reclaim.
 */
static inline unsigned long mm_estimator_thp_flags(struct vm_area_struct *vma)
{
	return mm_estimator_watches(vma->vm_mm) && vma_is_anonymous(vma) ?
	       __mm_estimator_thp_flags(vma->vm_mm) : 0;
}

/* The same in shadow mode too, for paths that go on to mm_estimator_fault(). */
static inline unsigned long mm_estimator_fault_flags(struct vm_area_struct *vma)
{
	return mm_estimator_watches_anon(vma) ? __mm_estimator_fault_flags(vma->vm_mm) : 0;
}

/* Would the zero page, once written to, cost this read fault a small large page? */
static inline bool mm_estimator_read_allocates(struct vm_fault *vmf)
{
	return mm_estimator_watches_anon(vmf->vma) && __mm_estimator_read_allocates(vmf);
}

/*
 * A charged and zeroed large page for this fault, which may hold only the VMA lock, of
 * one of @orders. Or NULL, with @orders cut to what the caller may try by itself:
 * there, order 0 stands for the huge zero page.
 */
static inline struct folio *mm_estimator_fault(struct vm_fault *vmf, unsigned long *orders)
{
	return mm_estimator_watches_anon(vmf->vma) ? __mm_estimator_fault(vmf, orders) : NULL;
}

/* True if the fault, on an empty PTE, has been served with some pages beyond it. */
bool mm_estimator_step(struct vm_fault *vmf);
/* Under the PTE lock, before a copy-on-write of @folio: may mark the page exclusive. */
void mm_estimator_reuse(struct vm_fault *vmf, struct folio *folio);
/* The orders below PMD_ORDER that a fault should consider. */
unsigned long mm_estimator_small_orders(struct vm_area_struct *vma);
/* Those of @orders that a swap-in may use. */
unsigned long mm_estimator_swap_in(struct vm_area_struct *vma, unsigned long orders);
/* The blocks of a range may have become worth collapsing. Does not sleep. */
void mm_estimator_pages_changed(struct mm_struct *mm, unsigned long start, unsigned long len);
void mm_estimator_adopt(struct mm_struct *mm);
/* True if the block has been dealt with. Clears @mmap_locked if it drops the read lock. */
bool mm_estimator_collapse(struct vm_area_struct *vma, unsigned long address, bool *mmap_locked);

/* The current task, which does not hold mmap_lock, is about to pin the range for long. */
void mm_estimator_pin_fast(struct mm_struct *mm, unsigned long start, unsigned long end);
/* Until mm_estimator_pin_end(), which @range must outlast, faults are for such a pin. */
void mm_estimator_pin_begin(struct mm_struct *mm, struct range *range, unsigned long start,
			    unsigned long nr_pages);
void mm_estimator_pin_end(void);

/* The node that the profile prefers for this page, or NUMA_NO_NODE. Does not sleep. */
int mm_estimator_node(struct vm_area_struct *vma, unsigned long address, int order);
/* A page is being allocated there. Does not sleep. */
void mm_estimator_placed(struct vm_area_struct *vma, unsigned long address, int order);

/* Gives back the pool and unused pages, and returns the base pages freed. */
unsigned long mm_estimator_reclaim(int nid, struct mem_cgroup *memcg, int priority,
				   unsigned long nr_to_reclaim, bool may_unmap);
/* An OOM kill is next, in @memcg or on @nodes (NULL: any). True if memory was freed instead. */
bool mm_estimator_last_resort(struct mem_cgroup *memcg, const nodemask_t *nodes);
/* May unmap what is unused of a locked and isolated folio, splitting it onto @list. */
void mm_estimator_before_swap(struct folio *folio, struct list_head *list);
/* @vma has dropped part of a large folio. Does not sleep. */
void mm_estimator_partly_unmapped(struct vm_area_struct *vma, struct folio *folio);

bool __mm_estimator_decides_shmem(struct vm_area_struct *vma);
unsigned long __mm_estimator_shmem_flags(struct vm_area_struct *vma);
struct folio *__mm_estimator_shmem_fault(struct vm_fault *vmf, unsigned long *orders);

/* As mm_estimator_watches_anon(), and for shared memory that a profile has rows for. */
static inline bool mm_estimator_watches_anon_or_shmem(struct vm_area_struct *vma)
{
	return IS_ENABLED(CONFIG_CBMM) && static_branch_likely(&mm_estimator_in_use) &&
	       unlikely(mm_estimator_knows(vma->vm_mm)) &&
	       (vma_is_anonymous(vma) || __mm_estimator_decides_shmem(vma));
}

/* As mm_estimator_thp_flags(). */
static inline unsigned long mm_estimator_shmem_flags(struct vm_area_struct *vma)
{
	return mm_estimator_watches(vma->vm_mm) ? __mm_estimator_shmem_flags(vma) : 0;
}

/*
 * For a fault in a hole: a zeroed huge page that is in the file now, locked and with a
 * reference. Or NULL, with @orders cut to what the caller may try by itself.
 */
static inline struct folio *mm_estimator_shmem_fault(struct vm_fault *vmf, unsigned long *orders)
{
	return mm_estimator_watches(vmf->vma->vm_mm) ? __mm_estimator_shmem_fault(vmf, orders) :
						       NULL;
}

/* A mount has no room for a page. Gives back what profiles added to its files. */
void mm_estimator_shmem_full(struct super_block *sb);
/* Does this locked and unmapped folio hold pages that a profile added, and nobody used? */
bool mm_estimator_shmem_unused(struct folio *folio);

/* In any mode, under the inode's lock or with its last reference. */
#ifdef CONFIG_CBMM
void mm_estimator_shmem_punch(struct inode *inode, loff_t offset, loff_t len);
void mm_estimator_shmem_evict(struct inode *inode);
#else
static inline void mm_estimator_shmem_punch(struct inode *inode, loff_t offset, loff_t len) { }
static inline void mm_estimator_shmem_evict(struct inode *inode) { }
#endif

bool mm_estimator_pool_pause(unsigned long start_pfn, unsigned long end_pfn);
void mm_estimator_pool_resume(void);

/* Pool pages cannot migrate: for the length of a scope, there are none in the range. */
DEFINE_CLASS(mm_estimator_pool_paused, bool,
	     IS_ENABLED(CONFIG_CBMM) && _T ? mm_estimator_pool_resume() : (void)0,
	     IS_ENABLED(CONFIG_CBMM) && mm_estimator_pool_pause(start_pfn, end_pfn),
	     unsigned long start_pfn, unsigned long end_pfn)

#endif /* _LINUX_MM_ESTIMATOR_H */
