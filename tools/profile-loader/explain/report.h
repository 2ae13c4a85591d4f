/* SPDX-License-Identifier: GPL-2.0 */
/* What cbmm why has to say, before it is printed as text or JSON. */
#ifndef CBMM_REPORT_H
#define CBMM_REPORT_H

#include "vetoes.h"

struct section {
	const struct row *row;	/* NULL for the memory that no huge row covers */
	struct spans spans;
	struct residency residency;
	struct findings vetoes;
	struct records decisions;
};

struct report {
	const struct subject *subject;
	struct findings vetoes;
	DECLARE_ARRAY(struct section, sections);
	struct findings not_covered;

	/* Only in a report on one address. */
	const struct mapping *mapping;
	u64 address;
	struct residency block;		/* the mapping's part of the block around it */
	const struct record *latest;	/* on that address, if debugfs can be read */
	bool latest_hidden;		/* debugfs has decisions, but not under PIDs that we know */
};

void report_on_process(struct report *report, const struct subject *subject);
void report_on_address(struct report *report, const struct subject *subject, u64 address);

void print_report(const struct report *report);
void print_report_json(const struct report *report);

#endif
