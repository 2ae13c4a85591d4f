/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a guest reads the plugin's counts. It stores TLB_ASK in a query, with one
 * particular instruction, and the plugin answers in place. On any other machine
 * that is just a store. The first query starts the model.
 */
#ifndef TLB_QUERY_H
#define TLB_QUERY_H

#include <stdint.h>

#define TLB_ASK		0x3f424c54
#define TLB_ANSWERED	0
#define TLB_NO_SUCH_ROW	1

/* movl $TLB_ASK, (%rdi) */
#define TLB_ASK_BYTES	"\xc7\x07TLB?"

struct tlb_counts {
	uint64_t misses;	/* in the first level */
	uint64_t walks;		/* misses in both levels */
	uint64_t steps;		/* entries that the walks read */
	uint64_t far_steps;	/* those that were not in the core's own caches */
};

struct tlb_row {
	char program[32];
	struct tlb_counts counts;
};

/* Row 0 is for the kernel's addresses, and each other one for a process's. */
struct tlb_query {
	uint32_t state;
	uint32_t index;
	struct tlb_row row;
} __attribute__((aligned(128)));	/* and so within one page */

#endif
