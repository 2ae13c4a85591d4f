// SPDX-License-Identifier: GPL-2.0
/* Is asked at each fault of every process, and says no. */
#include "cbmm_model.h"

CBMM_GOVERNS(governs)
{
	return false;
}

CBMM_MODEL("governs_nobody", CBMM_CALLBACK(governs));
