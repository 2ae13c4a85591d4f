/* SPDX-License-Identifier: GPL-2.0 */
/* The estimator's decisions, in words. */
#ifndef CBMM_REASONS_H
#define CBMM_REASONS_H

#include "finding.h"
#include "lib/record.h"

/* Whether this is about taking a guess back, where a grant is the bad news. */
bool is_review(const struct record *line);
bool is_of_shared_memory(const struct record *line);
/* Such as "At page faults". */
const char *point_text(const char *point);
/* Each reason that a line of mm_decisions counts, with what would change it. */
struct findings explain_reasons(const struct record *line);
/* The verdict of a decision, with its benefit and each submodel's share of its cost. */
char *decision_text(const struct record *decision);

#endif
