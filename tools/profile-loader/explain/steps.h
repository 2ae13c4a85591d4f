/* SPDX-License-Identifier: GPL-2.0 */
/* The density rows that the rest of their profile leaves without steps. */
#ifndef CBMM_STEPS_H
#define CBMM_STEPS_H

#include "finding.h"
#include "lib/profile.h"

/* Add a finding if the other rows allow @density no step, whatever the process maps. */
void find_step_veto(struct findings *findings, const struct profile *profile,
		    const struct row *density);
/* Say on stderr which density rows can give no step. */
void warn_of_idle_density(const struct profile *profile);

#endif
