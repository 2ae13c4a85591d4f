/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __ASM_CLEAR_NOCACHE_H
#define __ASM_CLEAR_NOCACHE_H

#include <asm/page.h>

/* Zero whole pages that nobody will read soon: clear_page() uses DC ZVA, or else STNP. */
static inline void clear_pages_nocache(void *start, size_t size)
{
	void *page;

	for (page = start; page < start + size; page += PAGE_SIZE)
		clear_page(page);
}

#endif /* __ASM_CLEAR_NOCACHE_H */
