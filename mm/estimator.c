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
 * - Benefits are particular to a program, and come from the profile that its
 *   operator loaded (estimator_profile/).
 * - Costs are particular to a machine. They are moving averages of what the same
 *   actions took before, on the same node (estimator_costs.c).
 * - The state of the allocator and the cgroup is read as it is, without locks
 *   (estimator_machine.c).
 *
 * A model (estimator_models/) turns these into a cost, a benefit and a reason. It
 * is pure arithmetic, so that a test can pin it down and a record can explain it.
 * An action (estimator_actions/) carries a grant out, times it for the next
 * estimate, and records what happened (estimator_log.c).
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
 * The models know nothing of caches, of the phases of a program, or of what a
 * huge page would have been worth to another process.
 *
 * Locking: a fault may hold only its VMA's lock. Nothing here sleeps; profiles
 * and regions are read under RCU and the results are copied out.
 */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/khugepaged.h>
#include <linux/memcontrol.h>
#include <linux/sched/stat.h>
#include <linux/user_namespace.h>
#include <linux/userfaultfd_k.h>

#include "estimator_actions/actions.h"
#include "estimator_profile/profile.h"
#include "mixed_pageblocks.h"

#define DEFAULT_BLOAT		(PROFILE_WHOLE / 10)
/* The most that eager paging does under one hold of mmap_lock. */
#define EAGER_CHUNK		SZ_2M

static_assert(PROFILE_WHOLE == CBMM_CERTAIN);

bool __mm_estimator_decides(struct mm_estimator *est)
{
	return cbmm_decides(est);
}

bool __mm_estimator_governs(struct mm_estimator *est)
{
	return cbmm_governs(est);
}

/*
 * The mm's owner and not current, which may be a debugger or one of our threads.
 * @comm is NULL, or zeroed.
 */
void cbmm_identify(struct mm_struct *mm, struct cbmm_process *process, char *comm)
{
	struct task_struct *owner;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	if (!owner)
		return;
	process->tgid = owner->tgid;
	process->cgroup_id = cgroup_id(task_dfl_cgroup(owner));
	if (comm)
		memcpy(comm, owner->comm, TASK_COMM_LEN - 1);
}

/* Whoever made a user namespace answers for all of the users in it. */
kuid_t cbmm_user_of(struct mm_struct *mm)
{
	const struct user_namespace *ns;
	struct task_struct *owner;
	kuid_t uid;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	if (!owner)
		return GLOBAL_ROOT_UID;
	uid = __task_cred(owner)->uid;
	for (ns = __task_cred(owner)->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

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

static void cite(struct cbmm_decision *d, const struct cbmm_binding *binding,
		 const struct cbmm_row *row)
{
	d->binding_id = binding ? binding->id : 0;
	d->row = row ? row - binding->profile->rows + 1 : 0;
}

static void ask(struct cbmm_decision *d, const struct cbmm_model *model)
{
	model->price(&d->estimate);
	if (cbmm_bpf_loaded())
		cbmm_bpf_price(d);
	d->reason = model->judge(&d->estimate, &d->limit);
	d->verdict = d->reason == CBMM_REASON_PAYS ? CBMM_GRANT : CBMM_DECLINE;
}

static void read_page_costs(struct cbmm_inputs *in, int order)
{
	in->alloc_ns = cbmm_cost(in->node, CBMM_COST_ALLOC + order);
	in->zero_ns = cbmm_cost(in->node, CBMM_COST_ZERO + order);
	in->zeroed_by_alloc = cbmm_zeroed_by_alloc();
}

static void read_compaction(struct cbmm_inputs *in)
{
	struct pageblock_census census = pageblock_census(in->node);

	in->blocks = census.total;
	in->freeable_blocks = census.freeable;
	/* Whether it has got cheaper is for promotion to find out, where nobody waits. */
	if (in->point == CBMM_POINT_FAULT)
		in->compact_ns = cbmm_cost_unfaded(in->node, CBMM_COST_COMPACT);
	else
		in->compact_ns = cbmm_cost(in->node, CBMM_COST_COMPACT);
	in->supply = cbmm_compaction_supply(in);
}

/* The supply other than the pool. */
static void read_supply(struct cbmm_inputs *in, struct mm_struct *mm, int order, bool may_compact)
{
	if (cbmm_node_has_free(in->node, order, WMARK_LOW))
		in->supply = CBMM_SUPPLY_FREE;
	else if (may_compact && order == PMD_ORDER && cbmm_can_compact(mm, in->node))
		read_compaction(in);
}

static void read_worth(struct cbmm_decision *d, struct mm_estimator *est, int order)
{
	const struct cbmm_binding *binding;
	const struct cbmm_row *row;

	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	d->estimate.in.worth_ns = cbmm_lookup_worth(est, binding, d->estimate.in.address, order,
						    &row);
	cite(d, binding, row);
}

static u64 stall_limit(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	guard(rcu)();
	return cbmm_lookup_limit(est, cbmm_binding_in_force(est), CBMM_TABLE_STALL, start, end,
				 CBMM_NO_LIMIT);
}

/*
 * Pages that nobody asked for are of no use where they cannot be written, would
 * hide faults from userfaultfd, and could not be given back once locked or tagged.
 */
static bool may_speculate(struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_WRITE | VM_LOCKONFAULT | VM_DROPPABLE | VM_MTE)) == VM_WRITE &&
	       !userfaultfd_armed(vma);
}

