// SPDX-License-Identifier: GPL-2.0
/*
 * The accessed bits of a few pages of a block. One that is cleared is kept in the
 * folio's flags, as idle page tracking does, so that reclaim and it lose nothing.
 */
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/page_idle.h>
#include <asm/tlbflush.h>

#include "../estimator_core.h"
#include "../estimator_state/owner.h"
#include "accessed.h"

static bool keep(struct folio *folio, bool accessed)
{
	if (accessed) {
		folio_clear_idle(folio);
		folio_set_young(folio);
	}
	return accessed;
}

static struct cbmm_bits look_at_pmd(const struct cbmm_probe *probe, bool clear)
{
	struct vm_area_struct *vma = probe->vma;
	pmd_t entry = pmdp_get(probe->pmd);
	struct folio *folio = pmd_present(entry) ? vm_normal_folio_pmd(vma, probe->block, entry) : NULL;
	struct cbmm_bits bits = { .present = !!folio, .huge = true };

	if (folio && clear)
		bits.accessed = keep(folio, pmdp_clear_young_notify(vma, probe->block, probe->pmd));
	else if (folio)
		bits.accessed = pmd_young(entry) || mmu_notifier_test_young(vma->vm_mm, probe->block);
	return bits;
}

static struct cbmm_bits look_at_ptes(const struct cbmm_probe *probe, pte_t *table, bool clear)
{
	struct vm_area_struct *vma = probe->vma;
	struct cbmm_bits bits = {};

	for (unsigned int sample = 0; sample < CBMM_SAMPLES; sample++) {
		unsigned int index = cbmm_sample_index(sample, probe->sweep, PTRS_PER_PTE);
		unsigned long address = probe->block + index * PAGE_SIZE;
		pte_t pte = ptep_get(table + index);
		struct folio *folio = pte_present(pte) ? vm_normal_folio(vma, address, pte) : NULL;

		if (!folio || folio_is_zone_device(folio))
			continue;
		bits.present |= BIT(sample);
		if (clear ? keep(folio, cbmm_clear_young(vma, address, table + index)) :
			    pte_young(pte) || mmu_notifier_test_young(vma->vm_mm, address))
			bits.accessed |= BIT(sample);
	}
	return bits;
}

static struct cbmm_bits look(const struct cbmm_probe *probe, bool clear)
{
	spinlock_t *ptl = pmd_trans_huge_lock(probe->pmd, probe->vma);
	struct cbmm_bits bits = {};
	pte_t *table;

	if (ptl) {
		bits = look_at_pmd(probe, clear);
		spin_unlock(ptl);
		return bits;
	}
	table = pte_offset_map_lock(probe->vma->vm_mm, probe->pmd, probe->block, &ptl);
	if (table) {
		bits = look_at_ptes(probe, table, clear);
		pte_unmap_unlock(table, ptl);
	}
	return bits;
}

struct cbmm_bits cbmm_clear_accessed(const struct cbmm_probe *probe)
{
	return look(probe, true);
}

struct cbmm_bits cbmm_read_accessed(const struct cbmm_probe *probe)
{
	return look(probe, false);
}

/*
 * A huge page can stay in a TLB for ever, and so never be marked again. False if some
 * TLB may still hold one: an isolated CPU's, which is left alone, or a secondary MMU's.
 */
bool cbmm_flush_accessed(struct mm_struct *mm)
{
	if (cbmm_runs_isolated(mm))
		return false;
	flush_tlb_mm(mm);
	return !mm_has_notifiers(mm);
}
