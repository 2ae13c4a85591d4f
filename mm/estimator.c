// SPDX-License-Identifier: GPL-2.0
/*
 * Cost-benefit memory management: the estimator
 *
 * A huge page saves TLB misses and costs allocation, zeroing, perhaps compaction,
 * and memory that may never be used. Which is greater depends on the process and
 * on the state of the machine, and a global switch can know neither. So every
 * such choice is put here as one question: does the time that userspace gains
 * exceed the time that it loses? The only unit is the nanosecond.
 *
 * Data flows one way:
 *
 *   decision point -> estimator -> model -> verdict -> action -> record
 *
 * A decision point is one call in core mm (linux/mm_estimator.h). It reports
 * facts and holds no policy. This file gathers the inputs for it, from three
 * sources:
 *
 * - Benefits are particular to a program. They come from the profile that its
 *   operator loaded, or from samples of its memory's use (estimator_benefits/).
 * - Costs are particular to a machine. They are moving averages of what the same
 *   actions took before, on the same node (estimator_state/costs.c).
 * - The state of the allocator and the cgroup is read as it is, without locks
 *   (estimator_state/machine.c).
 *
 * A model (estimator_models/) turns these into a cost, a benefit and a reason. It
 * is pure arithmetic, so that a test can pin it down and a record can explain it.
 * An action (estimator_actions/) carries a grant out, times it for the next
 * estimate, and records what happened (estimator_state/log.c).
 *
 * Calls go one way too, down these layers:
 *
 *   entry     estimator_hooks/, estimator_abi/       what core mm and users call
 *   actions   estimator_actions/                     carry verdicts out
 *   decision  this file
 *   state     estimator_state/, estimator_benefits/  answer, and start nothing
 *   leaves    estimator_profile/, estimator_models/  know nothing of the rest
 *
 * The estimates are wrong in three ways, and the design has to bear each.
 *
 * The allocator may have changed by the time we act. So an action tries only as
 * hard as its estimate assumed: a page that was priced as free is taken from the
 * free lists or not at all. A stale look costs a fallback and never a stall.
 *
 * The profile may be wrong, or hostile. Its word is good for time and never for
 * limits: no benefit overrides a veto, a budget or the memory headroom, background
 * work is shared out by user and not by claim, and pages that were never written
 * are given back when memory runs short.
 *
 * A refusal is right only for now. A fault that gets no huge page installs a page
 * table, and will not be asked again. So the promotion thread returns to the
 * block, when the question costs the process nothing, and when it is known how
 * much of the block is used.
 *
 * The worst error is about how much of a block will be touched. Under a density row
 * that is not taken on trust: memory grows by steps, as far as its faults have earned
 * them, and each guess is reviewed (estimator_models/density.c).
 *
 * The models know nothing of caches, or of what a huge page would have been worth
 * to another process.
 *
 * Locking: a fault may hold only its VMA's lock. Nothing here sleeps; profiles
 * and regions are read under RCU and the results are copied out.
 */
#include <linux/khugepaged.h>
#include <linux/sched/stat.h>

#include "estimator.h"
#include "estimator_benefits/benefits.h"
#include "estimator_models/eager.h"
#include "estimator_models/prezero.h"
#include "estimator_models/sizes.h"
#include "estimator_models/submodels.h"
#include "estimator_state/beliefs.h"
#include "estimator_state/binding.h"
#include "estimator_state/cache.h"
#include "estimator_state/census.h"
#include "estimator_state/compactor.h"
#include "estimator_state/costs.h"
#include "estimator_state/guesses.h"
#include "estimator_state/history.h"
#include "estimator_state/machine.h"
#include "estimator_state/nodes.h"
#include "estimator_state/object.h"
#include "estimator_state/owner.h"
#include "estimator_state/pool.h"
#include "estimator_state/shared.h"
#include "estimator_state/touch.h"
#include "estimator_state/vma.h"
#include "mixed_pageblocks.h"

