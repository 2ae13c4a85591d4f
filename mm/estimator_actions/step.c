// SPDX-License-Identifier: GPL-2.0
/*
 * Growing by steps: a fault that maps the pages which are believed to be touched
 * next. They are a piece of the block's reservation, which is made if the memory is
 * believed dense; or else a small large page.
 */
#include <linux/hash.h>
#include <linux/memcontrol.h>
#include <linux/mm_fault_trace.h>
#include <linux/oom.h>
#include <linux/rmap.h>
#include <linux/swap.h>

#include "../estimator.h"
#include "../estimator_core.h"
#include "../estimator_models/step.h"
#include "../estimator_state/beliefs.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/log.h"
#include "../estimator_state/machine.h"
#include "../estimator_state/speculation.h"
#include "../estimator_state/touch.h"
#include "../estimator_state/vma.h"
#include "own_work.h"
#include "place.h"
#include "promote_queue.h"
#include "reservation.h"
#include "step.h"
#include "stock.h"
#include "supply.h"
#include "take_back.h"

/* In a shorter step, fixed costs would pass for zeroing. It counts if none can be longer. */
#define MIN_TIMED	8

struct step {
	struct mm_estimator *est;
	struct vm_fault *vmf;
	struct cbmm_region region;
	struct cbmm_guess guess;
	enum cbmm_grounds grounds;
	int direction;			/* of the run, if that is the grounds */
	int node;
	u64 stall_ns;
};

/* Is there a page in the stock that the process has asked for? */
static bool stock_awaits(const struct cbmm_growth *growth)
{
	return time_before(jiffies, READ_ONCE(growth->refill_until)) &&
	       cbmm_stock_count(READ_ONCE(growth->refill_node));
}

/* Such a page is best had as soon as the process enters another block. */
static bool resting(const struct cbmm_growth *growth, const unsigned long *until,
		    unsigned long block)
{
	return time_before(jiffies, READ_ONCE(*until)) &&
	       (!stock_awaits(growth) || READ_ONCE(growth->refused_block) == block);
}

static unsigned int pages_within(const struct step *step, u64 alloc_ns)
{
	return cbmm_step_within(step->stall_ns, alloc_ns, cbmm_cost(step->node, CBMM_COST_STEP),
				PAGE_SIZE);
}

static void learn(const struct step *step, unsigned int pages, const struct cbmm_stopwatch *watch)
{
	if (pages >= MIN_TIMED || (pages && pages >= pages_within(step, 0)))
		cbmm_learn(step->node, CBMM_COST_STEP, cbmm_stopwatch_read(watch) / pages);
}

/* @anchors: the page that was touched now shows where the block's reservation is, if any. */
static void taken(struct step *step, unsigned int pages, bool anchors)
{
	if (anchors) {
		step->guess.touched = pte_index(step->vmf->address);
		step->guess.written = !!(step->vmf->flags & FAULT_FLAG_WRITE);
	}
	if (!cbmm_guess_in_doubt(step->guess))
		step->guess.grounds = step->grounds;
	cbmm_review_later(step->est, step->vmf->address, step->guess);
	cbmm_speculate(step->est, false);
	cbmm_promote_kick(step->est, step->vmf->address & PMD_MASK, pages * PAGE_SIZE);
	count_vm_events(CBMM_STEP_PAGES, pages);
	cbmm_count(step->est, CBMM_GAIN_PAGES_AHEAD, pages - 1);
}

/* Ends the claim. False if nothing was mapped. */
static bool take_piece(struct step *step, struct cbmm_claim *claim, u64 alloc_ns)
{
	unsigned int index = pte_index(step->vmf->address), first, nr;
	struct cbmm_stopwatch watch;

	nr = max(pages_within(step, alloc_ns), 1U);
	if (step->grounds == CBMM_BY_RUN) {
		nr = cbmm_piece_length(cbmm_step_earned(&step->region.density), nr,
				       cbmm_room_ahead(step->vmf, step->direction, nr + 1),
				       hash_long(step->vmf->address, 8));
		first = step->direction > 0 ? index : index + 1 - nr;
	} else {
		first = rounddown(index, nr);
	}

	cbmm_stopwatch_start(&watch);
	if (pte_none(ptep_get(claim->table + index)))
		nr = cbmm_claim_fill(claim, first, min_t(unsigned int, first + nr, PTRS_PER_PTE));
	else
		nr = 0;
	learn(step, nr, &watch);
	cbmm_claim_end(claim);

	if (nr) {
		step->guess.reserved = true;
		taken(step, nr, true);
		cbmm_refill_credit(step->est, nr);
	}
	return nr;
}

