/* SPDX-License-Identifier: GPL-2.0 */
/* What cbmm doctor says of the machine, short of a veto. */
#ifndef CBMM_SURROUNDINGS_H
#define CBMM_SURROUNDINGS_H

#include "finding.h"

void print_surroundings(void);
/* What limits a profile's gain, or one of the tools, without overruling it. */
void find_surrounding_notes(struct findings *notes);

#endif