static struct cbmm_inputs *begin(struct cbmm_decision *d, struct mm_estimator *est,
				 enum cbmm_point point, unsigned long address,
				 unsigned long size, int node)
{
	struct cbmm_inputs *in = &d->estimate.in;

	/* Padding too, which a BPF model can read. */
	memset(d, 0, sizeof(*d));
	in->point = point;
	in->node = node;
	in->address = address;
	in->size = size;
	in->pages = size >> PAGE_SHIFT;
	d->shadow = cbmm_setting(mode) != CBMM_MODE_ON;
	if (est)
		cbmm_identify(est->mm, &in->process, d->comm);
	return in;
}

static void believe(struct cbmm_decision *d, const struct cbmm_benefit *benefit)
{
	d->estimate.in.worth_ns = benefit->worth_ns;
	d->estimate.in.chance = benefit->chance;
	d->row = benefit->row;
	d->binding_id = benefit->binding_id;
}

static __always_inline void judge(struct cbmm_decision *d)
{
	d->reason = cbmm_models[d->estimate.in.point]->judge(&d->estimate, &d->limit);
	d->verdict = d->reason == CBMM_REASON_PAYS ? CBMM_GRANT : CBMM_DECLINE;
}

static __always_inline void ask(struct cbmm_decision *d)
{
	cbmm_models[d->estimate.in.point]->price(&d->estimate);
	cbmm_benefit_revise(d);
	judge(d);
}

static __always_inline void read_page_costs(struct cbmm_inputs *in, int order)
{
	in->alloc_ns = cbmm_cost(in->node, CBMM_COST_ALLOC + order);
	in->zero_ns = cbmm_cost(in->node, CBMM_COST_ZERO + order);
	in->zeroed_by_alloc = cbmm_zeroed_by_alloc();
}

static __always_inline void read_worth(struct cbmm_decision *d, struct mm_estimator *est, int order)
{
	struct cbmm_benefit benefit = {};

	cbmm_benefit_of_page(est, d->estimate.in.address, order, &benefit);
	believe(d, &benefit);
}

/* The strictest row of @table over a range. */
static u64 row_limit(struct mm_estimator *est, int table, unsigned long start, unsigned long end,
		     u64 fallback)
{
	guard(rcu)();
	return cbmm_lookup_limit(cbmm_profile_in_force(est), &est->regions, table, start, end,
				 fallback);
}

static __always_inline void read_free_lists(struct cbmm_inputs *in, int order,
					    enum zone_watermarks mark)
{
	if (in->supply == CBMM_SUPPLY_NONE && cbmm_node_has_free(in->node, order, mark))
		in->supply = CBMM_SUPPLY_FREE;
}

static void read_stock(struct cbmm_inputs *in, unsigned int stocked)
{
	if (in->supply == CBMM_SUPPLY_NONE && stocked)
		in->supply = CBMM_SUPPLY_STOCK;
}

static void read_census(struct cbmm_inputs *in)
{
	struct pageblock_census census = pageblock_census(in->node);

	in->blocks = census.total;
	in->freeable_blocks = census.freeable;
}

static __always_inline void read_compaction(struct cbmm_inputs *in, struct mm_struct *mm)
{
	struct cbmm_order order;

	if (in->supply != CBMM_SUPPLY_NONE)
		return;
	order = cbmm_order_of(mm, in->node, in->worth_ns);
	if (!cbmm_can_compact(&order, in->node) &&
	    (in->point == CBMM_POINT_FAULT || !cbmm_stock_count(in->node)))
		return;
	read_census(in);
	/* Whether it has got cheaper is for promotion to find out, where nobody waits. */
	if (in->point == CBMM_POINT_FAULT)
		in->compact_ns = cbmm_cost_unfaded(in->node, CBMM_COST_COMPACT);
	else
		in->compact_ns = cbmm_cost(in->node, CBMM_COST_COMPACT);
	in->supply = cbmm_compaction_supply(in);
}