/* For the page of @order that starts at @address, to come from @node. */
void cbmm_decide_fault(struct cbmm_decision *d, struct mm_estimator *est,
		       struct vm_area_struct *vma, unsigned long address, int order, int node)
{
	struct cbmm_inputs *in = begin(d, est, CBMM_POINT_FAULT, address, PAGE_SIZE << order, node);

	read_worth(d, est, order);
	in->stall_ns = stall_limit(est, address, address + in->size);
	/*
	 * Populating would spend longer still on base pages. Only "by collapse only"
	 * holds, and not for a pin, which rules a collapse out.
	 */
	if (current->eager_range && (in->stall_ns || cbmm_pinning()))
		in->stall_ns = CBMM_NO_LIMIT;

	in->unsuitable = !may_speculate(vma);
	in->budget = (u64)cbmm_setting(fault_compact_us) * NSEC_PER_USEC;
	in->headroom = cbmm_headroom(est->mm, node, false);
	read_page_costs(in, order);
	/* Pool pages are movable, which a long-term pin cannot have. */
	if (order == PMD_ORDER && !cbmm_pinning() && cbmm_prezero_offers(est, node))
		in->supply = CBMM_SUPPLY_POOL;
	else
		read_supply(in, est->mm, order, true);
	ask(d, &cbmm_fault_model);
}

/* The share of a range that may be untouched, out of PROFILE_WHOLE. */
u32 cbmm_bloat_limit(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	guard(rcu)();
	return cbmm_lookup_limit(est, cbmm_binding_in_force(est), CBMM_TABLE_BLOAT, start, end,
				 DEFAULT_BLOAT);
}

void cbmm_decide_collapse(struct cbmm_decision *d, struct mm_estimator *est,
			  struct vm_area_struct *vma, unsigned long address,
			  const struct cbmm_census *census, enum cbmm_point point)
{
	int node = cbmm_collapse_node(est, vma, address, census);
	struct cbmm_inputs *in = begin(d, est, point, address, PMD_SIZE, node);
	u64 bloat = PROFILE_WHOLE;

	/* A pin uses all of the block, and no later chance will come. */
	if (point != CBMM_POINT_PIN) {
		bloat = cbmm_bloat_limit(est, address, address + PMD_SIZE);
		cbmm_history_recall(est, in);
	}
	read_worth(d, est, PMD_ORDER);
	in->max_untouched = min_t(u64, in->pages * bloat / PROFILE_WHOLE,
				  READ_ONCE(khugepaged_max_ptes_none));
	in->untouched = census->untouched;
	in->freed = census->freed;
	in->swapped = census->swapped;
	in->shared = census->shared;
	in->unsuitable = !(vma->vm_flags & VM_WRITE) || userfaultfd_wp(vma) ||
			 (in->untouched && !may_speculate(vma));
	in->headroom = cbmm_headroom(est->mm, node, true);
	in->unit_ns = cbmm_cost(node, CBMM_COST_COPY);
	read_page_costs(in, PMD_ORDER);
	/* Only promotion has a budget for compaction. */
	read_supply(in, est->mm, PMD_ORDER, point == CBMM_POINT_PROMOTE);
	if (in->supply == CBMM_SUPPLY_COMPACT) {
		in->point = CBMM_POINT_COMPACT;
		in->cpu_busy = other_task_runnable();
	}
	ask(d, &cbmm_collapse_model);
}

