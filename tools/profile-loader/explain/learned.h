/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CBMM_LEARNED_H
#define CBMM_LEARNED_H

#include "subject.h"

/* The subject's profile, with rows before each "auto" one for what sampling has shown. */
void print_learned(const struct subject *subject);

#endif