u64 cbmm_stall_limit(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	return row_limit(est, CBMM_TABLE_STALL, start, end, CBMM_NO_LIMIT);
}

/* Under a density row, a whole huge page rests on that row or on the run that has reached it. */
static void read_density(struct cbmm_inputs *in, struct mm_estimator *est,
			 const struct vm_fault *vmf)
{
	struct cbmm_region region;

	in->grows = cbmm_region_at(est, vmf ? vmf->address : in->address, &region);
	if (in->grows && cbmm_dense_from(&region.density)) {
		in->proven = region.density.belief.proven;
		in->sparse = !vmf || !cbmm_run_is_dense(&region.density) ||
			     !cbmm_follows_full_block(vmf);
		if (vmf && !in->proven)
			WRITE_ONCE(est->growth.bare_block, in->address);
	}
	/* The block may reach into a region that has no room for a guess. */
	if (!in->sparse)
		in->sparse = !cbmm_bloat_limit(est, in->address, in->address + in->size);
}

/* All that does not depend on the kind of memory, and then the verdict. */
static __always_inline void ask_fault(struct cbmm_decision *d, struct mm_estimator *est, int order)
{
	struct cbmm_inputs *in = &d->estimate.in;

	in->pinning = cbmm_pinning();
	in->budget = (u64)cbmm_setting(fault_compact_us) * NSEC_PER_USEC;
	read_page_costs(in, order);
	/* Pool pages are movable, which a long-term pin cannot have. */
	if (order == PMD_ORDER && !in->pinning && cbmm_pool_offered(est, in->node))
		in->supply = CBMM_SUPPLY_POOL;
	read_free_lists(in, order, WMARK_LOW);
	if (order == PMD_ORDER)
		read_compaction(in, est->mm);
	ask(d);
}

/* For the page of @order that starts at @address, to come from @node. A forecast has no @vmf. */
void cbmm_decide_fault(struct cbmm_decision *d, struct mm_estimator *est,
		       struct vm_area_struct *vma, unsigned long address, int order, int node,
		       const struct vm_fault *vmf)
{
	struct cbmm_inputs *in = begin(d, est, CBMM_POINT_FAULT, address, PAGE_SIZE << order, node);

	read_worth(d, est, order);
	in->stall_ns = cbmm_stall_limit(est, address, address + in->size);
	in->populating = current->eager_range;
	in->unsuitable = !cbmm_may_speculate(vma);
	if (cbmm_grows(est) && order == PMD_ORDER && !in->populating && cbmm_may_guess(vma))
		read_density(in, est, vmf);
	in->headroom = cbmm_headroom(est->mm, node, false);
	ask_fault(d, est, order);
}

/* Only rows bring huge pages to shared memory. A source may still revise their price. */
static struct cbmm_terms read_shared_terms(struct cbmm_decision *d, struct mm_estimator *est,
					   struct vm_area_struct *vma)
{
	struct cbmm_inputs *in = &d->estimate.in;
	struct cbmm_terms terms = cbmm_shared_terms(est, vma, in->address, in->address + PMD_SIZE);

	in->object_size = i_size_read(file_inode(vma->vm_file));
	in->worth_ns = terms.worth_ns;
	in->stall_ns = terms.stall_ns;
	d->row = terms.row;
	d->binding_id = terms.binding_id;
	return terms;
}

