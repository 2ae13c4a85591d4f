/* SPDX-License-Identifier: GPL-2.0 */
/* Running `cbmm model`, and a fixture that leaves no model behind. */
#ifndef CBMM_TESTS_MODEL_H
#define CBMM_TESTS_MODEL_H

#include "../explain/says.h"

#define PROFILE		SCRATCH "profile.csv"
/* A governed process with this profile has no benefit anywhere. */
#define WORTHLESS	"huge,any,,,0\n"
#define HOUR_NS		3600000000000L

/* Runs `cbmm model`, which must succeed. */
#define model(...)	run_shell(text("cbmm model " __VA_ARGS__))

static inline void unload_any_model(void)
{
	if (*read_text(CBMM "bpf_model"))
		model("unload");
}

/* As CBMM_FIXTURE, but THP is "madvise": only a model or a profile gives huge pages. */
#define MODEL_FIXTURE(name)		\
FIXTURE(name) {};			\
FIXTURE_SETUP(name)			\
{					\
	unload_any_model();		\
	begin_test();			\
	set(THP "enabled", "madvise");	\
}					\
FIXTURE_TEARDOWN_PARENT(name)		\
{					\
	unload_any_model();		\
	end_test();			\
}

static inline void write_profile(const char *rows)
{
	close(open_file(PROFILE, O_WRONLY | O_CREAT | O_TRUNC));
	write_text(PROFILE, rows);
}

/* How many of this process's recent decisions have all the @words */
static inline int own_decisions(const char *words, struct record *last)
{
	char wanted[128];

	snprintf(wanted, sizeof(wanted), "pid=%d %s", getpid(), words);
	return find_records(DEBUGFS "decisions", wanted, last);
}

#endif
