/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_PARSER_VALUES_H
#define _MM_ESTIMATOR_PROFILE_PARSER_VALUES_H

#include "parser.h"

/*
 * Each of these reads the whole of @text. It returns NULL, or what is wrong, in
 * words that follow the cell's name and contents: "is negative".
 */
const char *profile_read_size(const char *text, u64 *bytes);
const char *profile_read_time(const char *text, u64 *ns);
const char *profile_read_share(const char *text, u32 *share);
const char *profile_read_share_or_auto(const char *text, u32 *share);
const char *profile_read_nodes(const char *text, u32 *first, u32 *last);
const char *profile_read_region(const char *text, unsigned int page_shift,
				struct profile_row *row);

#endif /* _MM_ESTIMATOR_PROFILE_PARSER_VALUES_H */
