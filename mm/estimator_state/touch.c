// SPDX-License-Identifier: GPL-2.0
/*
 * What the pages around a fault say of how its memory fills. All of it is evidence,
 * and may be stale at once. The caller holds the VMA's lock, or mmap_lock.
 */
#include <linux/hash.h>

#include "../estimator_models/density.h"
#include "../internal.h"
#include "touch.h"
#include "zeroes.h"

#define BLOCK_SAMPLES	3

struct sighting {
	unsigned int folio_pages;	/* 0 if the process has no page there */
	bool data;
};

static struct sighting sight(struct page *page, bool read)
{
	if (!page)
		return (struct sighting) {};
	return (struct sighting) {
		.folio_pages = folio_nr_pages(page_folio(page)),
		.data = read && !cbmm_page_is_zero(page),
	};
}

/* folio_walk_start() would need mmap_lock. */
static struct sighting look_at(struct vm_area_struct *vma, unsigned long address, bool read)
{
	struct sighting seen = {};
	struct page *page = NULL;
	spinlock_t *ptl;
	pmd_t *pmd;
	pte_t *pte;

	pmd = range_in_vma(vma, address, address + PAGE_SIZE) ? mm_find_pmd(vma->vm_mm, address) :
								 NULL;
	if (!pmd)
		return seen;
	pte = pte_offset_map_lock(vma->vm_mm, pmd, address, &ptl);
	if (pte) {
		pte_t entry = ptep_get(pte);

		seen = sight(pte_present(entry) ? vm_normal_page(vma, address, entry) : NULL, read);
		pte_unmap_unlock(pte, ptl);
		return seen;
	}
	ptl = pmd_trans_huge_lock(pmd, vma);
	if (!ptl)
		return seen;
	if (pmd_present(*pmd))
		page = vm_normal_page_pmd(vma, address & PMD_MASK, *pmd);
	seen = sight(page ? page + pte_index(address) : NULL, read);
	spin_unlock(ptl);
	return seen;
}

bool cbmm_holds_data(struct vm_area_struct *vma, unsigned long address)
{
	return look_at(vma, address, true).data;
}

/* Is a page of the process's own there, all zero? */
bool cbmm_holds_zeroes(struct vm_area_struct *vma, unsigned long address)
{
	struct sighting seen = look_at(vma, address, true);

	return seen.folio_pages && !seen.data;
}

static __always_inline bool written(pte_t *pte)
{
	pte_t entry = ptep_get_lockless(pte);

	return !pte_none(entry) && !(pte_present(entry) && pte_special(entry));
}

/* How far the nearest written page is in one direction, or 0 if none is near. */
static __always_inline int distance(struct vm_fault *vmf, pte_t *pte, int direction)
{
	unsigned long address = vmf->address, index = pte_index(address);
	int most = min_t(int, direction < 0 ? index : PTRS_PER_PTE - 1 - index, CBMM_NEARBY);

	if (!most)
		return !!look_at(vmf->vma, address + direction * PAGE_SIZE, false).folio_pages;
	for (int i = 1; i <= most; i++)
		if (written(pte + direction * i))
			return range_in_vma(vmf->vma, address + direction * i * PAGE_SIZE,
					    address + (direction * i + 1) * PAGE_SIZE) ? i : 0;
	return 0;
}

struct cbmm_touch cbmm_locate_touch(struct vm_fault *vmf)
{
	pte_t *pte = pte_offset_map(vmf->pmd, vmf->address);
	int below, above;

	if (!pte)
		return (struct cbmm_touch) {};
	below = distance(vmf, pte, -1);
	above = distance(vmf, pte, 1);
	pte_unmap(pte);
	return (struct cbmm_touch) {
		.direction = below == 1 ? 1 : -(above == 1),
		.among = below && above,
	};
}

static bool is_small_folio(struct sighting seen)
{
	return seen.folio_pages > 1 && seen.folio_pages < HPAGE_PMD_NR;
}

