/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_REUSE_H
#define _MM_ESTIMATOR_ACTIONS_REUSE_H

#include <linux/mm.h>

void cbmm_reuse(struct vm_fault *vmf, struct folio *folio);

#endif /* _MM_ESTIMATOR_ACTIONS_REUSE_H */
