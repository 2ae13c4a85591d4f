/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_HOOKS_MAPPINGS_H
#define _MM_ESTIMATOR_HOOKS_MAPPINGS_H

void cbmm_drop_stale_names(void);

#endif /* _MM_ESTIMATOR_HOOKS_MAPPINGS_H */
