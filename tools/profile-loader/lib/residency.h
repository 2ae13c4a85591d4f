/* SPDX-License-Identifier: GPL-2.0 */
/* Which pages back a range of a process's memory. */
#ifndef CBMM_RESIDENCY_H
#define CBMM_RESIDENCY_H

#include <sys/types.h>

#include "spans.h"

#define MAX_ORDERS	16

struct page_scanner {
	pid_t pid;
	int pagemap;
	int page_flags;		/* -1 unless root, who alone sees sizes below a block's */
};

/* In bytes. The shared zero page does not count. */
struct residency {
	u64 resident;
	u64 by_order[MAX_ORDERS];
	DECLARE_ARRAY(u64, by_node);
};

struct page_scanner open_page_scanner(pid_t pid);
struct residency measure_residency(const struct page_scanner *scanner, const struct spans *spans);
/* Such as "64 MiB in 2 MiB pages, 12 KiB in 4 KiB pages", and "64 MiB on node 0". */
char *page_sizes_text(const struct page_scanner *scanner, const struct residency *residency);
char *nodes_text(const struct residency *residency);

#endif
