/* SPDX-License-Identifier: GPL-2.0 */
/* cbmm show --map: what each row asked for, beside what its memory got. */
#ifndef CBMM_MAP_H
#define CBMM_MAP_H

#include "subject.h"

void print_map(const struct subject *subject);

#endif
