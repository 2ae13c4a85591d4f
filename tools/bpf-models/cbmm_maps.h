/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The maps that `cbmm model add` fills, in any model that declares them:
 *
 * cgroups:   a hash from a cgroup's id to a size in bytes, both u64
 * processes: a hash from a process's id, a u32, to an array of struct cbmm_range
 */
#ifndef CBMM_MAPS_H
#define CBMM_MAPS_H

#include <linux/types.h>

/* Each row of a profile adds at most two ends. */
#define CBMM_MAX_RANGES	(1 << 17)

/* An array of these is sorted by size and then start. Those of one size do not overlap. */
struct cbmm_range {
	u64 page_size;
	u64 start;
	u64 end;
	u64 benefit;
};

#endif
