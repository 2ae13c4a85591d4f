// SPDX-License-Identifier: GPL-2.0
/* Reading a profile back, with the cause of the latest refusal. */
#include <linux/seq_file.h>

#include "profile_text.h"

void cbmm_view_clear(struct cbmm_view *view)
{
	cbmm_profile_put(view->profile);
	view->profile = NULL;
	view->refusal[0] = '\0';
}

/* Position 0 is the preamble, and position N is row N. */
void *cbmm_view_at(struct cbmm_view *view, loff_t pos)
{
	if (!pos)
		return SEQ_START_TOKEN;
	return view->profile && pos <= view->profile->nr_rows ? &view->profile->rows[pos - 1] : NULL;
}

int cbmm_view_show(struct seq_file *m, struct cbmm_view *view, void *line)
{
	char *buf;

	if (line == SEQ_START_TOKEN) {
		if (view->refusal[0])
			seq_printf(m, "# last load refused: %s\n", view->refusal);
		if (view->profile)
			seq_puts(m, PROFILE_HEADER);
	} else if (seq_get_buf(m, &buf) > PROFILE_ROW_SIZE) {
		struct profile_row row = cbmm_profile_row(view->profile, line);

		seq_commit(m, profile_format_row(buf, &row, &cbmm_machine));
	} else {
		seq_commit(m, -1);
	}
	return 0;
}

/* It is kept for the next reader, since a shell never sees the errors of close(). */
void cbmm_format_refusal(char refusal[CBMM_REFUSAL_SIZE], const struct profile_parser *parser,
			 int err)
{
	if (parser->err)
		scnprintf(refusal, CBMM_REFUSAL_SIZE, "line %u: %s", parser->line, parser->cause);
	else
		scnprintf(refusal, CBMM_REFUSAL_SIZE, "line %u: the kernel could not load it (%pe)",
			  parser->line, ERR_PTR(err));
}