/* For the first touch of a block, whose @mappers have these flags. Returns its bloat limit. */
u32 cbmm_decide_shared_fault(struct cbmm_decision *d, struct mm_estimator *est,
			     const struct vm_fault *vmf, struct mm_estimator_object *object,
			     vm_flags_t mappers)
{
	unsigned long block = vmf->address & PMD_MASK;
	struct cbmm_inputs *in = begin(d, est, CBMM_POINT_FAULT, block, PMD_SIZE,
				       cbmm_fault_node(vmf->vma, block, PMD_ORDER));
	struct cbmm_terms terms = read_shared_terms(d, est, vmf->vma);
	const struct cbmm_density density = {
		.belief = data_race(object->belief),	/* only advice */
		.stated = terms.stated,
		.bloat = terms.bloat,
	};

	in->populating = current->eager_range;
	in->unsuitable = !cbmm_may_speculate(vmf->vma) || (mappers & VM_UFFD_MISSING);
	in->freed = cbmm_was_punched(object->inode) ? in->pages : 0;
	in->grows = terms.grows && !in->populating;
	in->sparse = in->grows &&
		     !cbmm_shared_block_is_dense(&density, cbmm_blanks_behind(object->inode, vmf->pgoff));
	in->headroom = min(cbmm_headroom(est->mm, in->node, false), cbmm_mount_room(object->inode));
	ask_fault(d, est, PMD_ORDER);
	return terms.bloat;
}

static void decide_order(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf,
			 int order)
{
	unsigned long address = ALIGN_DOWN(vmf->address, PAGE_SIZE << order);

	cbmm_decide_fault(d, est, vmf->vma, address, order,
			  cbmm_fault_node(vmf->vma, address, order), vmf);
}

static bool preferred(const struct cbmm_decision *smaller, const struct cbmm_decision *best)
{
	return cbmm_prefers(&smaller->estimate, smaller->reason, &best->estimate, best->reason);
}

/* The one decision that stands for all of @orders, of which there is at least one. */
void cbmm_decide_size(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf,
		      unsigned long orders)
{
	struct cbmm_decision smaller __uninitialized;
	int order = highest_order(orders);

	decide_order(d, est, vmf, order);
	for (order = next_order(&orders, order); orders; order = next_order(&orders, order)) {
		decide_order(&smaller, est, vmf, order);
		if (preferred(&smaller, d))
			*d = smaller;
	}
}

/* The smaller sizes that are worth asking about, as if their page table were empty. */
unsigned long cbmm_small_orders(struct mm_estimator *est, struct vm_fault *vmf)
{
	unsigned long orders = cbmm_priced_orders(est) & CBMM_SMALL_ORDERS;

	if (!orders)
		return 0;
	return thp_vma_suitable_orders(vmf->vma, vmf->address,
				       cbmm_allowed_orders(vmf->vma, VM_HUGEPAGE, orders));
}

/* This is the only chance of a PMD, so the smaller sizes must be heard now. */
void cbmm_decide_pmd(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf)
{
	struct cbmm_decision smaller __uninitialized;
	unsigned long orders;

	decide_order(d, est, vmf, PMD_ORDER);
	orders = d->verdict == CBMM_GRANT ? cbmm_small_orders(est, vmf) : 0;
	if (!orders)
		return;
	cbmm_decide_size(&smaller, est, vmf, orders);
	if (preferred(&smaller, d)) {
		d->verdict = CBMM_DECLINE;
		d->reason = CBMM_REASON_OTHER_SIZE;
	}
}

/* The share of a range that may be untouched, out of CBMM_CERTAIN. */
u32 cbmm_bloat_limit(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	return row_limit(est, CBMM_TABLE_BLOAT, start, end, CBMM_DEFAULT_BLOAT);
}

static void read_growth(struct cbmm_inputs *in, struct mm_estimator *est)
{
	in->grows = true;
	in->unit_ns = cbmm_cost(in->node, CBMM_COST_PIECE);
	in->sparse = cbmm_guess_in_doubt(cbmm_guess_at(est, in->address));
}

/* Only a copy has to be earned. A pin is about to use the block, and has no later chance. */
static void read_use(struct cbmm_inputs *in, struct mm_estimator *est, struct vm_area_struct *vma)
{
	struct cbmm_benefit benefit = { .worth_ns = in->worth_ns };

	if (in->in_place || in->point == CBMM_POINT_PIN)
		return;
	cbmm_benefit_of_block(est, vma, in->address, &benefit);
	in->worth_ns = benefit.worth_ns;
	in->sampled = benefit.sampled;
	in->unsampled = benefit.unsampled;
}

