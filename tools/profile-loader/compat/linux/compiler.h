/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CBMM_COMPAT_COMPILER_H
#define CBMM_COMPAT_COMPILER_H

#define __printf(string, first)	__attribute__((__format__(printf, string, first)))
#define __noreturn		__attribute__((__noreturn__))

#endif
