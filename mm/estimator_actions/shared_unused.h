/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SHARED_UNUSED_H
#define _MM_ESTIMATOR_ACTIONS_SHARED_UNUSED_H

#include "../estimator_state/object.h"

struct folio *cbmm_first_cached(struct inode *inode, unsigned long block);
bool cbmm_may_drop_from(struct inode *inode, unsigned long block);
unsigned int cbmm_shared_zeroes(struct inode *inode, unsigned long block, unsigned int stride);
bool cbmm_drop_shared_zeroes(struct inode *inode, unsigned long block, unsigned int *dropped);

#endif /* _MM_ESTIMATOR_ACTIONS_SHARED_UNUSED_H */
