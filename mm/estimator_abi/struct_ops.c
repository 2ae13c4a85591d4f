// SPDX-License-Identifier: GPL-2.0
/* Registering a BPF model, and what the verifier lets it do. */
#include <linux/bpf.h>
#include <linux/bpf_verifier.h>
#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>

#include "../estimator_benefits/bpf.h"
#include "../estimator_hooks/switch.h"

static DEFINE_MUTEX(model_lock);
static const struct btf *kernel_btf __ro_after_init;
static u32 ops_type_id __ro_after_init;
static u32 estimate_type_id __ro_after_init;

__bpf_kfunc_start_defs();

/**
 * bpf_cbmm_ancestor_cgroup_id - name a cgroup that a process is in or below
 * @tgid: the process, as in struct cbmm_process
 * @level: the cgroup's depth, where the root's is 0
 *
 * The helper for the current task will not do: a collapse is priced in a kernel
 * thread.
 *
 * Return: the id, or 0 if the process is gone or its cgroup is not so deep.
 */
__bpf_kfunc u64 bpf_cbmm_ancestor_cgroup_id(u32 tgid, int level)
{
	struct task_struct *task;
	struct cgroup *ancestor;

	guard(rcu)();
	task = find_task_by_pid_ns(tgid, &init_pid_ns);
	ancestor = task ? cgroup_ancestor(task_dfl_cgroup(task), level) : NULL;
	return ancestor ? cgroup_id(ancestor) : 0;
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(model_kfunc_ids)
BTF_ID_FLAGS(func, bpf_cbmm_ancestor_cgroup_id)
BTF_KFUNCS_END(model_kfunc_ids)

static const struct btf_kfunc_id_set model_kfuncs = {
	.owner = THIS_MODULE,
	.set = &model_kfunc_ids,
};

static void set_model(struct cbmm_model_ops *ops)
{
	cbmm_bpf_set_model(ops);
	cbmm_benefit_orders_changed();
	cbmm_wake_threads();
}

static void put_progs(struct cbmm_model_ops *ops)
{
	int i;

	for (i = 0; i < NR_CALLBACKS; i++) {
		if (ops->progs[i])
			bpf_prog_put(ops->progs[i]);
		ops->progs[i] = NULL;
	}
}

/* struct_ops checked what each descriptor was when it looked, which was after we did. */
static int get_progs(struct cbmm_model_ops *ops)
{
	void * const *trampolines = (void *)ops;
	struct bpf_prog *prog;
	int i;

	for (i = 0; i < NR_CALLBACKS; i++) {
		if (!trampolines[i])
			continue;
		prog = bpf_prog_by_id(ops->prog_ids[i]);
		if (IS_ERR(prog))
			return PTR_ERR(prog);
		ops->progs[i] = prog;
		if (prog->type != BPF_PROG_TYPE_STRUCT_OPS || prog->aux->attach_btf != kernel_btf ||
		    prog->aux->attach_btf_id != ops_type_id || prog->expected_attach_type != i)
			return -EINVAL;
	}
	return 0;
}

static int model_reg(void *kdata, struct bpf_link *link)
{
	int err = cbmm_activate();

	if (err)
		return err;
	guard(mutex)(&model_lock);
	if (cbmm_bpf_model())
		return -EEXIST;
	err = get_progs(kdata);
	if (err)
		put_progs(kdata);
	else
		set_model(kdata);
	return err;
}

static void model_unreg(void *kdata, struct bpf_link *link)
{
	guard(mutex)(&model_lock);
	if (cbmm_bpf_model() != kdata)
		return;
	set_model(NULL);
	synchronize_rcu();
	put_progs(kdata);
}

static int model_validate(void *kdata)
{
	return 0;
}

/* Only the id: if a later member is refused, nothing would tell us to drop a reference. */
static int note_prog(u32 *id, int fd)
{
	struct bpf_prog *prog = bpf_prog_get(fd);

	if (IS_ERR(prog))
		return PTR_ERR(prog);
	*id = prog->aux->id;
	bpf_prog_put(prog);
	return 0;
}

static int model_init_member(const struct btf_type *t, const struct btf_member *member,
			     void *kdata, const void *udata)
{
	const struct cbmm_model_ops *from = udata;
	const unsigned long *fds = udata;
	struct cbmm_model_ops *ops = kdata;
	int i = member - btf_type_member(t);

	if (i < NR_CALLBACKS)
		return (int)fds[i] ? note_prog(&ops->prog_ids[i], fds[i]) : 0;
	if (__btf_member_bit_offset(t, member) / 8 != offsetof(struct cbmm_model_ops, name))
		return 0;
	/* Letters, digits, '_' and '.': it is printed as it is, and must not pass for ours. */
	if (bpf_obj_name_cpy(ops->name, from->name, sizeof(ops->name)) <= 0 ||
	    !strcmp(ops->name, "builtin"))
		return -EINVAL;
	return 1;
}

static int model_check_member(const struct btf_type *t, const struct btf_member *member,
			      const struct bpf_prog *prog)
{
	return prog->sleepable ? -EINVAL : 0;
}

static int model_init(struct btf *btf)
{
	s32 ops = btf_find_by_name_kind(btf, "cbmm_model_ops", BTF_KIND_STRUCT);
	s32 estimate = btf_find_by_name_kind(btf, "cbmm_estimate", BTF_KIND_STRUCT);

	if (ops < 0 || estimate < 0)
		return -ENOENT;
	kernel_btf = btf;
	ops_type_id = ops;
	estimate_type_id = estimate;
	return 0;
}

/* A pointer that a program has cast for itself could point anywhere. */
static bool is_trusted_estimate(const struct bpf_reg_state *reg)
{
	return reg->type == (PTR_TO_BTF_ID | PTR_TRUSTED) && reg->btf == kernel_btf &&
	       reg->btf_id == estimate_type_id;
}

static int model_struct_access(struct bpf_verifier_log *log, const struct bpf_reg_state *reg,
			       int off, int size)
{
	if (is_trusted_estimate(reg) && off >= offsetof(struct cbmm_estimate, cost) &&
	    off + size <= offsetofend(struct cbmm_estimate, benefit))
		return SCALAR_VALUE;

	bpf_log(log, "a CBMM model may write only the cost and the benefit\n");
	return -EACCES;
}

static const struct bpf_verifier_ops model_verifier_ops = {
	.get_func_proto = bpf_base_func_proto,
	.is_valid_access = bpf_tracing_btf_ctx_access,
	.btf_struct_access = model_struct_access,
};

static void price_stub(struct cbmm_estimate *e)
{
}

static bool governs_stub(const struct cbmm_process *process)
{
	return false;
}

static struct cbmm_model_ops model_stubs = {
	.fault = price_stub,
	.collapse = price_stub,
	.eager = price_stub,
	.prezero = price_stub,
	.governs = governs_stub,
};

static struct bpf_struct_ops bpf_cbmm_model_ops = {
	.verifier_ops = &model_verifier_ops,
	.init = model_init,
	.check_member = model_check_member,
	.init_member = model_init_member,
	.validate = model_validate,
	.reg = model_reg,
	.unreg = model_unreg,
	.cfi_stubs = &model_stubs,
	.name = "cbmm_model_ops",
	.owner = THIS_MODULE,
};

static int __init cbmm_bpf_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_STRUCT_OPS, &model_kfuncs) ?:
	       register_bpf_struct_ops(&bpf_cbmm_model_ops, cbmm_model_ops);
}
late_initcall(cbmm_bpf_init);
