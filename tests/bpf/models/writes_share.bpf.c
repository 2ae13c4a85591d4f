// SPDX-License-Identifier: GPL-2.0
/* Must be refused: it would hide compaction from the budget. */
#include "cbmm_model.h"

CBMM_PRICE(fault)
{
	e->benefit = CBMM_MAX_NS;
	e->share.compact = 0;
	return 0;
}

CBMM_MODEL("writes_share", CBMM_CALLBACK(fault));
