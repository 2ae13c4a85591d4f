/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_COLLAPSE_H
#define _MM_ESTIMATOR_MODELS_COLLAPSE_H

#include "models.h"

extern const struct cbmm_model cbmm_collapse_model;

u64 cbmm_next_patience(u64 patience_ns, u64 lasted_ns);

#endif /* _MM_ESTIMATOR_MODELS_COLLAPSE_H */
