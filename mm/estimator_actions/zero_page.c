// SPDX-License-Identifier: GPL-2.0
/* Holding the huge zero page beforehand, for reads that are refused a page of their own. */
#include <linux/sched/mm.h>

#include "../estimator_models/sizes.h"
#include "zero_page.h"

static bool pmd_size_enabled(void)
{
	unsigned long orders = READ_ONCE(huge_anon_orders_always) |
			       READ_ONCE(huge_anon_orders_madvise);

	if (hugepage_global_enabled())
		orders |= READ_ONCE(huge_anon_orders_inherit);
	return orders & BIT(PMD_ORDER);
}

/* Not from a fault: making the huge zero page is a stall. It gets a free block, or none. */
void cbmm_hold_zero_page(struct mm_estimator *est)
{
	unsigned int flags;

	if (!cbmm_zero_page_affordable(PMD_SIZE) || !cbmm_governs(est) || !pmd_size_enabled() ||
	    !transparent_hugepage_use_zero_page())
		return;
	/* No reclaim, and without I/O no compaction. GFP_TRANSHUGE keeps it from the reserves. */
	flags = memalloc_flags_save(PF_MEMALLOC | PF_MEMALLOC_NOIO);
	mm_get_huge_zero_folio(est->mm);
	memalloc_flags_restore(flags);
}
