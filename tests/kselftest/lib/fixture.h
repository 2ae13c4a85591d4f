/* SPDX-License-Identifier: GPL-2.0 */
/* What a test program includes: the harness, the library and the fixture. */
#ifndef CBMM_SELFTESTS_FIXTURE_H
#define CBMM_SELFTESTS_FIXTURE_H

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"
#include "library.h"

/* A test must outlast its own deadlines, to say which one it missed. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT (4 * DEADLINE_SECONDS)
/* For a test that uses a disk: an emulator's clock may leap by minutes while it waits. */
#define NO_TIMEOUT (24 * 24 * 3600)	/* as long as the harness can count */

/*
 * A fixture whose tests start from the state that begin_test() describes. Its
 * teardown runs in the parent, so a test may drop privileges or be killed.
 * Variants must be declared first.
 */
#define CBMM_FIXTURE(name)						\
FIXTURE(name) {};							\
FIXTURE_SETUP(name)							\
{									\
	if (geteuid() || access(CBMM, F_OK))				\
		SKIP(return, "needs root and CONFIG_CBMM");		\
	begin_test();							\
}									\
FIXTURE_TEARDOWN_PARENT(name)						\
{									\
	end_test();							\
}

/* A fixture whose tests run under both sysfs settings, in variant->enabled */
#define CBMM_FIXTURE_ALWAYS_AND_MADVISE(name)				\
FIXTURE_VARIANT(name) { const char *enabled; };				\
CBMM_FIXTURE(name)							\
FIXTURE_VARIANT_ADD(name, always) { "always" };				\
FIXTURE_VARIANT_ADD(name, madvise) { "madvise" }

/* A fixture whose tests run for each thread that collapses, named in variant->point */
#define CBMM_FIXTURE_BOTH_COLLAPSERS(name)				\
FIXTURE_VARIANT(name) { const char *point; };				\
CBMM_FIXTURE(name)							\
FIXTURE_VARIANT_ADD(name, promote) { "promote" };			\
FIXTURE_VARIANT_ADD(name, khugepaged) { "khugepaged" }

/* Waits for a background thread to make a range at least so huge. */
#define EXPECT_BECOMES_HUGE(start, length, percent) do {		\
	eventually(huge_percent(start, length) >= (percent));		\
	EXPECT_GE(huge_percent(start, length), percent);		\
} while (0)

#endif
