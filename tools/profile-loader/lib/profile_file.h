/* SPDX-License-Identifier: GPL-2.0 */
/* The PROFILE of a command line. */
#ifndef CBMM_PROFILE_FILE_H
#define CBMM_PROFILE_FILE_H

#include "profile.h"

/* Read a file, a preset or "-". If it is bad, print file:line: cause and exit. */
struct profile *read_profile_file(const char *name);

struct presets {
	const char **items;
	size_t count;
};

/* The names of those that are installed */
struct presets find_presets(void);

static inline bool profile_is_empty(const struct profile *profile)
{
	return !profile->rows.count && !profile->clear;
}

#endif
