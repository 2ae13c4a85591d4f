/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_ZEROES_H
#define _MM_ESTIMATOR_STATE_ZEROES_H

#include <linux/highmem.h>

/* Could the shared zero page stand in for this one? */
static inline bool cbmm_page_is_zero(struct page *page)
{
	unsigned long *words;
	bool zero;

	if (PageHWPoison(page))
		return false;
	words = kmap_local_page(page);
	/* Most pages in use show it at once, in a fraction of the call's time. */
	zero = !READ_ONCE(*words) && !memchr_inv(words, 0, PAGE_SIZE);
	kunmap_local(words);
	return zero;
}

#endif /* _MM_ESTIMATOR_STATE_ZEROES_H */
