/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ABI_PROFILE_TEXT_H
#define _MM_ESTIMATOR_ABI_PROFILE_TEXT_H

#include "../estimator_profile/profile.h"
#include "../estimator_state/process.h"

struct seq_file;

/* What the reader of a profile sees, fixed at its first byte */
struct cbmm_view {
	struct cbmm_profile *profile;
	char refusal[CBMM_REFUSAL_SIZE];
};

void cbmm_view_clear(struct cbmm_view *view);
void *cbmm_view_at(struct cbmm_view *view, loff_t pos);
int cbmm_view_show(struct seq_file *m, struct cbmm_view *view, void *line);
void cbmm_format_refusal(char refusal[CBMM_REFUSAL_SIZE], const struct profile_parser *parser,
			 int err);

#endif /* _MM_ESTIMATOR_ABI_PROFILE_TEXT_H */
