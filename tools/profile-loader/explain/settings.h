/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's settings that overrule a profile. */
#ifndef CBMM_SETTINGS_H
#define CBMM_SETTINGS_H

#include "finding.h"
#include "lib/profile.h"

/* Without a profile, check what the usual one needs. */
void find_setting_vetoes(struct findings *findings, const struct profile *profile);
/* Say on stderr what will keep @profile from working here. */
void warn_of_settings(const struct profile *profile);

#endif
