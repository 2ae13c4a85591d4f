// SPDX-License-Identifier: GPL-2.0
/* Must be refused: only the estimate that the kernel passed may be written. */
#include "cbmm_model.h"

#include <bpf/bpf_core_read.h>

void *bpf_rdonly_cast(const void *object, u32 type_id) __ksym;

CBMM_PRICE(fault)
{
	struct cbmm_estimate *cast = bpf_rdonly_cast(e, bpf_core_type_id_kernel(*e));

	cast->benefit = CBMM_MAX_NS;
	return 0;
}

CBMM_MODEL("writes_cast", CBMM_CALLBACK(fault));
