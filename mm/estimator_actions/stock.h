/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_STOCK_H
#define _MM_ESTIMATOR_ACTIONS_STOCK_H

#include <linux/mm_types.h>

void cbmm_stock_add(struct folio *folio);
struct folio *cbmm_stock_take(int node);
struct folio *cbmm_stock_buy(int node, struct mm_struct *mm);
unsigned int cbmm_stock_release(int node, unsigned long start_pfn, unsigned long end_pfn);

#endif /* _MM_ESTIMATOR_ACTIONS_STOCK_H */
