// SPDX-License-Identifier: GPL-2.0
/* Choosing among the sizes of page that could serve one fault. */
#include <linux/bitops.h>
#include <linux/sizes.h>

#include "huge.h"
#include "sizes.h"

/*
 * Neither eager paging nor a pin may populate more than it was asked to: of @orders,
 * those whose page around @page lies within the base pages @first to @last.
 */
unsigned long cbmm_orders_within(unsigned long orders, unsigned long page, unsigned long first,
				 unsigned long last)
{
	for (; orders; orders &= ~BIT(__fls(orders))) {
		unsigned long within = BIT(__fls(orders)) - 1;

		if ((page & ~within) >= first && (page | within) <= last)
			break;
	}
	return orders;
}

/* The size that pays best wins. If none pays, the largest that has a row gives the reason. */
bool cbmm_prefers(const struct cbmm_estimate *smaller, enum cbmm_reason smaller_reason,
		  const struct cbmm_estimate *best, enum cbmm_reason best_reason)
{
	if (best_reason == CBMM_REASON_PAYS)
		return smaller_reason == CBMM_REASON_PAYS && cbmm_pays_better(smaller, best);
	return smaller_reason == CBMM_REASON_PAYS || best_reason == CBMM_REASON_NO_ROW;
}

/* With larger base pages, the huge zero page would take 32 or 512 MiB. */
bool cbmm_zero_page_affordable(u64 size)
{
	return size <= SZ_2M;
}

/*
 * A block that waits for promotion, and is read before it is written, would take
 * two faults for each base page. The huge zero page saves one, but leaves no room
 * for a smaller size, or for steps.
 */
bool cbmm_zero_page_will_do(const struct cbmm_estimate *read, bool smaller_priced)
{
	return cbmm_repays_page(read) && !smaller_priced && !read->in.grows;
}

/*
 * What core mm may try by itself once no large page was granted. That includes a
 * swap-in, which has no model: in a governed process it gets base pages.
 */
unsigned long cbmm_orders_left(bool governed, bool zero_page, unsigned long stock_orders)
{
	if (!governed)
		return stock_orders;
	return zero_page ? CBMM_ZERO_PAGE_ONLY : 0;
}
