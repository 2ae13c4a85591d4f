/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_CACHE_H
#define _MM_ESTIMATOR_STATE_CACHE_H

#include <linux/mm_types.h>

bool cbmm_droppable(struct folio *folio);
void cbmm_sample_refaults(int node);
u32 cbmm_cache_chance(int node);

#endif /* _MM_ESTIMATOR_STATE_CACHE_H */