static struct folio *get_folio(struct step *step, int order, enum cbmm_supply supply)
{
	struct cbmm_stopwatch watch;
	struct folio *folio;

	if (supply == CBMM_SUPPLY_STOCK)
		return cbmm_stock_buy(step->node, step->est->mm);
	cbmm_stopwatch_start(&watch);
	folio = __folio_alloc_node(CBMM_GFP | __GFP_SKIP_ZERO, order, step->node);
	if (folio)
		cbmm_learn(step->node, CBMM_COST_ALLOC + order, cbmm_stopwatch_read(&watch));
	return folio;
}

/* A charged folio that is not zeroed, even under init_on_alloc. */
static struct folio *allocate(struct step *step, struct cbmm_decision *d)
{
	int order = ilog2(d->estimate.in.pages);
	struct folio *folio;

	guard(fault_trace_alloc)();
	folio = get_folio(step, order, d->estimate.in.supply);
	/* A blocking mask would reclaim from the cgroup. */
	if (folio && cbmm_charge_folio(folio, step->est->mm, GFP_TRANSHUGE_LIGHT)) {
		folio_put(folio);
		folio = NULL;
	}
	if (!folio) {
		d->verdict = CBMM_GRANT_FAILED;
		return NULL;
	}
	cbmm_speculate(step->est, false);
	folio_throttle_swaprate(folio, GFP_TRANSHUGE_LIGHT);
	cbmm_placed(step->est, step->vmf->vma, step->vmf->address, order);
	return folio;
}

static void record(struct step *step, struct cbmm_decision *d, const struct cbmm_stopwatch *watch,
		   unsigned long *rest_until)
{
	if (cbmm_acts(d)) {
		d->took = cbmm_stopwatch_read(watch);
	} else {
		WRITE_ONCE(*rest_until, jiffies + msecs_to_jiffies(CBMM_STEP_REST_MS));
		WRITE_ONCE(step->est->growth.refused_block, step->vmf->address & PMD_MASK);
	}
	cbmm_record(step->est, d);
}

/* Is all of the block in the VMA, or about to be? */
static bool spans_block(const struct step *step)
{
	const struct cbmm_growth *growth = &step->est->growth;
	unsigned long start = READ_ONCE(growth->latest_start), end = READ_ONCE(growth->latest_end);
	unsigned long address = step->vmf->address, block = address & PMD_MASK;
	struct vm_area_struct *vma = step->vmf->vma;

	return range_in_vma(vma, block, block + PMD_SIZE) ||
	       (address >= start && address < end &&
		cbmm_will_fill_block(vma->vm_end - vma->vm_start, end - start, PMD_SIZE));
}

/* One VMA may hold several regions, and a step must not spill into one that takes none. */
static bool grows_too(const struct step *step, unsigned long address)
{
	struct vm_area_struct *vma = step->vmf->vma;
	struct cbmm_region region;

	address = clamp(address, vma->vm_start, vma->vm_end - PAGE_SIZE);
	return cbmm_region_at(step->est, address, &region) && region.density.bloat;
}

static bool reserve(struct step *step)
{
	struct cbmm_growth *growth = &step->est->growth;
	struct cbmm_decision d __uninitialized;
	struct vm_fault *vmf = step->vmf;
	unsigned long block = vmf->address & PMD_MASK;
	struct cbmm_stopwatch watch;
	struct cbmm_claim claim;
	unsigned int written;
	struct folio *folio;
	bool mapped;

	if (resting(growth, &growth->no_reservation_until, block) || !spans_block(step))
		return false;
	cbmm_stopwatch_start(&watch);
	written = cbmm_pages_written(step->est->mm, vmf->address);
	if (!cbmm_worth_reserving(&step->region.density, step->grounds, written,
				  atomic_read(&growth->nr_guesses)) ||
	    (cbmm_stock_count(step->node) && !cbmm_node_has_free(step->node, PMD_ORDER, WMARK_LOW) &&
	     !cbmm_worth_the_stock(&step->region.density, step->grounds, written)) ||
	    !grows_too(step, block) || !grows_too(step, block + PMD_SIZE - PAGE_SIZE))
		return false;

	cbmm_decide_reservation(&d, step->est, &step->region, vmf->address, written, step->node,
				step->stall_ns);
	folio = cbmm_acts(&d) ? allocate(step, &d) : NULL;
	/* The decision for a whole page, and the page table, have taken about as long again. */
	mapped = folio && !cbmm_claim_fresh(&claim, vmf->vma, vmf->pmd, vmf->address, folio) &&
		 take_piece(step, &claim, 2 * cbmm_stopwatch_read(&watch));
	record(step, &d, &watch, &growth->no_reservation_until);
	if (d.estimate.in.supply != CBMM_SUPPLY_STOCK && d.reason != CBMM_REASON_NO_FREE_PAGE)
		return mapped;
	if (!cbmm_supply_want(step->est->mm, &d.estimate.in, d.estimate.in.worth_ns))
		return mapped;
	cbmm_refill_stock(step->est, step->node, step->stall_ns);
	return mapped;
}