static u32 max_untouched(const struct cbmm_inputs *in, u64 bloat)
{
	return min_t(u64, in->pages * bloat / CBMM_CERTAIN, READ_ONCE(khugepaged_max_ptes_none));
}

static void read_private_block(struct cbmm_decision *d, struct mm_estimator *est,
			       struct vm_area_struct *vma, const struct cbmm_census *census)
{
	struct cbmm_inputs *in = &d->estimate.in;
	u64 bloat = CBMM_CERTAIN;

	/* A pin uses all of the block, and no later chance will come. */
	if (in->point != CBMM_POINT_PIN) {
		bloat = cbmm_bloat_limit(est, in->address, in->address + PMD_SIZE);
		cbmm_history_recall(&est->history, in->address, in);
	}
	read_worth(d, est, PMD_ORDER);
	in->max_untouched = max_untouched(in, bloat);
	in->unsuitable = !(vma->vm_flags & VM_WRITE) || userfaultfd_wp(vma) ||
			 (in->untouched && !cbmm_may_speculate(vma));
	if (cbmm_grows(est) && in->point == CBMM_POINT_PROMOTE && cbmm_may_grow(vma))
		read_growth(in, est);
	/* Only a promotion in pieces can make use of a part, and only a copy can change nodes. */
	if (census->in_place && cbmm_may_grow(vma) &&
	    (census->in_place == in->pages ? census->majority_node == in->node : in->grows))
		in->in_place = census->in_place;
}

/* The block's charge stays where it is, so only that cgroup's processes may add to it. */
static void read_shared_block(struct cbmm_decision *d, struct mm_estimator *est,
			      struct vm_area_struct *vma, const struct cbmm_census *census)
{
	struct inode *inode = file_inode(vma->vm_file);
	struct mm_estimator_object *object = cbmm_object_of(inode);
	u32 bloat = read_shared_terms(d, est, vma).bloat;
	struct cbmm_inputs *in = &d->estimate.in;

	if (!census->foreign && cbmm_may_fill_holes(vma))
		in->max_untouched = max_untouched(in, bloat);
	if (in->untouched)
		in->headroom = min(in->headroom, cbmm_mount_room(inode));
	in->unsuitable = userfaultfd_armed(vma) || (vma->vm_flags & VM_LOCKED);
	in->in_place = census->in_place;
	if (object && !in->in_place)
		cbmm_history_recall(&object->history, cbmm_object_offset(vma, in->address), in);
}

void cbmm_decide_collapse(struct cbmm_decision *d, struct mm_estimator *est,
			  struct vm_area_struct *vma, unsigned long address,
			  const struct cbmm_census *census, enum cbmm_point point)
{
	int node = cbmm_collapse_node(est, vma, address, census);
	struct cbmm_inputs *in = begin(d, est, point, address, PMD_SIZE, node);

	in->untouched = census->untouched;
	in->freed = census->freed;
	in->swapped = census->swapped;
	in->shared = census->shared;
	in->headroom = cbmm_headroom(est->mm, node, true);
	in->unit_ns = cbmm_cost(node, CBMM_COST_COPY);
	read_page_costs(in, PMD_ORDER);
	if (vma_is_anonymous(vma))
		read_private_block(d, est, vma, census);
	if (cbmm_is_shared(vma))
		read_shared_block(d, est, vma, census);
	if (in->in_place)
		in->supply = CBMM_SUPPLY_IN_PLACE;
	read_use(in, est, vma);
	read_free_lists(in, PMD_ORDER, WMARK_LOW);
	/* Only promotion has a budget for compaction. */
	if (point == CBMM_POINT_PROMOTE)
		read_compaction(in, est->mm);
	if (in->supply == CBMM_SUPPLY_COMPACT) {
		in->point = CBMM_POINT_COMPACT;
		in->cpu_busy = current->mm == est->mm || other_task_runnable();
		in->hold_ns = cbmm_cost(node, CBMM_COST_HOLD);
	}
	ask(d);
}

