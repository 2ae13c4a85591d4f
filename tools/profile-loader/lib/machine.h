/* SPDX-License-Identifier: GPL-2.0 */
/* This machine's page sizes and settings. */
#ifndef CBMM_MACHINE_H
#define CBMM_MACHINE_H

#include "base.h"

#define CBMM_SYSFS	"/sys/kernel/mm/cbmm"
#define CBMM_DEBUGFS	"/sys/kernel/debug/cbmm"
#define THP_SYSFS	"/sys/kernel/mm/transparent_hugepage"
#define NO_CBMM		"this kernel has no CBMM (CONFIG_CBMM)"

unsigned int page_shift(void);
unsigned int pmd_order(void);

static inline u64 order_size(unsigned int order)
{
	return 1ULL << (page_shift() + order);
}

bool kernel_has_cbmm(void);
bool node_has_memory(unsigned int node);
/* The word in brackets, in a file such as "always [madvise] never"; or NULL. */
char *read_choice(const char *path);
/* "on", "shadow" or "off"; NULL if the kernel does not say. */
char *cbmm_mode(void);
/* The name of the loaded BPF model, or NULL. */
char *bpf_model(void);
/* Does this file under CBMM_SYSFS read 0? */
bool setting_is_zero(const char *name);

struct thp_setting {
	const char *value;	/* "always", "madvise" or "never"; NULL without THP */
	const char *file;	/* the one that decides: the size's own, or the one it inherits */
};

struct thp_setting thp_setting(unsigned int order);

#endif
