/* SPDX-License-Identifier: GPL-2.0 */
/* What would change the verdict of one decision. Each returns NULL if it has nothing to say. */
#ifndef CBMM_MARGINS_H
#define CBMM_MARGINS_H

#include "lib/record.h"

char *decision_margin(const struct record *decision);
/* A list of what it would take, beyond removing its reason. */
char *further_needs(const struct record *decision);

#endif