/* For a run of base pages from @address on, all of them there and the process's own. */
void cbmm_decide_small_collapse(struct cbmm_decision *d, struct mm_estimator *est,
				unsigned long address, int order, int node)
{
	struct cbmm_inputs *in = begin(d, est, CBMM_POINT_KHUGEPAGED, address, PAGE_SIZE << order,
				       node);

	read_worth(d, est, order);
	cbmm_history_recall(&est->history, address & PMD_MASK, in);
	in->headroom = cbmm_headroom(est->mm, node, true);
	/* As with a piece, the locks and the flush are much of the time. */
	in->unit_ns = cbmm_cost(node, CBMM_COST_PIECE);
	in->alloc_ns = cbmm_cost(node, CBMM_COST_ALLOC + order);
	read_free_lists(in, order, WMARK_LOW);
	ask(d);
}

/* May promotion, and the sampling that guides it, work on @vma? */
bool cbmm_may_promote(struct vm_area_struct *vma)
{
	if (cbmm_shared_promotable(vma))
		return true;
	return cbmm_promotable(vma);
}

/* Under mmap_lock. False if there is nothing to decide at @address. */
bool cbmm_decide_block(struct cbmm_decision *d, struct mm_estimator *est, unsigned long address,
		       enum cbmm_point point)
{
	struct vm_area_struct *vma = vma_lookup(est->mm, address);
	struct cbmm_census census;

	if (!cbmm_setting(promote) || !vma || !cbmm_may_promote(vma) ||
	    !thp_vma_suitable_order(vma, address, PMD_ORDER) ||
	    !cbmm_take_census(vma, address, &census))
		return false;
	cbmm_decide_collapse(d, est, vma, address, &census, point);
	return true;
}

static void cite_region(struct cbmm_decision *d, const struct cbmm_region *region)
{
	d->row = region->row;
	d->binding_id = region->binding_id;
	d->estimate.in.proven = region->density.belief.proven;
}

static void ask_step(struct cbmm_decision *d, struct mm_estimator *est,
		     const struct cbmm_region *region, u64 stall_ns)
{
	struct cbmm_inputs *in = &d->estimate.in;
	int order = ilog2(in->pages);

	cite_region(d, region);
	in->grows = true;
	in->stall_ns = stall_ns;
	in->headroom = cbmm_headroom(est->mm, in->node, false);
	in->alloc_ns = cbmm_cost(in->node, CBMM_COST_ALLOC + order);
	in->zero_ns = cbmm_cost(in->node, CBMM_COST_STEP) * in->pages;
	read_free_lists(in, order, WMARK_LOW);
	if (order == PMD_ORDER && !cbmm_overdrawn(est->mm))
		read_stock(in, cbmm_stock_count(in->node));
	ask(d);
}

/* For the largest free folio of at most @pages, from the page at @address on in @direction. */
void cbmm_decide_step(struct cbmm_decision *d, struct mm_estimator *est,
		      const struct cbmm_region *region, unsigned long address, int direction,
		      unsigned int pages, int node, u64 stall_ns)
{
	int order = ilog2(pages);

	while (BIT(order) > CBMM_MIN_STEP && !cbmm_node_has_free(node, order, WMARK_LOW))
		order--;
	if (direction < 0)
		address -= (PAGE_SIZE << order) - PAGE_SIZE;
	begin(d, est, CBMM_POINT_STEP, address, PAGE_SIZE << order, node)->untouched = BIT(order);
	ask_step(d, est, region, stall_ns);
}

