/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_MODELS_EAGER_H
#define _MM_ESTIMATOR_MODELS_EAGER_H

#include <linux/sizes.h>

#include "models.h"

/* The most that one decision covers, and that is done under one hold of mmap_lock */
#define CBMM_EAGER_CHUNK	SZ_2M

extern const struct cbmm_model cbmm_eager_model;

bool cbmm_ends_eager_call(enum cbmm_reason reason);

#endif /* _MM_ESTIMATOR_MODELS_EAGER_H */
