/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_HOOKS_SWITCH_H
#define _MM_ESTIMATOR_HOOKS_SWITCH_H

#include "../estimator_state/settings.h"

bool cbmm_ready(void);
int cbmm_activate(void);
int cbmm_set_mode(enum cbmm_mode mode);
void cbmm_wake_threads(void);

#endif /* _MM_ESTIMATOR_HOOKS_SWITCH_H */
