/* SPDX-License-Identifier: GPL-2.0 */
/* Something that keeps a profile from working, in words. */
#ifndef CBMM_FINDING_H
#define CBMM_FINDING_H

#include "lib/base.h"

struct finding {
	const char *code;	/* stable, for scripts: cbmm-why(1) lists them */
	const char *what;
	const char *fix;
};

struct findings {
	struct finding *items;
	size_t count;
};

void print_findings(int indent, const struct findings *findings);
void json_findings(const char *key, const struct findings *findings);

static inline void add_finding(struct findings *findings, const char *code, const char *what,
			       const char *fix)
{
	*append(findings) = (struct finding) { code, what, fix };
}

#endif
