// SPDX-License-Identifier: GPL-2.0
/*
 * The policy of the eBPF-mm thesis: a map gives, for each chosen process, the
 * benefit of each page size in each range of addresses. The costs, and the choice
 * among the sizes that pay, are left to the kernel.
 *
 *	cbmm model load ranges
 *	cbmm model add PID PROFILE
 */
#include "cbmm_model.h"

struct range_array {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_INNER_MAP);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct cbmm_range));
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__uint(max_entries, 1024);
	__type(key, u32);
	__array(values, struct range_array);
} processes SEC(".maps");

static void *ranges_of(u32 tgid)
{
	return bpf_map_lookup_elem(&processes, &tgid);
}

/* The benefit of the range of this size in which the page starts, by binary search. */
static u64 benefit_in(void *ranges, u64 size, u64 address)
{
	const struct cbmm_range *range;
	u32 last = 0;

	for (u32 step = CBMM_MAX_RANGES / 2; step; step /= 2) {
		u32 index = last + step;

		range = bpf_map_lookup_elem(ranges, &index);
		if (range && (range->page_size == size ? range->start <= address :
							 range->page_size < size))
			last = index;
	}
	range = bpf_map_lookup_elem(ranges, &last);
	if (!range || range->page_size != size || address < range->start || address >= range->end)
		return 0;
	return range->benefit;
}

static void price(struct cbmm_estimate *e)
{
	void *ranges = ranges_of(e->in.process.tgid);

	/* A step pays by the faults that it saves, whatever its size. */
	if (ranges && e->in.point != CBMM_POINT_STEP)
		e->benefit = cbmm_touched_share(&e->in, benefit_in(ranges, e->in.size, e->in.address));
}

CBMM_GOVERNS(governs)
{
	return !!ranges_of(process->tgid);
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

CBMM_MODEL("ranges", CBMM_CALLBACK(governs), CBMM_CALLBACK(fault), CBMM_CALLBACK(collapse));
