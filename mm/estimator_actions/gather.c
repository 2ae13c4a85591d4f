// SPDX-License-Identifier: GPL-2.0
/*
 * Promotion that holds nobody up for long. A block's pages are copied, a few at a
 * time, into a reservation, which may be the one that it has. That is then mapped by
 * a PMD, where it lies.
 *
 * Between pieces no lock is held and the process may do anything. So each piece claims
 * the reservation anew, and one that is abandoned is split by a review.
 */
#include <linux/highmem.h>
#include <linux/hugetlb.h>
#include <linux/khugepaged.h>
#include <linux/ksm.h>
#include <linux/memcontrol.h>
#include <linux/mmu_notifier.h>
#include <linux/pagemap.h>
#include <linux/rmap.h>
#include <linux/sched/cputime.h>
#include <linux/swap.h>
#include <asm/tlbflush.h>

#include "../estimator_core.h"
#include "../estimator_models/promotion.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/speculation.h"
#include "../estimator_state/vma.h"
#include "collapse.h"
#include "gather.h"
#include "reservation.h"
#include "take_back.h"

/* The pages from @first up to @end. Those that are mapped elsewhere are listed. */
struct piece {
	unsigned int first;
	unsigned int end;
	unsigned int untouched;
	unsigned int nr;
	struct move {
		pte_t pte;
		struct page *page;	/* NULL for the zero page */
		unsigned int index;
		bool locked;		/* its folio, by this move */
	} moves[CBMM_MAX_PIECE];
};

#define for_each_move(move, piece) \
	for (struct move *move = (piece)->moves; move < (piece)->moves + (piece)->nr; move++)

static bool in_place(const struct cbmm_gather *gather, pte_t pte, unsigned int index)
{
	return pte_present(pte) && pte_pfn(pte) == gather->pfn + index;
}

static unsigned long address_of(const struct cbmm_claim *claim, unsigned int index)
{
	return claim->block + index * PAGE_SIZE;
}

/* Without the lock, since secondary MMUs must be told the range before it is taken. */
static int choose_piece(const struct cbmm_gather *gather, pmd_t *pmd, struct piece *piece)
{
	const struct cbmm_inputs *in = &gather->decision.estimate.in;
	unsigned int left = cbmm_piece_pages(cbmm_cost(in->node, CBMM_COST_PIECE));
	pte_t *table = pte_offset_map(pmd, in->address);
	unsigned int i = gather->next;

	if (!table)
		return -ENOENT;
	while (i < PTRS_PER_PTE && in_place(gather, ptep_get_lockless(table + i), i))
		i++;
	for (piece->first = piece->end = i; i < PTRS_PER_PTE && left; i++) {
		if (!in_place(gather, ptep_get_lockless(table + i), i)) {
			piece->end = i + 1;
			left--;
		}
	}
	pte_unmap(table);
	return 0;
}

/* The lock keeps the folio from being split, migrated or swapped meanwhile. */
static bool lock_source(struct move *move, const struct cbmm_claim *claim, struct folio **latest)
{
	struct folio *folio;

	if (!pte_present(move->pte) || pte_uffd_wp(move->pte))
		return false;
	if (is_zero_pfn(pte_pfn(move->pte)))
		return true;
	move->page = vm_normal_page(claim->vma, address_of(claim, move->index), move->pte);
	folio = move->page ? page_folio(move->page) : NULL;
	if (!folio || !folio_test_anon(folio) || folio_is_zone_device(folio) ||
	    folio_likely_mapped_shared(folio))
		return false;
	if (folio == *latest)
		return true;
	*latest = folio;
	move->locked = folio_trylock(folio);
	return move->locked;
}

/* Cuts the piece short at a page that cannot be had now. */
static void unmap_sources(const struct cbmm_gather *gather, struct cbmm_claim *claim,
			  struct piece *piece)
{
	struct folio *latest = NULL;
	unsigned int i;

	for (i = piece->first; i < piece->end && piece->nr < ARRAY_SIZE(piece->moves); i++) {
		struct move move = { .pte = ptep_get(claim->table + i), .index = i };

		if (in_place(gather, move.pte, i))
			continue;
		if (!pte_none(move.pte)) {
			if (!lock_source(&move, claim, &latest))
				break;
			move.pte = ptep_get_and_clear(claim->vma->vm_mm, address_of(claim, i),
						      claim->table + i);
			piece->moves[piece->nr++] = move;
		}
		piece->untouched += !move.page;
	}
	piece->end = i;
	if (piece->nr)
		flush_tlb_range(claim->vma, address_of(claim, piece->first), address_of(claim, i));
	/* As in folio_try_share_anon_rmap_pte(): GUP-fast backs off, or its reference is seen. */
	smp_mb();
}