static bool all_none(pte_t *pte, unsigned int nr)
{
	while (nr && pte_none(ptep_get(pte + nr - 1)))
		nr--;
	return !nr;
}

/* As do_anonymous_page() does, but where the run is rather than at a multiple of the size. */
static bool map_folio(struct step *step, struct folio *folio, unsigned long address)
{
	struct vm_area_struct *vma = step->vmf->vma;
	unsigned int nr = folio_nr_pages(folio);
	struct cbmm_stopwatch watch;
	spinlock_t *ptl;
	bool mapped;
	pte_t *pte;

	cbmm_stopwatch_start(&watch);
	cbmm_clear_pages(&folio->page, nr);
	learn(step, nr, &watch);
	__folio_mark_uptodate(folio);

	pte = pte_offset_map_lock(vma->vm_mm, step->vmf->pmd, address, &ptl);
	mapped = pte && all_none(pte, nr) && !check_stable_address_space(vma->vm_mm);
	if (mapped) {
		folio_ref_add(folio, nr);
		add_mm_counter(vma->vm_mm, MM_ANONPAGES, nr);
		count_mthp_stat(folio_order(folio), MTHP_STAT_ANON_FAULT_ALLOC);
		folio_add_new_anon_rmap(folio, vma, address, RMAP_EXCLUSIVE);
		folio_add_lru_vma(folio, vma);
		set_ptes(vma->vm_mm, address, pte, cbmm_written_pte(&folio->page, vma), nr);
		update_mmu_cache_range(step->vmf, vma, address, pte, nr);
	}
	if (pte)
		pte_unmap_unlock(pte, ptl);
	folio_put(folio);
	return mapped;
}

static bool take_folio(struct step *step)
{
	unsigned int most = min(cbmm_step_earned(&step->region.density), pages_within(step, 0));
	struct cbmm_decision d __uninitialized;
	struct cbmm_stopwatch watch;
	struct folio *folio;
	bool mapped;

	most = cbmm_room_ahead(step->vmf, step->direction, most);
	if (most < CBMM_MIN_STEP ||
	    !grows_too(step, step->vmf->address + step->direction * (most - 1L) * PAGE_SIZE))
		return false;

	cbmm_stopwatch_start(&watch);
	cbmm_decide_step(&d, step->est, &step->region, step->vmf->address, step->direction, most,
			 step->node, step->stall_ns);
	folio = cbmm_acts(&d) ? allocate(step, &d) : NULL;
	mapped = folio && map_folio(step, folio, d.estimate.in.address);
	if (mapped)
		taken(step, d.estimate.in.pages, !step->guess.reserved);
	record(step, &d, &watch, &step->est->growth.no_step_until);
	return mapped;
}

/* By the time of a review, data may have been stored over some of a run's zeroes. */
static void probe_run(struct step *step)
{
	unsigned long touched = (step->vmf->address & PMD_MASK) + step->guess.touched * PAGE_SIZE;

	if (!step->guess.written || step->guess.probed)
		return;
	step->guess.probed = true;
	step->guess.writes_zeroes = cbmm_holds_zeroes(step->vmf->vma, touched);
}

static bool in_turn_for_a_count(unsigned long address)
{
	return !(hash_long(address, 16) % CBMM_COUNT_EVERY);
}

