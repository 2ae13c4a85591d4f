// SPDX-License-Identifier: GPL-2.0
/*
 * Promoting a block of shared memory. The object's pages are copied all at once, since a
 * huge page cannot stand in the page cache in part. It is then mapped wherever they were.
 */
#include <linux/file.h>
#include <linux/khugepaged.h>
#include <linux/memcontrol.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>
#include <linux/swap.h>
#include <linux/userfaultfd_k.h>

#include "../estimator_core.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/history.h"
#include "../estimator_state/shared.h"
#include "collapse.h"
#include "shared_collapse.h"
#include "shared_unused.h"

/* Any others map the huge page by their next fault. */
#define MAX_MAPPERS	240

struct shared_collapse {
	struct file *file;
	pgoff_t first;
	u32 max_holes;
	u32 bloat;
	unsigned int nr_mappers;
	struct mapper {
		struct mm_struct *mm;		/* with a user */
		unsigned long address;
	} mappers[MAX_MAPPERS];
};

static bool maps_block(const struct shared_collapse *c, struct vm_area_struct *vma,
		       unsigned long address)
{
	return vma && cbmm_is_shared(vma) && vma->vm_file->f_mapping == c->file->f_mapping &&
	       linear_page_index(vma, address) == c->first && !userfaultfd_armed(vma) &&
	       thp_vma_suitable_order(vma, address, PMD_ORDER);
}

/* The process may have mapped something else there since the decision. */
static bool find_file(struct shared_collapse *c, struct mm_estimator *est,
		      const struct cbmm_inputs *in)
{
	struct vm_area_struct *vma;

	if (!mmap_read_trylock(est->mm))
		return false;
	vma = vma_lookup(est->mm, in->address);
	if (vma && cbmm_shared_promotable(vma) && cbmm_object_has_block(vma, in->address)) {
		c->file = get_file(vma->vm_file);
		c->first = linear_page_index(vma, in->address);
		c->max_holes = in->untouched && cbmm_may_fill_holes(vma) ? in->max_untouched : 0;
		c->bloat = cbmm_shared_terms(est, vma, in->address, in->address + PMD_SIZE).bloat;
	}
	mmap_read_unlock(est->mm);
	return c->file;
}

/* A copy unmaps the pages, and so unlocks them. And a userfaultfd must be told of each hole. */
static bool mappers_allow(const struct shared_collapse *c)
{
	return !(cbmm_mappers_flags(file_inode(c->file), c->first >> PMD_ORDER) &
		 (VM_LOCKED | (c->max_holes ? VM_UFFD_MISSING : 0)));
}

/* Those that have a page table for the block. */
static void find_mappers(struct shared_collapse *c)
{
	struct address_space *mapping = c->file->f_mapping;
	struct vm_area_struct *vma;

	i_mmap_lock_read(mapping);
	vma_interval_tree_foreach(vma, &mapping->i_mmap, c->first, c->first + HPAGE_PMD_NR - 1) {
		unsigned long address = vma->vm_start + ((c->first - vma->vm_pgoff) << PAGE_SHIFT);

		if (c->nr_mappers < MAX_MAPPERS && maps_block(c, vma, address) &&
		    cbmm_has_page_table(vma->vm_mm, address) && mmget_not_zero(vma->vm_mm))
			c->mappers[c->nr_mappers++] = (struct mapper) { vma->vm_mm, address };
	}
	i_mmap_unlock_read(mapping);
}

static bool map_by_pmd(const struct shared_collapse *c, struct mm_struct *mm, unsigned long address)
{
	bool mapped = false;

	if (!mmap_read_trylock(mm))
		return false;
	if (maps_block(c, vma_lookup(mm, address), address)) {
		collapse_pte_mapped_thp(mm, address, true);
		mapped = !cbmm_has_page_table(mm, address);
	}
	mmap_read_unlock(mm);
	return mapped;
}

/*
 * To the cgroup that pays for the block now. Only the process's own is forced, and
 * only that may be given holes to pay for: the headroom was judged for no other.
 */
static bool charge(struct shared_collapse *c, struct folio *huge, struct mm_struct *mm)
{
	struct folio *page = cbmm_first_cached(file_inode(c->file), c->first >> PMD_ORDER);
	struct mem_cgroup *owner, *own, *old;
	int err;

	if (!page)
		return false;
	owner = get_mem_cgroup_from_folio(page);
	folio_put(page);
	own = get_mem_cgroup_from_mm(mm);
	if (owner != own)
		c->max_holes = 0;
	old = set_active_memcg(owner);
	err = mem_cgroup_charge(huge, NULL, GFP_TRANSHUGE_LIGHT | (owner == own ? __GFP_HIGH : 0));
	set_active_memcg(old);
	mem_cgroup_put(own);
	mem_cgroup_put(owner);
	return !err;
}

