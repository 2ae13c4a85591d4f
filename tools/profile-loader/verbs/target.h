/* SPDX-License-Identifier: GPL-2.0 */
/* Whom a verb is about: a PID, or one of --cgroup, --unit and --system. */
#ifndef CBMM_TARGET_H
#define CBMM_TARGET_H

#include "lib/holder.h"
#include "lib/units.h"
#include "verb.h"

#define CGROUP_OPTION	VALUE_OPTION("cgroup")
#define UNIT_OPTION	VALUE_OPTION("unit")
#define SYSTEM_OPTION	{ "system", no_argument, NULL, 0 }
#define TARGET_USAGE	"PID | --cgroup PATH | --unit NAME | --system"
#define TARGET_HELP								\
	"  --cgroup PATH  a cgroup, and all below it\n"				\
	"  --unit NAME    the cgroup of a systemd service, scope or slice\n"	\
	"  --system       the root cgroup: every process\n"

struct target {
	struct holder holder;	/* empty for a unit that is not running */
	struct unit unit;	/* nameless unless it is a unit or the system */
};

/* These follow parse_arguments(). @pid is that argument, or NULL. */
bool names_a_cgroup(void);
struct target parse_target(const struct verb *verb, const char *pid);
/* The same, for a verb that has nothing to say of a unit that is not running. */
struct holder parse_holder(const struct verb *verb, const char *pid);

#endif
