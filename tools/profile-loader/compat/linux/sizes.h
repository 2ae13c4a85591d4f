/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CBMM_COMPAT_SIZES_H
#define CBMM_COMPAT_SIZES_H

#define SZ_1K	0x00000400
#define SZ_4K	0x00001000
#define SZ_512K	0x00080000
#define SZ_1M	0x00100000
#define SZ_4M	0x00400000
#define SZ_8M	0x00800000

#endif
