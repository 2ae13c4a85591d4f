// SPDX-License-Identifier: GPL-2.0
/*
 * Models in BPF.
 *
 * A callback runs after the built-in model has priced an action and before that
 * model judges it. It can write the cost and the benefit and nothing else, while
 * the limits are judged from the inputs: so it can make an action worth any
 * amount, and still not get it past a veto, a budget or the headroom.
 *
 * The programs are run with bpf_prog_run(), not through the trampolines that
 * struct_ops puts in the callbacks' places. A trampoline adds some 80 instructions,
 * mostly to leave the task preemptible, and one callback runs in every fault.
 */
#include <linux/bpf.h>
#include <linux/filter.h>

#include "../estimator_state/owner.h"
#include "bpf.h"
#include "source.h"

static const u8 callback_of[NR_CBMM_POINTS] = {
	[CBMM_POINT_FAULT]	= CALLBACK_FAULT,
	[CBMM_POINT_KHUGEPAGED]	= CALLBACK_COLLAPSE,
	[CBMM_POINT_PROMOTE]	= CALLBACK_COLLAPSE,
	[CBMM_POINT_COMPACT]	= CALLBACK_COLLAPSE,
	[CBMM_POINT_EAGER]	= CALLBACK_EAGER,
	[CBMM_POINT_PREZERO]	= CALLBACK_PREZERO,
	[CBMM_POINT_PIN]	= CALLBACK_COLLAPSE,
	[CBMM_POINT_STEP]	= CALLBACK_FAULT,
	[CBMM_POINT_RESERVE]	= CALLBACK_FAULT,
};

static struct cbmm_model_ops __rcu *model;

static __always_inline u32 run(const struct bpf_prog *prog, const void *argument)
{
	u64 context[] = { (unsigned long)argument };

	guard(preempt)();
	return bpf_prog_run(prog, context);
}

static void bpf_revise(struct cbmm_decision *d)
{
	struct cbmm_estimate *e = &d->estimate;
	const struct cbmm_model_ops *ops;
	const struct bpf_prog *prog;
	struct cbmm_estimate copy;

	ops = rcu_dereference(model);
	prog = ops ? ops->progs[callback_of[e->in.point]] : NULL;
	if (!prog)
		return;

	/* The verifier checks only as a read a pointer that goes to a helper or a function. */
	copy = *e;
	run(prog, &copy);
	memcpy(d->model, ops->name, sizeof(d->model));
	if (copy.cost == e->cost && copy.benefit == e->benefit)
		return;

	e->cost = clamp_t(u64, copy.cost, 1, CBMM_MAX_NS);
	e->benefit = min_t(u64, copy.benefit, CBMM_MAX_NS);
	if (e->cost != copy.cost || e->benefit != copy.benefit)
		count_vm_event(CBMM_MODEL_CLAMPED);
}

/* A model may find worth in any size, and anywhere. */
static unsigned long bpf_orders(void)
{
	return rcu_access_pointer(model) ? THP_ORDERS_ALL_ANON : 0;
}

static u64 bpf_bound(struct mm_estimator *est, unsigned long address, unsigned long *until)
{
	return rcu_access_pointer(model) ? CBMM_MAX_NS : 0;
}

static bool bpf_populates(struct mm_estimator *est)
{
	const struct cbmm_model_ops *ops = rcu_dereference(model);

	return ops && ops->eager && (test_bit(CBMM_GOVERNED, &est->flags) || cbmm_adopted(est));
}

/* It names no chance, but wants to revise the price of memory that no row covers. */
static bool bpf_populating(struct mm_estimator *est, unsigned long address, unsigned long *until,
			   struct cbmm_benefit *benefit)
{
	return bpf_populates(est);
}

const struct cbmm_source cbmm_bpf_source = {
	.orders = bpf_orders,
	.bound = bpf_bound,
	.populates = bpf_populates,
	.populating = bpf_populating,
	.revise = bpf_revise,
};

void cbmm_bpf_adopt(struct mm_struct *mm)
{
	struct mm_estimator *est = cbmm_of(mm);
	unsigned int serial = READ_ONCE(cbmm_adopter);
	const struct cbmm_model_ops *ops;
	struct cbmm_process process = {};

	if (cbmm_off())
		return;
	cbmm_identify(mm, &process, NULL);
	scoped_guard(rcu) {
		ops = rcu_dereference(model);
		if (!ops || !ops->governs || !run(ops->progs[CALLBACK_GOVERNS], &process))
			serial = 0;
	}
	/* khugepaged can fault on an mm that has lost its last user. */
	if (serial && !est && mm == current->mm)
		est = cbmm_attach(mm);
	if (est && READ_ONCE(est->adopted_by) != serial)
		WRITE_ONCE(est->adopted_by, serial);
}

ssize_t cbmm_bpf_show_name(char *buf)
{
	const struct cbmm_model_ops *ops;

	guard(rcu)();
	ops = rcu_dereference(model);
	return sysfs_emit(buf, "%s\n", ops ? ops->name : "");
}

const struct cbmm_model_ops *cbmm_bpf_model(void)
{
	return rcu_access_pointer(model);
}

void cbmm_bpf_set_model(struct cbmm_model_ops *ops)
{
	rcu_assign_pointer(model, ops);
	WRITE_ONCE(cbmm_adopter, cbmm_adopter + 1 ?: 1);
	if (ops && ops->governs)
		static_branch_enable(&mm_estimator_adopting);
	else
		static_branch_disable(&mm_estimator_adopting);
}
