// SPDX-License-Identifier: GPL-2.0
/*
 * What each region of a process has shown of its density.
 *
 * A region is what one density row covers of the heap, of the mappings of one length,
 * or of all else. Regions are hashed, and two that collide share their evidence.
 * Updates are not serialised: a race loses one touch.
 */
#include <linux/hash.h>

#include "beliefs.h"
#include "binding.h"

static_assert(PROFILE_AUTO == CBMM_UNKNOWN);

/* Under RCU */
static unsigned long kind_of_memory(struct cbmm_regions *regions, unsigned long address)
{
	unsigned long until = address + PAGE_SIZE;
	struct cbmm_mapping mapping __uninitialized;

	if (address >= READ_ONCE(regions->heap_start) && address < cbmm_heap_end(regions))
		return ULONG_MAX;
	return cbmm_name_at(regions, address, &until, &mapping) ? mapping.length : 0;
}

static __always_inline const struct cbmm_row *row_at(struct mm_estimator *est,
						     const struct cbmm_binding *binding, int table,
						     unsigned long address)
{
	unsigned long until = address + PAGE_SIZE;

	return cbmm_lookup(cbmm_profile_of(binding), &est->regions, table, address, &until);
}

/* False unless the page at @address grows by steps: it has a density row, and some worth. */
bool cbmm_region_at(struct mm_estimator *est, unsigned long address, struct cbmm_region *region)
{
	const struct cbmm_row *row, *huge, *bloat;
	const struct cbmm_binding *binding;
	unsigned int slot;

	guard(rcu)();
	binding = cbmm_binding_in_force(est);
	row = row_at(est, binding, CBMM_TABLE_DENSITY, address);
	huge = row ? row_at(est, binding, PMD_ORDER, address) : NULL;
	if (!huge || !huge->ns)
		return false;
	bloat = row_at(est, binding, CBMM_TABLE_BLOAT, address);

	region->row = cbmm_row_number(binding, row);
	region->binding_id = binding->id;
	slot = hash_long(kind_of_memory(&est->regions, address), CBMM_BELIEF_BITS) + region->row;
	region->kept = &est->growth.beliefs[slot % ARRAY_SIZE(est->growth.beliefs)];
	region->density = (struct cbmm_density) {
		.belief = data_race(*region->kept),	/* see above */
		.stated = row->share,
		.bloat = bloat ? bloat->share : CBMM_DEFAULT_BLOAT,
		.block = HPAGE_PMD_NR,
	};
	return true;
}

/*
 * True only if every block of the aligned range needs a run of faults before it gets a huge
 * page. Locked memory does not grow by steps, and the VMAs are not at hand to rule it out.
 */
bool cbmm_must_prove_dense(struct mm_estimator *est, unsigned long start, unsigned long end)
{
	struct cbmm_region region __uninitialized;

	if (!cbmm_grows(est) || READ_ONCE(est->mm->locked_vm) ||
	    !cbmm_region_at(est, start, &region) || !cbmm_dense_from(&region.density))
		return false;
	guard(rcu)();
	return end - start == PMD_SIZE ||
	       cbmm_alike_until(cbmm_profile_in_force(est), &est->regions, start, end) == end;
}

/* Keep what the models have changed. A belief that has settled is not written at all. */
void cbmm_region_learned(const struct cbmm_region *region)
{
	const struct cbmm_belief *now = &region->density.belief;
	struct cbmm_belief *kept = region->kept;

	if (READ_ONCE(kept->proven) != now->proven)
		WRITE_ONCE(kept->proven, now->proven);
	if (READ_ONCE(kept->trust) != now->trust)
		WRITE_ONCE(kept->trust, now->trust);
	if (READ_ONCE(kept->missed) != now->missed)
		WRITE_ONCE(kept->missed, now->missed);
}

/* A new profile has other regions. */
void cbmm_beliefs_reset(struct mm_estimator *est)
{
	memset(est->growth.beliefs, 0, sizeof(est->growth.beliefs));
	WRITE_ONCE(est->growth.bare_block, 0);
}

void cbmm_beliefs_fork(struct mm_estimator *est, struct mm_estimator *parent)
{
	memcpy(est->growth.beliefs, parent->growth.beliefs, sizeof(est->growth.beliefs));
}

/* Promotion has found a block of the region full. */
void cbmm_block_filled(struct mm_estimator *est, unsigned long address)
{
	struct cbmm_region region;

	if (!cbmm_grows(est) || !cbmm_region_at(est, address, &region))
		return;
	cbmm_guess_ended(&region.density, CBMM_BY_COPY, true);
	cbmm_region_learned(&region);
}
