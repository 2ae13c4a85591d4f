// SPDX-License-Identifier: GPL-2.0
/* Prints the TLB plugin's counts for each process. The first call starts the model. */
#include "tlb.h"

int main(void)
{
	struct tlb_row row;
	uint32_t index;

	for (index = 0; read_tlb_row(index, &row); index++)
		printf("program=%s tlb_misses=%" PRIu64 " walks=%" PRIu64 " steps=%" PRIu64
		       " far_steps=%" PRIu64 "\n", row.program, row.counts.misses,
		       row.counts.walks, row.counts.steps, row.counts.far_steps);
	if (!index)
		errx(1, "this machine has no TLB plugin: boot it with scripts/vm --tlb");
	return 0;
}