/* For the block of @address, in which some pages have been @written. */
void cbmm_decide_reservation(struct cbmm_decision *d, struct mm_estimator *est,
			     const struct cbmm_region *region, unsigned long address,
			     unsigned int written, int node, u64 stall_ns)
{
	unsigned long block = address & PMD_MASK;
	struct cbmm_inputs *in = begin(d, est, CBMM_POINT_RESERVE, block, PMD_SIZE, node);

	read_worth(d, est, PMD_ORDER);
	in->untouched = in->pages - written;
	in->unit_ns = cbmm_cost(node, CBMM_COST_PIECE);
	ask_step(d, est, region, stall_ns);
}

/* Taking back has no price: the bloat row is a limit. @region is NULL if its row has gone. */
enum cbmm_outcome cbmm_decide_take_back(struct cbmm_decision *d, struct mm_estimator *est,
					const struct cbmm_region *region, unsigned long address,
					const struct cbmm_use *use, int node, u32 waits)
{
	struct cbmm_inputs *in = begin(d, est, CBMM_POINT_TAKE_BACK, address,
				       use->held * PAGE_SIZE, node);
	u32 bloat = region ? region->density.bloat : CBMM_DEFAULT_BLOAT;
	enum cbmm_outcome outcome = cbmm_judge_guess(use, bloat, waits);
	bool kept = outcome == CBMM_RIGHT || outcome == CBMM_RIGHT_BUT_WAITING;

	if (region)
		cite_region(d, region);
	in->untouched = use->zeroes + use->unmapped;
	d->limit = cbmm_unused_allowed(use, bloat) * PAGE_SIZE;
	d->verdict = kept ? CBMM_DECLINE : CBMM_GRANT;
	d->reason = kept ? CBMM_REASON_USED : CBMM_REASON_BLOAT;
	return outcome;
}

/* A mapping older than the profile has no name, but MAP_STACK left VM_NOHUGEPAGE on it. */
static bool is_stack(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
		     unsigned long *until)
{
	struct cbmm_mapping mapping;
	bool named = cbmm_name_at(&est->regions, address, until, &mapping);

	return (vma->vm_flags & VM_GROWSDOWN) ||
	       (named ? mapping.stack : vma->vm_flags & VM_NOHUGEPAGE);
}

/**
 * cbmm_decide_eager - decide on the next chunk of memory that became writable
 * @d: the decision
 * @est: the process
 * @vma: its private, anonymous and writable VMA
 * @start: where the chunk begins
 * @span_end: the end of the range on entry; lowered to where the profile changes
 * @budget: the bytes that this system call may still populate
 *
 * Return: false if there is nothing to decide up to @span_end.
 */
bool cbmm_decide_eager(struct cbmm_decision *d, struct mm_estimator *est,
		       struct vm_area_struct *vma, unsigned long start, unsigned long *span_end,
		       u64 budget)
{
	struct cbmm_benefit benefit = {};
	struct cbmm_inputs *in;
	bool stack;

	guard(rcu)();
	if (!cbmm_benefit_of_populating(est, start, span_end, &benefit))
		return false;
	stack = is_stack(est, vma, start, span_end);

	in = begin(d, est, CBMM_POINT_EAGER, start,
		   min(*span_end, ALIGN(start + 1, CBMM_EAGER_CHUNK)) - start,
		   cbmm_fault_node(vma, start, 0));
	believe(d, &benefit);
	in->unsuitable = stack || !cbmm_may_speculate(vma);
	in->supply = CBMM_SUPPLY_FREE;
	in->budget = budget;
	in->headroom = cbmm_headroom(est->mm, in->node, false);
	in->unit_ns = cbmm_cost(in->node, CBMM_COST_POPULATE);
	ask(d);
	return true;
}