/* Learn from the touch. False if it gives no grounds for a step. */
static bool find_grounds(struct step *step, struct cbmm_touch touch)
{
	struct cbmm_density *density = &step->region.density;
	unsigned long address = step->vmf->address;
	unsigned int behind = touch.direction ? cbmm_run_behind(step->vmf, touch.direction) : 0;

	if (behind)
		cbmm_run_continued(density, behind);
	else if (!touch.direction)
		cbmm_run_broken(density, address == READ_ONCE(step->est->growth.latest_start));
	cbmm_region_learned(&step->region);

	if (step->guess.reserved && step->guess.grounds != CBMM_BY_RUN) {
		step->grounds = step->guess.grounds;
	} else if (!cbmm_dense_from(density) && spans_block(step)) {
		step->grounds = CBMM_BY_ROW;
	} else if (behind && !step->guess.reserved && cbmm_heeds_neighbours(density) &&
		   (behind > 1 || in_turn_for_a_count(address) || stock_awaits(&step->est->growth)) &&
		   cbmm_has_dense_neighbour(step->vmf)) {
		step->grounds = CBMM_BY_NEIGHBOUR;
	} else if (behind && cbmm_step_earned(density) >= CBMM_MIN_STEP) {
		step->grounds = CBMM_BY_RUN;
		probe_run(step);
	} else {
		step->grounds = CBMM_BY_SCATTER;
		return touch.among && in_turn_for_a_count(address) &&
		       cbmm_dense_from(density) != CBMM_NEVER_DENSE;
	}
	step->direction = behind ? touch.direction : 0;
	return true;
}

/* The page that took the last step may have been freed since, and then the run shows the way. */
static int claim_reservation(const struct step *step, struct cbmm_claim *claim)
{
	struct vm_fault *vmf = step->vmf;
	unsigned long behind = vmf->address - step->direction * PAGE_SIZE;
	unsigned long block = vmf->address & PMD_MASK;
	int err = cbmm_claim(claim, vmf->vma, vmf->pmd, block + step->guess.touched * PAGE_SIZE);

	if (err == -ENOENT && (behind & PMD_MASK) == block)
		err = cbmm_claim(claim, vmf->vma, vmf->pmd, behind);
	return err;
}

static bool take_step(struct step *step)
{
	const struct cbmm_density *density = &step->region.density;
	struct vm_fault *vmf = step->vmf;
	unsigned long block = vmf->address & PMD_MASK;
	struct cbmm_claim claim;
	int err = -ENOENT;

	step->stall_ns = cbmm_stall_limit(step->est, vmf->address, vmf->address + PAGE_SIZE);
	step->node = cbmm_fault_node(vmf->vma, max(block, vmf->vma->vm_start), PMD_ORDER);
	if (pages_within(step, 0) < CBMM_MIN_STEP)
		return false;

	if (step->guess.reserved)
		err = claim_reservation(step, &claim);
	if (!err)
		return take_piece(step, &claim, 0);
	if (err == -ENOENT) {
		step->guess.reserved = false;
		if ((step->grounds != CBMM_BY_RUN || cbmm_run_is_dense(density)) && reserve(step))
			return true;
	}
	if (step->grounds == CBMM_BY_NEIGHBOUR)
		step->grounds = CBMM_BY_RUN;
	return step->direction && take_folio(step);
}

/* True if the fault has been served. It may hold only the VMA's lock. */
bool cbmm_step(struct mm_estimator *est, struct vm_fault *vmf)
{
	unsigned long block = vmf->address & PMD_MASK;
	struct cbmm_growth *growth = &est->growth;
	struct step step __uninitialized;
	struct cbmm_touch touch;
	bool grounds;

	if (resting(growth, &growth->no_step_until, block))
		return false;
	touch = cbmm_locate_touch(vmf);
	/* Sparse memory must be as quick as it is without us. */
	if (!touch.direction && !touch.among && READ_ONCE(growth->bare_block) == block)
		return false;

	step.est = est;
	step.vmf = vmf;
	step.direction = 0;
	step.guess = cbmm_guess_at(est, vmf->address);
	if (!cbmm_may_grow(vmf->vma) || !cbmm_region_at(est, vmf->address, &step.region))
		return false;
	grounds = find_grounds(&step, touch);
	WRITE_ONCE(growth->bare_block, grounds || step.region.density.belief.proven ? 0 : block);
	return grounds && cbmm_promotable(vmf->vma) && take_step(&step);
}
