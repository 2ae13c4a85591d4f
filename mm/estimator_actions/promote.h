/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_PROMOTE_H
#define _MM_ESTIMATOR_ACTIONS_PROMOTE_H

int cbmm_promote_init(void);
int cbmm_promote_start(void);
void cbmm_promote_stop(void);

#endif /* _MM_ESTIMATOR_ACTIONS_PROMOTE_H */
