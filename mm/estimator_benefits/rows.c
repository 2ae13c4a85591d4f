// SPDX-License-Identifier: GPL-2.0
/* Benefits from the huge and eager rows of the process's profile. */
#include "../estimator_state/binding.h"
#include "source.h"

static_assert(PROFILE_WHOLE == CBMM_CERTAIN);

static bool cite(struct cbmm_benefit *benefit, const struct cbmm_binding *binding,
		 const struct cbmm_row *row)
{
	benefit->binding_id = binding ? binding->id : 0;
	benefit->row = cbmm_row_number(binding, row);
	return row;
}

static bool rows_page(struct mm_estimator *est, unsigned long address, int order,
		      struct cbmm_benefit *benefit)
{
	const struct cbmm_binding *binding = cbmm_binding_in_force(est);
	const struct cbmm_row *row;

	benefit->worth_ns = cbmm_lookup_worth(cbmm_profile_of(binding), &est->regions, address,
					      order, CBMM_MAX_NS, &row);
	return cite(benefit, binding, row);
}

static u64 rows_bound(struct mm_estimator *est, unsigned long address, unsigned long *until)
{
	const struct cbmm_profile *profile = cbmm_profile_in_force(est);
	const struct cbmm_row *row = cbmm_lookup(profile, &est->regions, PMD_ORDER, address, until);

	if ((!row || !row->ns) && *until >= address + PMD_SIZE)
		return 0;
	*until = address + PMD_SIZE;
	return cbmm_lookup_worth(profile, &est->regions, address, PMD_ORDER, CBMM_MAX_NS, &row);
}

static bool rows_populates(struct mm_estimator *est)
{
	return cbmm_has_rows(cbmm_profile_in_force(est), CBMM_TABLE_EAGER);
}

static bool rows_populating(struct mm_estimator *est, unsigned long address, unsigned long *until,
			    struct cbmm_benefit *benefit)
{
	const struct cbmm_binding *binding = cbmm_binding_in_force(est);
	const struct cbmm_row *row = cbmm_lookup(cbmm_profile_of(binding), &est->regions,
						 CBMM_TABLE_EAGER, address, until);

	benefit->chance = row ? row->share : 0;
	return cite(benefit, binding, row);
}

const struct cbmm_source cbmm_row_source = {
	.page = rows_page,
	.bound = rows_bound,
	.populates = rows_populates,
	.populating = rows_populating,
};
