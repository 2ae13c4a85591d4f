/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the guest's processes apart, with no knowledge of its kernel's structures. */
#ifndef TLB_PROCESSES_H
#define TLB_PROCESSES_H

#include "mmu.h"

struct space *space_of_root(const struct ram *ram, uint64_t root);
/* 0 is the kernel's. NULL past the last. */
struct space *space_by_index(size_t index);

#endif
