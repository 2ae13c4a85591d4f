/* SPDX-License-Identifier: GPL-2.0 */
/* Which memory each row of a profile decides about. */
#ifndef CBMM_COVERAGE_H
#define CBMM_COVERAGE_H

#include "subject.h"

struct coverage {
	const struct row *row;	/* NULL for the memory that no huge row covers */
	struct spans named;	/* the addresses that the row names, mapped or not */
	struct spans matched;	/* of those, its kind of memory: private anonymous, or shared */
	struct spans covered;	/* of that, what no earlier row of its action took */
};

struct coverages {
	struct coverage *items;
	size_t count;
};

/* One for each row but the exe rows, in order; then the one without a row. */
struct coverages find_coverage(const struct subject *subject);

#endif
