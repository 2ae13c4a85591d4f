/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CBMM_COMPAT_CTYPE_H
#define CBMM_COMPAT_CTYPE_H

#include <ctype.h>

#endif
