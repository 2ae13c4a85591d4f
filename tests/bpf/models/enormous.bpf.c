// SPDX-License-Identifier: GPL-2.0
/* Everything is worth the most that can be, and costs the least. */
#include "cbmm_model.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, u64);
	__type(value, u64);
} cgroups SEC(".maps");

CBMM_GOVERNS(governs)
{
	u64 id = process->cgroup_id;

	return !!bpf_map_lookup_elem(&cgroups, &id);
}

static int overrate(struct cbmm_estimate *e)
{
	e->cost = 1;
	e->benefit = CBMM_MAX_NS;
	return 0;
}

CBMM_PRICE(fault)
{
	return overrate(e);
}

CBMM_PRICE(collapse)
{
	return overrate(e);
}

CBMM_PRICE(eager)
{
	return overrate(e);
}

CBMM_PRICE(prezero)
{
	return overrate(e);
}

CBMM_MODEL("enormous", CBMM_CALLBACK(governs), CBMM_CALLBACK(fault), CBMM_CALLBACK(collapse),
	   CBMM_CALLBACK(eager), CBMM_CALLBACK(prezero));
