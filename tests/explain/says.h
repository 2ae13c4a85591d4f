/* SPDX-License-Identifier: GPL-2.0 */
/* Running the cbmm command, and looking for words in what it prints. */
#ifndef CBMM_SAYS_H
#define CBMM_SAYS_H

#include "fixture.h"

/* Output and errors, then "exit=STATUS". Line breaks and indents become one space. */
static inline const char *cbmm(const char *arguments)
{
	static char flowed[16 * KB];
	char *end = flowed;

	for (const char *at = run_shell(text("cbmm %s 2>&1; echo exit=$?", arguments)); *at; at++) {
		if (*at != ' ' && *at != '\n')
			*end++ = *at;
		else if (end > flowed && end[-1] != ' ')
			*end++ = ' ';
	}
	*end = '\0';
	return flowed;
}

static inline const char *of_self(const char *verb)
{
	return cbmm(text("%s %d", verb, getpid()));
}

/* From here on, the test and the commands that it runs are an ordinary user's. */
static inline void drop_root(void)
{
	if (!geteuid())
		become_user(NOBODY);
}

static inline const char *why(void)
{
	drop_root();
	return cbmm(text("why %d", getpid()));
}

static inline const char *why_at(const void *address)
{
	drop_root();
	return cbmm(text("why %d %p", getpid(), address));
}

#define EXPECT_WHETHER_SAID(said, output, words) do {			\
	const char *output_ = (output);					\
	const char *words_ = (words);					\
									\
	EXPECT_EQ(said, !!strstr(output_, words_))			\
		TH_LOG("\"%s\" in: %s", words_, output_);		\
} while (0)

#define EXPECT_SAYS(output, words)	EXPECT_WHETHER_SAID(true, output, words)
#define EXPECT_OMITS(output, words)	EXPECT_WHETHER_SAID(false, output, words)

#endif
