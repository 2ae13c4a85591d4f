/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the counts of the TLB plugin, if the machine has it. */
#ifndef BENCH_TLB_H
#define BENCH_TLB_H

#include <inttypes.h>
#include <stdbool.h>

#include "../tlb/query.h"
#include "common.h"

static inline bool read_tlb_row(uint32_t index, struct tlb_row *row)
{
	struct tlb_query query = { .state = TLB_ASK, .index = index };

#ifdef __x86_64__
	asm volatile("movl %0, (%1)" : : "i" (TLB_ASK), "D" (&query) : "memory");
#endif
	*row = query.row;
	return query.state == TLB_ANSWERED;
}

/* Of the whole machine, as the clock is. Returns false without the plugin. */
static inline bool read_tlb_totals(struct tlb_counts *total)
{
	struct tlb_row row;
	uint32_t index;

	*total = (struct tlb_counts) {};
	for (index = 0; read_tlb_row(index, &row); index++) {
		total->misses += row.counts.misses;
		total->walks += row.counts.walks;
		total->steps += row.counts.steps;
		total->far_steps += row.counts.far_steps;
	}
	return index;
}

static inline void print_tlb_since(const struct tlb_counts *before)
{
	struct tlb_counts now;

	if (!read_tlb_totals(&now))
		return;
	printf("tlb_misses=%" PRIu64 " walks=%" PRIu64 " steps=%" PRIu64 " far_steps=%" PRIu64 "\n",
	       now.misses - before->misses, now.walks - before->walks,
	       now.steps - before->steps, now.far_steps - before->far_steps);
}

#endif
