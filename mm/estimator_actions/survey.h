/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_SURVEY_H
#define _MM_ESTIMATOR_ACTIONS_SURVEY_H

#include "../estimator_state/decision.h"
#include "../estimator_state/process.h"
#include "gather.h"

#define CBMM_SURVEY_KEEPS	64

/* One round of promotion for one process. */
struct cbmm_survey {
	unsigned long cursor;
	unsigned long end;
	unsigned long changed;	/* the flags of the changes that it follows */
	u64 spent_ns;
	u64 worked_ns;		/* on its blocks, since */
	u64 floor;		/* once overflowed: the worth of the worst block kept */
	unsigned int untouched;	/* blocks that are demand for the pool */
	unsigned int held;	/* pages that keep a block waiting by another reference */
	unsigned int nr;
	bool whole;		/* it covers all of the address space */
	bool overflowed;	/* there are more blocks than were kept */
	bool waiting;		/* a block was refused for a reason that may pass */
	bool unsampled;		/* or because its use is not known */
	bool promoted;
	bool failed;
	bool drained;		/* the LRU batches of all CPUs */
	bool beyond_own_work;	/* the next step is too long for the process to take */
	bool gathering;		/* a block is being promoted in pieces */
	bool awaits_stock;	/* for the block that was decided on last */
	struct cbmm_decision decision;
	struct cbmm_gather gather;
	struct cbmm_candidate best[2 * CBMM_SURVEY_KEEPS];	/* in the end, best last */
};

bool cbmm_survey_step(struct mm_estimator *est, struct cbmm_survey *survey, unsigned int most);
bool cbmm_worth_retrying(const struct cbmm_decision *d);

#endif /* _MM_ESTIMATOR_ACTIONS_SURVEY_H */
