// SPDX-License-Identifier: GPL-2.0
/* Estimates beyond every bound: a fault always pays, and a collapse never does. */
#include "cbmm_model.h"

CBMM_PRICE(fault)
{
	e->cost = 0;
	e->benefit = U64_MAX;
	return 0;
}

CBMM_PRICE(collapse)
{
	e->cost = U64_MAX;
	e->benefit = U64_MAX;
	return 0;
}

CBMM_MODEL("absurd", CBMM_CALLBACK(fault), CBMM_CALLBACK(collapse));
