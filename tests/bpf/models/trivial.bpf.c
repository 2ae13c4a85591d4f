// SPDX-License-Identifier: GPL-2.0
/* Is asked at each fault that is decided, and changes nothing. */
#include "cbmm_model.h"

CBMM_PRICE(fault)
{
	return 0;
}

CBMM_MODEL("trivial", CBMM_CALLBACK(fault));
