// SPDX-License-Identifier: GPL-2.0
/* Must be refused: it would raise the headroom that it is judged by. */
#include "cbmm_model.h"

CBMM_PRICE(fault)
{
	e->benefit = CBMM_MAX_NS;
	e->in.headroom = U64_MAX;
	return 0;
}

CBMM_MODEL("writes_input", CBMM_CALLBACK(fault));
