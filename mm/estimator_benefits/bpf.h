/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_BENEFITS_BPF_H
#define _MM_ESTIMATOR_BENEFITS_BPF_H

#include "benefits.h"

struct bpf_prog;

/* In the order of struct cbmm_model_ops */
enum cbmm_callback {
	CALLBACK_FAULT,
	CALLBACK_COLLAPSE,
	CALLBACK_EAGER,
	CALLBACK_PREZERO,
	CALLBACK_GOVERNS,
	NR_CALLBACKS
};

/**
 * struct cbmm_model_ops - a model that replaces the built-in ones
 * @fault: prices a large page in a fault
 * @collapse: prices the collapse of a block, with any compaction that it needs
 * @eager: prices populating a chunk of memory that became writable
 * @prezero: prices zeroing pages for the pool
 * @governs: asked at each fault of every process; true governs it as a profile
 *	with a huge row would
 * @name: shown in decisions
 *
 * Each callback is optional, and runs with preemption disabled.
 */
struct cbmm_model_ops {
	void (*fault)(struct cbmm_estimate *e);
	void (*collapse)(struct cbmm_estimate *e);
	void (*eager)(struct cbmm_estimate *e);
	void (*prezero)(struct cbmm_estimate *e);
	bool (*governs)(const struct cbmm_process *process);
	char name[CBMM_MODEL_NAME_SIZE];

	/* private: the callbacks' programs, which are held while the model is in force */
	u32 prog_ids[NR_CALLBACKS];
	struct bpf_prog *progs[NR_CALLBACKS];
};

static_assert(offsetof(struct cbmm_model_ops, name) == NR_CALLBACKS * sizeof(void *));

/* The caller serialises these two, and waits for RCU before it drops a model's programs. */
const struct cbmm_model_ops *cbmm_bpf_model(void);
void cbmm_bpf_set_model(struct cbmm_model_ops *ops);

void cbmm_bpf_adopt(struct mm_struct *mm);
ssize_t cbmm_bpf_show_name(char *buf);
u64 bpf_cbmm_ancestor_cgroup_id(u32 tgid, int level);

#endif /* _MM_ESTIMATOR_BENEFITS_BPF_H */