/*
 * The size of the folio that the fault follows on from; or 0 if that proves nothing.
 * A stride may well end where a small folio does, so one of its pages must hold
 * data; or else it counts one fault later, if the run goes on page by page. And a read
 * continues only what was written, or reading would allocate.
 */
unsigned int cbmm_run_behind(struct vm_fault *vmf, int direction)
{
	unsigned long behind = vmf->address - direction * PAGE_SIZE;
	bool write = vmf->flags & FAULT_FLAG_WRITE;
	struct sighting seen = look_at(vmf->vma, behind, !write);

	if (!write && !seen.data)
		return 0;
	if (seen.folio_pages == 1) {
		seen = look_at(vmf->vma, behind - direction * PAGE_SIZE, false);
		return 1 + (is_small_folio(seen) ? seen.folio_pages : 0);
	}
	if (is_small_folio(seen)) {
		long sample = hash_long(behind, ilog2(seen.folio_pages));

		if (!cbmm_holds_data(vmf->vma, behind - direction * sample * PAGE_SIZE))
			return 0;
	}
	return seen.folio_pages;
}

/* The empty places from the fault on, within its block and its VMA. */
unsigned int cbmm_room_ahead(struct vm_fault *vmf, int direction, unsigned int most)
{
	unsigned long address = vmf->address, block = address & PMD_MASK, span;
	pte_t *pte = pte_offset_map(vmf->pmd, address);
	int room = 0;

	if (!pte)
		return 0;
	if (direction > 0)
		span = min(block + PMD_SIZE, vmf->vma->vm_end) - address;
	else
		span = address + PAGE_SIZE - max(block, vmf->vma->vm_start);
	most = min_t(unsigned long, most, span >> PAGE_SHIFT);
	while (room < most && pte_none(ptep_get_lockless(pte + direction * room)))
		room++;
	pte_unmap(pte);
	return room;
}

/* Each block has its own samples, so that asking again gives luck no second chance. */
static bool block_behind_holds_data(const struct vm_fault *vmf, int direction, int samples,
				    int blanks)
{
	unsigned long block = (vmf->address & PMD_MASK) - direction * PMD_SIZE;

	while (samples-- && blanks >= 0) {
		unsigned long sample = hash_long(block + samples, PMD_ORDER);

		blanks -= !cbmm_holds_data(vmf->vma, block + sample * PAGE_SIZE);
	}
	return blanks >= 0;
}

/* A whole huge page takes no more faults, so the block before it must show data. */
bool cbmm_follows_full_block(const struct vm_fault *vmf)
{
	unsigned long index = pte_index(vmf->address);

	return (!index || index == PTRS_PER_PTE - 1) &&
	       block_behind_holds_data(vmf, index ? -1 : 1, BLOCK_SAMPLES, 0);
}

/* On either side, since a heap of mappings grows downwards while each of them fills upwards. */
bool cbmm_has_dense_neighbour(const struct vm_fault *vmf)
{
	return block_behind_holds_data(vmf, 1, CBMM_NEIGHBOUR_SAMPLES, CBMM_NEIGHBOUR_BLANKS) ||
	       block_behind_holds_data(vmf, -1, CBMM_NEIGHBOUR_SAMPLES, CBMM_NEIGHBOUR_BLANKS);
}

/* In the block of @address, whichever VMAs they are in. */
unsigned int cbmm_pages_written(struct mm_struct *mm, unsigned long address)
{
	pmd_t *pmd = mm_find_pmd(mm, address);
	pte_t *table = pmd ? pte_offset_map(pmd, address & PMD_MASK) : NULL;
	unsigned int i, count = 0;

	if (!table)
		return pmd && pmd_trans_huge(pmdp_get_lockless(pmd)) ? PTRS_PER_PTE : 0;
	for (i = 0; i < PTRS_PER_PTE; i++)
		count += written(table + i);
	pte_unmap(table);
	return count;
}
