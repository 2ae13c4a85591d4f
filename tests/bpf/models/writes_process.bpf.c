// SPDX-License-Identifier: GPL-2.0
/* Must be refused: the process is read-only. */
#include "cbmm_model.h"

CBMM_GOVERNS(governs)
{
	((struct cbmm_process *)process)->tgid = 1;
	return true;
}

CBMM_MODEL("writes_process", CBMM_CALLBACK(governs));
