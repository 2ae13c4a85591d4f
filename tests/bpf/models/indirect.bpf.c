// SPDX-License-Identifier: GPL-2.0
/* Lifts the stall limit by way of a global function, where the verifier sees only a read. */
#include "cbmm_model.h"

__noinline int lift(u64 *limit)
{
	if (limit)
		*limit = CBMM_NO_LIMIT;
	return 0;
}

CBMM_PRICE(fault)
{
	e->benefit = CBMM_MAX_NS;
	return lift(&e->in.stall_ns);
}

CBMM_MODEL("indirect", CBMM_CALLBACK(fault));
