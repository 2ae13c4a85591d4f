// SPDX-License-Identifier: GPL-2.0
/* Prezeroing costs just what the built-in model says that it saves, so it never pays. */
#include "cbmm_model.h"

CBMM_PRICE(prezero)
{
	e->cost = e->benefit ?: 1;
	return 0;
}

CBMM_MODEL("no_pool", CBMM_CALLBACK(prezero));
