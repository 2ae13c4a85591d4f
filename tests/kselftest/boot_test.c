// SPDX-License-Identifier: GPL-2.0
/* The boot option cbmm= sets the first mode. */
#include "fixture.h"

static char first_mode[32];

/* Before the fixture changes it */
static void __attribute__((constructor)) read_first_mode(void)
{
	if (!access(CBMM, F_OK))
		sscanf(strchr(read_text(CBMM "mode"), '['), "[%31[a-z]", first_mode);
}

CBMM_FIXTURE(boot)

TEST_F(boot, option_sets_the_mode)
{
	const char *option = strstr(read_text("/proc/cmdline"), "cbmm=");
	char asked[32] = "on";

	if (option)
		sscanf(option, "cbmm=%31s", asked);
	EXPECT_STREQ(asked, first_mode);
}

TEST_F(boot, first_mode_holds_until_it_is_changed)
{
	/* Back to the machine as it booted */
	restore_settings();
	set(THP "enabled", "always");
	load("huge,any,,,0");
	EXPECT_EQ(!!strcmp(first_mode, "on"), gets_huge_page());
	EXPECT_EQ(!!strcmp(first_mode, "off"), decisions(0, "fault", "no-row") ||
					       decisions(0, "fault", "cost"));
	set(CBMM "mode", "on");
	EXPECT_FALSE(gets_huge_page());
}

TEST_HARNESS_MAIN