static bool copy_sources(struct cbmm_claim *claim, struct piece *piece)
{
	for_each_move(move, piece) {
		struct folio *folio = move->page ? page_folio(move->page) : NULL;
		struct page *copy = folio_page(claim->folio, move->index);
		unsigned long address = address_of(claim, move->index);

		if (folio && (folio_ref_count(folio) != folio_expected_ref_count(folio) ||
			      folio_lazily_freed(folio, move->pte) ||
			      copy_mc_user_highpage(copy, move->page, address, claim->vma)))
			return false;
	}
	return true;
}

static void map_copy(struct cbmm_claim *claim, const struct move *move)
{
	struct vm_area_struct *vma = claim->vma;
	pte_t entry = cbmm_written_pte(folio_page(claim->folio, move->index), vma);

	if (!pte_write(move->pte))
		entry = pte_wrprotect(entry);
	if (!pte_young(move->pte))
		entry = pte_mkold(entry);
	if (!pte_soft_dirty(move->pte))
		entry = pte_clear_soft_dirty(entry);
	cbmm_claim_map(claim, move->index, 1, entry);
	folio_remove_rmap_pte(page_folio(move->page), move->page, vma);
}

/* All of the piece or none. The old pages keep their references. */
static bool exchange_pages(struct cbmm_gather *gather, struct cbmm_claim *claim, struct piece *piece)
{
	struct mm_struct *mm = claim->vma->vm_mm;
	bool moved;

	unmap_sources(gather, claim, piece);
	/* The process may have freed more since the block was judged. */
	gather->zeroed += piece->untouched;
	moved = piece->first < piece->end &&
		gather->zeroed <= gather->decision.estimate.in.max_untouched &&
		copy_sources(claim, piece);

	for_each_move(move, piece) {
		if (!moved)
			set_pte_at(mm, address_of(claim, move->index), claim->table + move->index,
				   move->pte);
		else if (move->page)
			map_copy(claim, move);
		else
			ksm_might_unmap_zero_page(mm, move->pte);
	}
	for_each_move(move, piece)
		if (move->locked)
			folio_unlock(page_folio(move->page));
	if (moved && piece->untouched)
		cbmm_claim_fill(claim, piece->first, piece->end);
	return moved;
}

/* A CPU's list that overflowed would be emptied by the thousand, which takes many pieces' time. */
static void free_sources(struct piece *piece)
{
	struct encoded_page *pages[CBMM_MAX_PIECE];
	unsigned int nr = 0;

	for_each_move(move, piece)
		if (move->page)
			pages[nr++] = encode_page(move->page, 0);
	if (!nr)
		return;
	drain_some_local_pages(page_zone(encoded_page_ptr(pages[0])), 2 * nr);
	free_pages_and_swap_cache(pages, nr);
}

/* Consumes @fresh, if there is one. */
static int move_piece(struct cbmm_gather *gather, struct vm_area_struct *vma, pmd_t *pmd,
		      struct piece *piece, struct folio *fresh)
{
	unsigned long block = gather->decision.estimate.in.address;
	struct mmu_notifier_range range;
	struct cbmm_claim claim;
	int err;

	mmu_notifier_range_init(&range, MMU_NOTIFY_CLEAR, 0, vma->vm_mm,
				block + piece->first * PAGE_SIZE, block + piece->end * PAGE_SIZE);
	mmu_notifier_invalidate_range_start(&range);
	err = fresh ? cbmm_claim_fresh(&claim, vma, pmd, block, fresh) :
		      cbmm_claim(&claim, vma, pmd, block + gather->anchor * PAGE_SIZE);
	if (!err) {
		if (folio_pfn(claim.folio) != gather->pfn || !exchange_pages(gather, &claim, piece))
			err = -EBUSY;
		cbmm_claim_end(&claim);
	}
	mmu_notifier_invalidate_range_end(&range);
	if (err)
		return err;

	free_sources(piece);
	gather->anchor = piece->first;
	gather->next = piece->end;
	return 0;
}

