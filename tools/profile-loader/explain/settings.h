/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's settings that overrule a profile. */
#ifndef CBMM_SETTINGS_H
#define CBMM_SETTINGS_H

#include "finding.h"
#include "lib/profile.h"
#include "lib/shmem.h"

/* Without a profile, check what the usual one needs. */
void find_setting_vetoes(struct findings *findings, const struct profile *profile);
/* Adds the setting, if any, that denies huge pages to @what, which is on @mount. */
void find_shmem_veto(struct findings *findings, const char *what, const struct shmem_mount *mount,
		     bool sysv);
/* Say on stderr what will keep @profile from working here. */
void warn_of_settings(const struct profile *profile);

#endif