/* A mapping older than the profile has no name, but MAP_STACK left VM_NOHUGEPAGE on it. */
static bool is_stack(struct mm_estimator *est, struct vm_area_struct *vma, unsigned long address,
		     unsigned long *until)
{
	const struct cbmm_mapping *mapping = cbmm_mapping_at(est, address, until);

	return (vma->vm_flags & VM_GROWSDOWN) ||
	       (mapping ? mapping->stack : vma->vm_flags & VM_NOHUGEPAGE);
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
	const struct cbmm_binding *binding;
	const struct cbmm_row *row;
	struct cbmm_inputs *in;
	bool stack;

	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	row = cbmm_lookup(est, binding, CBMM_TABLE_EAGER, start, span_end);
	if (!row && !(cbmm_bpf_loaded() && cbmm_bpf_prices_eager(est)))
		return false;
	stack = is_stack(est, vma, start, span_end);

	in = begin(d, est, CBMM_POINT_EAGER, start,
		   min(*span_end, ALIGN(start + 1, EAGER_CHUNK)) - start,
		   cbmm_fault_node(vma, start, 0));
	cite(d, binding, row);
	in->chance = row ? row->share : 0;
	in->unsuitable = stack || !may_speculate(vma);
	in->supply = CBMM_SUPPLY_FREE;
	in->budget = budget;
	in->headroom = cbmm_headroom(est->mm, in->node, false);
	in->unit_ns = cbmm_cost(in->node, CBMM_COST_POPULATE);
	ask(d, &cbmm_eager_model);
	return true;
}

/* For the calling thread, with all amounts in huge pages. */
void cbmm_decide_prezero(struct cbmm_decision *d, int node, u32 demand, u32 pooled, u32 cap)
{
	unsigned long spare = cbmm_node_spare(node);
	u32 count = cbmm_prezero_count(demand, pooled, cap, spare >> PMD_ORDER);
	struct cbmm_inputs *in = begin(d, NULL, CBMM_POINT_PREZERO, 0, count * PMD_SIZE, node);

	in->count = count;
	in->cpu_busy = other_task_runnable();
	in->headroom = spare << PAGE_SHIFT;
	in->unit_ns = cbmm_cost(node, CBMM_COST_PREZERO);
	read_page_costs(in, PMD_ORDER);
	if (cbmm_node_has_free(node, PMD_ORDER, WMARK_HIGH))
		in->supply = CBMM_SUPPLY_FREE;
	ask(d, &cbmm_prezero_model);
}

/* A node row has no price: it holds, unless it had to yield and @node is NUMA_NO_NODE. */
void cbmm_decide_place(struct cbmm_decision *d, struct mm_estimator *est,
		       const struct cbmm_binding *binding, const struct cbmm_row *row,
		       unsigned long address, int order, int node)
{
	bool yields = node == NUMA_NO_NODE;

	begin(d, est, CBMM_POINT_PLACE, address, PAGE_SIZE << order,
	      yields ? row->first_node : node);
	cite(d, binding, row);
	d->verdict = yields ? CBMM_DECLINE : CBMM_GRANT;
	d->reason = yields ? CBMM_REASON_POLICY : CBMM_REASON_ASKED;
}
