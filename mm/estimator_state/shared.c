// SPDX-License-Identifier: GPL-2.0
/* A process's mapping of shared memory: what the settings allow there, and its rows say. */
#include <linux/quotaops.h>

#include "../internal.h"
#include "binding.h"
#include "machine.h"
#include "shared.h"
#include "vma.h"

static unsigned long object_pages(struct vm_area_struct *vma)
{
	return PFN_UP(i_size_read(file_inode(vma->vm_file)));
}

/* The range of addresses is within one block. */
struct cbmm_terms cbmm_shared_terms(struct mm_estimator *est, struct vm_area_struct *vma,
				    unsigned long start, unsigned long end)
{
	unsigned long first = cbmm_object_offset(vma, start), after = first + (end - start);
	struct cbmm_terms terms = { .stall_ns = CBMM_NO_LIMIT, .bloat = CBMM_CERTAIN };
	unsigned long length = object_pages(vma), at, until = after;
	const struct cbmm_row *huge, *stall, *bloat, *density;
	const struct cbmm_binding *binding;
	const struct cbmm_table *tables;
	u64 sum = 0, most = 0, part;

	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	if (!binding)
		return terms;
	tables = binding->profile->tables;
	terms.binding_id = binding->id;
	density = cbmm_search_shared(&tables[CBMM_TABLE_SHARED_DENSITY], length, first, &until);
	terms.grows = density;
	terms.stated = density ? density->share : 0;

	for (at = first; at < after; at = until) {
		until = after;
		huge = cbmm_search_shared(&tables[CBMM_TABLE_SHARED_HUGE], length, at, &until);
		stall = cbmm_search_shared(&tables[CBMM_TABLE_SHARED_STALL], length, at, &until);
		bloat = cbmm_search_shared(&tables[CBMM_TABLE_SHARED_BLOAT], length, at, &until);
		terms.stall_ns = min(terms.stall_ns, stall ? stall->ns : CBMM_NO_LIMIT);
		terms.bloat = min_t(u32, terms.bloat, bloat ? bloat->share : CBMM_DEFAULT_BLOAT);
		if (!huge)
			continue;
		part = min_t(u64, huge->ns, CBMM_MAX_NS) * PFN_DOWN(until - at);
		sum += part;
		if (!terms.row || part > most) {
			terms.row = cbmm_row_number(binding, huge);
			terms.learned = huge->learned;
			most = part;
		}
	}
	terms.worth_ns = sum / PFN_DOWN(end - start);
	return terms;
}

/* A driver may keep an object's pages in a lower zone than ours come from. */
bool cbmm_shared_promotable(struct vm_area_struct *vma)
{
	return cbmm_has_shared_rows(vma) && (shmem_advisable_huge_orders(vma) & BIT(PMD_ORDER)) &&
	       gfp_zone(mapping_gfp_mask(vma->vm_file->f_mapping)) == gfp_zone(CBMM_GFP);
}

/* Could a PMD map the block at @address, with no part of it beyond the object's end? */
bool cbmm_object_has_block(struct vm_area_struct *vma, unsigned long address)
{
	return thp_vma_suitable_order(vma, address, PMD_ORDER) &&
	       linear_page_index(vma, address) + HPAGE_PMD_NR <= object_pages(vma);
}

/* Under mmap_lock, or the i_mmap lock of a mapping that is there. */
bool cbmm_has_page_table(struct mm_struct *mm, unsigned long address)
{
	pmd_t *pmd = mm_find_pmd(mm, address);
	pte_t *table = pmd ? pte_offset_map(pmd, address) : NULL;

	if (table)
		pte_unmap(table);
	return table;
}

/* By promotion, whose thread no user's quota would stop. */
bool cbmm_may_fill_holes(struct vm_area_struct *vma)
{
	return cbmm_may_speculate(vma) && !sb_any_quota_loaded(file_inode(vma->vm_file)->i_sb);
}

/* The bytes left under the size of the object's mount. */
u64 cbmm_mount_room(struct inode *inode)
{
	struct shmem_sb_info *mount = inode->i_sb->s_fs_info;
	s64 most = READ_ONCE(mount->max_blocks);

	if (!most)
		return CBMM_NO_LIMIT;
	return max(most - percpu_counter_read_positive(&mount->used_blocks), 0LL) << PAGE_SHIFT;
}
