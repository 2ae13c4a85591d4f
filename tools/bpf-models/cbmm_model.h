/* SPDX-License-Identifier: GPL-2.0 */
/* What a BPF model includes. See docs/bpf-models.md. */
#ifndef CBMM_MODEL_H
#define CBMM_MODEL_H

#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

/* The kernel's own definitions. libbpf finds each field by name in the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
#include "models.h"
#pragma clang attribute pop

#include "cbmm_maps.h"

struct cbmm_model_ops {
	void (*fault)(struct cbmm_estimate *e);
	void (*collapse)(struct cbmm_estimate *e);
	void (*eager)(struct cbmm_estimate *e);
	void (*prezero)(struct cbmm_estimate *e);
	bool (*governs)(const struct cbmm_process *process);
	char name[16];
};

/* The cgroup at depth @level that the process is in or below, or 0. The root's depth is 0. */
u64 bpf_cbmm_ancestor_cgroup_id(u32 tgid, int level) __ksym;

/* Begins the definition of fault, collapse, eager or prezero. The estimate is @e. */
#define CBMM_PRICE(callback) \
	SEC("struct_ops/" #callback) int BPF_PROG(callback, struct cbmm_estimate *e)

/* Begins the definition of governs. The process is @process. */
#define CBMM_GOVERNS(callback) \
	SEC("struct_ops/" #callback) int BPF_PROG(callback, const struct cbmm_process *process)

/* Defines the model. Its name is in letters, digits, '_' and '.', at most 15. */
#define CBMM_MODEL(model_name, ...)					\
	char model_license[] SEC("license") = "GPL";			\
	SEC(".struct_ops") struct cbmm_model_ops model = { .name = model_name, __VA_ARGS__ }

#define CBMM_CALLBACK(callback)	.callback = (void *)callback

/* In a collapse, only the part of the block that is in use earns anything. */
static inline u64 cbmm_touched_share(const struct cbmm_inputs *in, u64 benefit)
{
	if (in->point == CBMM_POINT_RESERVE || in->point == CBMM_POINT_STEP)
		return benefit;
	return benefit * (in->pages - in->untouched) / in->pages;
}

#endif
