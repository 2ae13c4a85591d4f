/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps the estimator from being asked at all. */
#ifndef CBMM_VETOES_H
#define CBMM_VETOES_H

#include "coverage.h"
#include "finding.h"

/* How to keep this program from calling prctl(PR_SET_THP_DISABLE) */
const char *prctl_fix(const char *program);
/* The machine's settings, and what applies to the whole process. */
void find_process_vetoes(struct findings *findings, const struct subject *subject);
/* Why a row matches nothing, or cannot act on its memory inside @window. */
void find_row_vetoes(struct findings *findings, const struct subject *subject,
		     const struct coverage *coverage, struct span window);
/* The mappings in @where that are not governed; if @notable, not the small ones or code. */
void find_foreign_memory(struct findings *findings, const struct subject *subject,
			 const struct spans *where, bool notable);

#endif