/* For the calling thread, which may be a process's @own. All amounts are huge pages. */
void cbmm_decide_prezero(struct cbmm_decision *d, int node, u32 demand, u32 pooled, u32 cap,
			 bool own)
{
	unsigned long spare = cbmm_node_spare(node);
	struct cbmm_inputs *in = begin(d, NULL, CBMM_POINT_PREZERO, 0, 0, node);
	u32 available = spare >> PMD_ORDER;
	/* The last page of the stock is left for a promotion, unless a process paid for it. */
	u32 stocked = own ? cbmm_stock_count(node) : max(cbmm_stock_count(node), 1U) - 1;

	if (available || !stocked)
		read_free_lists(in, PMD_ORDER, WMARK_HIGH);
	read_stock(in, stocked);
	in->count = cbmm_prezero_count(demand, pooled, cap,
				       in->supply == CBMM_SUPPLY_STOCK ? stocked : available);
	in->size = in->count * PMD_SIZE;
	in->pages = in->size >> PAGE_SHIFT;
	in->cpu_busy = own || other_task_runnable();
	in->grows = own;
	in->headroom = spare << PAGE_SHIFT;
	in->unit_ns = cbmm_cost(node, CBMM_COST_PREZERO);
	read_page_costs(in, PMD_ORDER);
	ask(d);
}

/* For the calling thread. The order has its benefit from the sources already. */
void cbmm_decide_supply(struct cbmm_decision *d, const struct cbmm_block *block,
			const struct cbmm_order *order)
{
	int node = page_to_nid(block->first);
	struct cbmm_inputs *in = begin(d, NULL, CBMM_POINT_SUPPLY, 0, PMD_SIZE, node);

	in->supply = CBMM_SUPPLY_COMPACT;
	in->worth_ns = order->worth_ns;
	in->grows = order->grows && cbmm_node_is_full(node);
	in->untouched = block->free;
	in->droppable = order->may_drop ? block->droppable : 0;
	in->chance = cbmm_cache_chance(node);
	in->headroom = (u64)cbmm_zone_room(page_zone(block->first)) << PAGE_SHIFT;
	in->cpu_busy = other_task_runnable();
	in->unit_ns = cbmm_cost(node, CBMM_COST_MOVE);
	in->drop_ns = min_t(u64, cbmm_cost(node, CBMM_COST_DROP), U32_MAX);
	in->hold_ns = cbmm_cost(node, CBMM_COST_HOLD);
	read_census(in);
	cbmm_models[in->point]->price(&d->estimate);
	judge(d);
}

/* For the cold huge page at @address, while blocks wait that are worth @worth_ns each. */
void cbmm_decide_demotion(struct cbmm_decision *d, struct mm_estimator *est, unsigned long address,
			  int node, u64 worth_ns)
{
	struct cbmm_inputs *in = begin(d, est, CBMM_POINT_DEMOTE, address, PMD_SIZE, node);

	read_worth(d, est, PMD_ORDER);
	in->worth_ns = worth_ns;
	in->supply = CBMM_SUPPLY_COMPACT;
	in->compact_ns = cbmm_cost(node, CBMM_COST_MOVE) * in->pages;
	in->unit_ns = cbmm_cost(node, cbmm_grows(est) ? CBMM_COST_PIECE : CBMM_COST_COPY);
	cbmm_models[in->point]->price(&d->estimate);
	judge(d);
}

/* A node row has no price: it holds, unless it had to yield and @node is NUMA_NO_NODE. */
void cbmm_decide_place(struct cbmm_decision *d, struct mm_estimator *est,
		       const struct cbmm_binding *binding, const struct cbmm_row *row,
		       unsigned long address, int order, int node)
{
	bool yields = node == NUMA_NO_NODE;

	begin(d, est, CBMM_POINT_PLACE, address, PAGE_SIZE << order,
	      yields ? row->first_node : node);
	d->row = cbmm_row_number(binding, row);
	d->binding_id = binding->id;
	d->verdict = yields ? CBMM_DECLINE : CBMM_GRANT;
	d->reason = yields ? CBMM_REASON_POLICY : CBMM_REASON_ASKED;
}
