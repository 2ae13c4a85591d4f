/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_POOL_H
#define _MM_ESTIMATOR_ACTIONS_POOL_H

#include <linux/mm_types.h>

/* All amounts are huge pages. */
int cbmm_pool_init(void);
struct folio *cbmm_pool_take(int node, struct mm_struct *mm);
bool cbmm_pool_may_fill(int node);
bool cbmm_pool_under_way(int node);
bool cbmm_pool_is_stock(int node);
long cbmm_pool_fill_step(int node, bool from_stock, bool own);
unsigned int cbmm_pool_trim(int node, unsigned int keep);
unsigned int cbmm_pool_reclaim(int node);
unsigned int cbmm_pool_evict(unsigned long start_pfn, unsigned long end_pfn);
void cbmm_pool_pause(bool pause);

#endif /* _MM_ESTIMATOR_ACTIONS_POOL_H */
