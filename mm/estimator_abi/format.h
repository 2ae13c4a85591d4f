/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ABI_FORMAT_H
#define _MM_ESTIMATOR_ABI_FORMAT_H

#include "../estimator_state/decision.h"

struct seq_file;

void cbmm_show_decision(struct seq_file *m, const struct cbmm_decision *d, bool whole);

#endif /* _MM_ESTIMATOR_ABI_FORMAT_H */
