/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CBMM_COMPAT_LIMITS_H
#define CBMM_COMPAT_LIMITS_H

#include_next <linux/limits.h>

#define U64_MAX	(~0ULL)

#endif