static bool copy_block(struct shared_collapse *c, struct mm_struct *mm, struct cbmm_decision *d)
{
	struct folio *huge = cbmm_collapse_target(mm, d, __GFP_SKIP_ZERO);
	u64 began;

	if (!huge)
		return false;
	if (!charge(c, huge, mm)) {
		folio_put(huge);
		return false;
	}
	count_memcg_folio_events(huge, THP_COLLAPSE_ALLOC, 1);
	/* A page that still waits in this CPU's batch could not be isolated. */
	lru_add_drain();
	/* By the range, and not page by page in every mapper while all of them are locked. */
	unmap_mapping_pages(c->file->f_mapping, c->first, HPAGE_PMD_NR, false);
	began = task_sched_runtime(current);
	if (!khugepaged_collapse_shmem(mm, d->estimate.in.address, c->file, c->first, huge,
				       c->max_holes))
		return false;
	cbmm_learn_copying(d, task_sched_runtime(current) - began);
	return true;
}

/* Filled holes make the block a guess, and then all its zeroes could lose their room in a mount. */
static bool endangers_zeroes(struct inode *inode, unsigned long block)
{
	return cbmm_mount_room(inode) != CBMM_NO_LIMIT && !cbmm_block_is_guess(inode, block) &&
	       cbmm_shared_zeroes(inode, block, 1);
}

/* The inode's lock keeps out write(), the punching of holes, and truncation. */
static bool copy_and_fill(struct shared_collapse *c, struct mm_struct *mm, struct cbmm_decision *d)
{
	struct inode *inode = file_inode(c->file);
	bool copied;

	if (!inode_trylock_shared(inode))
		return false;
	copied = !cbmm_was_punched(inode) && c->first + HPAGE_PMD_NR <= PFN_UP(i_size_read(inode)) &&
		 !endangers_zeroes(inode, c->first >> PMD_ORDER) && copy_block(c, mm, d);
	inode_unlock_shared(inode);
	return copied;
}

static void note_in_object(const struct shared_collapse *c, struct mm_estimator_object *object,
			   struct mm_struct *mm)
{
	struct cbmm_region region = {
		.density.belief = data_race(object->belief),	/* a race loses one block */
		.kept = &object->belief,
	};

	cbmm_history_collapsed(&object->history, c->first << PAGE_SHIFT, mm);
	if (c->max_holes)
		cbmm_object_guessed(object, c->first >> PMD_ORDER, c->bloat, mm);
	cbmm_guess_ended(&region.density, CBMM_BY_COPY, true);
	cbmm_region_learned(&region);
}

static bool promote_for_all(struct shared_collapse *c, struct mm_struct *mm, struct cbmm_decision *d)
{
	struct mm_estimator_object *object = cbmm_object_attach(file_inode(c->file), mm);
	bool copied;

	if (!object || !mappers_allow(c))
		return false;
	find_mappers(c);
	copied = c->max_holes ? copy_and_fill(c, mm, d) : copy_block(c, mm, d);
	if (copied)
		note_in_object(c, object, mm);
	for (struct mapper *mapper = c->mappers; mapper < c->mappers + c->nr_mappers; mapper++) {
		if (copied)
			map_by_pmd(c, mapper->mm, mapper->address);
		mmput_async(mapper->mm);
		cond_resched();
	}
	cbmm_repay_overdraft(mm);
	return copied;
}

/* Carry out a grant. The caller holds a user of the mm, and no lock. */
void cbmm_collapse_shared(struct mm_estimator *est, struct cbmm_decision *d)
{
	struct shared_collapse *c __free(kfree) = kzalloc(sizeof(*c), GFP_KERNEL | __GFP_NOWARN);
	const struct cbmm_inputs *in = &d->estimate.in;
	u64 began = task_sched_runtime(current);
	bool huge = false;

	if (c && find_file(c, est, in)) {
		huge = in->in_place ? map_by_pmd(c, est->mm, in->address) :
				      promote_for_all(c, est->mm, d);
		fput(c->file);
	}
	if (!huge) {
		d->verdict = CBMM_GRANT_FAILED;
		return;
	}
	d->took = task_sched_runtime(current) - began;
	cbmm_count_promotion(est, in);
}
