/* SPDX-License-Identifier: GPL-2.0 */
/* systemd's units, and the files that have it load a profile again. All of these die on failure. */
#ifndef CBMM_UNITS_H
#define CBMM_UNITS_H

#include "profile.h"

struct unit {
	const char *name;	/* its own, not an alias */
	const char *cgroup;	/* NULL while it is not running */
};

/* If it @may_be_own, and is, systemctl is not run: the environment is then the unit's. */
struct unit find_unit(const char *typed, bool may_be_own);
/* A scope is never started again. */
bool unit_can_restart(const struct unit *unit);
/* Whether a profile is kept for it across reboots */
bool unit_persists(const struct unit *unit);
/* Dies unless only root can change this command, which systemd is to run as root. */
void check_own_path(void);
/* Have @profile loaded at each start of @unit: until the next boot, or for good. */
void keep_profile(const struct unit *unit, const struct profile *profile, bool persist);
/* Undo that. False if there was nothing to undo. */
bool forget_profile(const struct unit *unit);

/* The root slice, for which systemd need not be asked */
extern const struct unit whole_system;

#endif
