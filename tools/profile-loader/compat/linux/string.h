/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CBMM_COMPAT_STRING_H
#define CBMM_COMPAT_STRING_H

#include <string.h>
#include <strings.h>

#endif
