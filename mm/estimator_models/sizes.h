/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_SIZES_H
#define _MM_ESTIMATOR_MODELS_SIZES_H

#include "models.h"

/* In a set of orders: the huge zero page may be mapped, but nothing allocated. */
#define CBMM_ZERO_PAGE_ONLY	1UL

unsigned long cbmm_orders_within(unsigned long orders, unsigned long page, unsigned long first,
				 unsigned long last);
bool cbmm_prefers(const struct cbmm_estimate *smaller, enum cbmm_reason smaller_reason,
		  const struct cbmm_estimate *best, enum cbmm_reason best_reason);
bool cbmm_zero_page_affordable(u64 size);
bool cbmm_zero_page_will_do(const struct cbmm_estimate *read, bool smaller_priced);
unsigned long cbmm_orders_left(bool governed, bool zero_page, unsigned long stock_orders);

#endif /* _MM_ESTIMATOR_MODELS_SIZES_H */
