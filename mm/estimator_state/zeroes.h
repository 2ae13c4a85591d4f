/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_ZEROES_H
#define _MM_ESTIMATOR_STATE_ZEROES_H

#include <linux/highmem.h>

/* Could the shared zero page stand in for this one? */
static inline bool cbmm_page_is_zero(struct page *page)
{
	void *bytes;
	bool zero;

	if (PageHWPoison(page))
		return false;
	bytes = kmap_local_page(page);
	zero = !memchr_inv(bytes, 0, PAGE_SIZE);
	kunmap_local(bytes);
	return zero;
}

#endif /* _MM_ESTIMATOR_STATE_ZEROES_H */
