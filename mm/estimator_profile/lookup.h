/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_LOOKUP_H
#define _MM_ESTIMATOR_PROFILE_LOOKUP_H

#include "profile.h"
#include "regions.h"

/* All under RCU. The profile may be NULL. */
const struct cbmm_row *cbmm_lookup(const struct cbmm_profile *profile,
				   struct cbmm_regions *regions, int table, unsigned long address,
				   unsigned long *until);
u64 cbmm_lookup_worth(const struct cbmm_profile *profile, struct cbmm_regions *regions,
		      unsigned long start, int order, u64 most_ns, const struct cbmm_row **best);
u64 cbmm_lookup_limit(const struct cbmm_profile *profile, struct cbmm_regions *regions, int table,
		      unsigned long start, unsigned long end, u64 fallback);

#endif /* _MM_ESTIMATOR_PROFILE_LOOKUP_H */
