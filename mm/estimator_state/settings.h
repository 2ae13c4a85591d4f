/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_SETTINGS_H
#define _MM_ESTIMATOR_STATE_SETTINGS_H

#include <linux/compiler.h>
#include <linux/string.h>

enum cbmm_mode {
	CBMM_MODE_ON,
	CBMM_MODE_SHADOW,
	CBMM_MODE_OFF,
	NR_CBMM_MODES
};

struct cbmm_settings {
	enum cbmm_mode mode;
	/* A switch for each model */
	unsigned int huge;
	unsigned int prezero;
	unsigned int promote;
	unsigned int compact;
	unsigned int eager;
	unsigned int node;
	unsigned int fault_compact_us;
	unsigned int pool_max_mb;
	unsigned int promote_idle_percent;
	unsigned int promote_busy_percent;
	unsigned int eager_max_mb;
};

extern struct cbmm_settings cbmm_settings;
extern const char * const cbmm_mode_names[NR_CBMM_MODES];

/* The mode, or -EINVAL */
#define cbmm_parse_mode(name)	sysfs_match_string(cbmm_mode_names, name)

#define cbmm_setting(name)	READ_ONCE(cbmm_settings.name)

static inline bool cbmm_off(void)
{
	return cbmm_setting(mode) == CBMM_MODE_OFF;
}

#endif /* _MM_ESTIMATOR_STATE_SETTINGS_H */
