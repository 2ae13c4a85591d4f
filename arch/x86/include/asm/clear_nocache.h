/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_CLEAR_NOCACHE_H
#define _ASM_X86_CLEAR_NOCACHE_H

#include <linux/kmsan-checks.h>
#include <linux/types.h>
#include <asm/barrier.h>

/* Zero whole pages that nobody will read soon, without evicting what is cached. */
static inline void clear_pages_nocache(void *start, size_t size)
{
	void *line;

	kmsan_unpoison_memory(start, size);
	for (line = start; line < start + size; line += 64)
		asm volatile(".irp offset, 0, 8, 16, 24, 32, 40, 48, 56\n\t"
			     "movnti %1, \\offset(%0)\n\t"
			     ".endr"
			     : : "r" (line), "r" (0UL) : "memory");
	/* Non-temporal stores are weakly ordered: an unlock would not publish them. */
	wmb();
}

#endif /* _ASM_X86_CLEAR_NOCACHE_H */
