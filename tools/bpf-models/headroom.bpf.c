// SPDX-License-Identifier: GPL-2.0
/*
 * Huge pages for a cgroup while it has memory to spare, with no profile:
 *
 *	cbmm model load headroom
 *	cbmm model add /sys/fs/cgroup/system.slice/db.service 512M
 */
#include "cbmm_model.h"

/* About 10 ms for 2 MiB, which pays for zeroing and for most compaction. */
#define BENEFIT_NS_PER_BYTE	5
#define MAX_DEPTH		16

/* The headroom that each chosen cgroup is to keep. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, u64);
	__type(value, u64);
} cgroups SEC(".maps");

/* The entry of the nearest chosen cgroup at or above the process, or NULL. */
static const u64 *reserve_of(u32 tgid)
{
	const u64 *nearest = NULL;

	for (int level = 0; level < MAX_DEPTH; level++) {
		u64 id = bpf_cbmm_ancestor_cgroup_id(tgid, level);

		if (!id)
			break;
		nearest = bpf_map_lookup_elem(&cgroups, &id) ?: nearest;
	}
	return nearest;
}

static void price(struct cbmm_estimate *e)
{
	const u64 *reserve = reserve_of(e->in.process.tgid);

	if (!reserve)
		return;
	e->benefit = cbmm_touched_share(&e->in, e->in.size * BENEFIT_NS_PER_BYTE);
	/* Not 0, which would be reported as a missing row. */
	if (e->in.headroom < e->in.size || e->in.headroom - e->in.size < *reserve)
		e->benefit = 1;
}

CBMM_GOVERNS(governs)
{
	return !!reserve_of(process->tgid);
}

CBMM_PRICE(fault)
{
	price(e);
	return 0;
}

CBMM_PRICE(collapse)
{
	price(e);
	return 0;
}

CBMM_MODEL("headroom", CBMM_CALLBACK(governs), CBMM_CALLBACK(fault), CBMM_CALLBACK(collapse));
