// SPDX-License-Identifier: GPL-2.0
/* Must be refused: its decisions would pass for those of the built-in models. */
#include "cbmm_model.h"

CBMM_PRICE(fault)
{
	e->benefit = CBMM_MAX_NS;
	return 0;
}

CBMM_MODEL("builtin", CBMM_CALLBACK(fault));
