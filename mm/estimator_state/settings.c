// SPDX-License-Identifier: GPL-2.0
/* The administrator's settings, and the keys behind which core mm keeps its hooks. */
#include <linux/mm_estimator.h>

#include "settings.h"

DEFINE_STATIC_KEY_FALSE(mm_estimator_in_use);
DEFINE_STATIC_KEY_FALSE(mm_estimator_placing);
DEFINE_STATIC_KEY_FALSE(mm_estimator_adopting);

struct cbmm_settings cbmm_settings __read_mostly = {
	.mode = CBMM_MODE_ON,
	.huge = 1,
	.prezero = 1,
	.promote = 1,
	.compact = 1,
	.eager = 1,
	.node = 1,
	.pool_max_mb = 64,
	.promote_idle_percent = 50,
	.promote_busy_percent = 1,
	.eager_max_mb = 1024,
};

const char * const cbmm_mode_names[NR_CBMM_MODES] = {
	[CBMM_MODE_ON] = "on",
	[CBMM_MODE_SHADOW] = "shadow",
	[CBMM_MODE_OFF] = "off",
};