static int find_reservation(struct cbmm_gather *gather, struct vm_area_struct *vma, pmd_t *pmd)
{
	unsigned long block = gather->decision.estimate.in.address;
	struct cbmm_claim claim;
	int err = -ENOENT;

	for (unsigned int i = 0; i < PTRS_PER_PTE && err == -ENOENT; i++) {
		gather->anchor = i;
		err = cbmm_claim(&claim, vma, pmd, block + i * PAGE_SIZE);
	}
	if (!err) {
		gather->pfn = folio_pfn(claim.folio);
		cbmm_claim_end(&claim);
	}
	return err;
}

/* Under mmap_lock. Consumes @fresh, if there is one. */
static int copy_next(struct mm_estimator *est, struct cbmm_gather *gather, struct folio *fresh)
{
	const struct cbmm_inputs *in = &gather->decision.estimate.in;
	struct vm_area_struct *vma = vma_lookup(est->mm, in->address);
	pmd_t *pmd = vma ? mm_find_pmd(est->mm, in->address) : NULL;
	struct piece piece __uninitialized;
	struct cbmm_stopwatch watch;
	struct cbmm_guess guess;
	int err = 0;

	piece.nr = 0;
	piece.untouched = 0;
	if (!pmd || !vma->anon_vma || !cbmm_promotable(vma) || !cbmm_may_grow(vma) ||
	    !thp_vma_suitable_order(vma, in->address, PMD_ORDER))
		err = -ENOENT;
	else if (!gather->pfn)
		err = find_reservation(gather, vma, pmd);
	err = err ?: choose_piece(gather, pmd, &piece);
	if (err || piece.first == piece.end) {
		if (fresh)
			folio_put(fresh);
		gather->next = PTRS_PER_PTE;
		return err;
	}

	cbmm_stopwatch_start(&watch);
	err = move_piece(gather, vma, pmd, &piece, fresh);
	if (err)
		return err;
	if (piece.nr >= CBMM_MIN_PIECE && !piece.untouched)
		cbmm_learn(in->node, CBMM_COST_PIECE, cbmm_stopwatch_read(&watch) / piece.nr);
	guess = cbmm_guess_at(est, in->address);
	if (!guess.open || guess.waits)
		guess.grounds = CBMM_BY_COPY;
	cbmm_review_later(est, in->address, guess);
	return 0;
}

/* The charge is forced, as a collapse's is. The old pages repay it as they go. */
static struct folio *new_reservation(struct mm_estimator *est, struct cbmm_gather *gather)
{
	struct folio *folio = cbmm_collapse_target(est->mm, &gather->decision, __GFP_SKIP_ZERO);

	if (!folio)
		return NULL;
	if (cbmm_charge_folio(folio, est->mm, GFP_TRANSHUGE_LIGHT | __GFP_HIGH)) {
		folio_put(folio);
		return NULL;
	}
	count_memcg_folio_events(folio, THP_COLLAPSE_ALLOC, 1);
	cbmm_speculate(est, false);
	gather->pfn = folio_pfn(folio);
	return folio;
}

/* 0 if the block is huge, -EINPROGRESS after a piece, or -EAGAIN if a lock was taken. */
static int advance(struct mm_estimator *est, struct cbmm_gather *gather)
{
	struct cbmm_inputs *in = &gather->decision.estimate.in;
	struct folio *fresh = NULL;
	int err;

	if (gather->next == PTRS_PER_PTE || in->in_place == in->pages)
		return khugepaged_remap_block(est->mm, in->address);

	if (!mmap_read_trylock(est->mm))
		return -EAGAIN;
	if (!gather->pfn && !in->in_place)
		fresh = new_reservation(est, gather);
	/* A page that still waits in this CPU's batch would look pinned. */
	lru_add_drain();
	err = gather->pfn || in->in_place ? copy_next(est, gather, fresh) : -ENOMEM;
	mmap_read_unlock(est->mm);
	return err ?: -EINPROGRESS;
}

/* The caller holds a user of the mm, and no lock. Returns true when the promotion has ended. */
bool cbmm_gather_piece(struct mm_estimator *est, struct cbmm_gather *gather)
{
	struct cbmm_decision *d = &gather->decision;
	u64 began = task_sched_runtime(current);
	int err = advance(est, gather);

	d->took += task_sched_runtime(current) - began;
	gather->tries = err == -EAGAIN ? gather->tries + 1 : 0;
	if (err == -EINPROGRESS || (err == -EAGAIN && gather->tries < CBMM_LOCK_TRIES))
		return false;
	if (err) {
		d->verdict = CBMM_GRANT_FAILED;
		cbmm_repay_overdraft(est->mm);
	} else {
		cbmm_promoted(est, d);
	}
	return true;
}
