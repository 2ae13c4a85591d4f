// SPDX-License-Identifier: GPL-2.0
/* On a kernel that has CBMM but no BTF. */
#include "model.h"

CBMM_FIXTURE(no_btf)

TEST_F(no_btf, loading_names_the_cause_and_changes_nothing)
{
	const char *output;

	ASSERT_NE(0, access("/sys/kernel/btf/vmlinux", F_OK));
	set(THP "enabled", "madvise");
	load(WORTHLESS);
	output = cbmm("model load enormous");
	EXPECT_SAYS(output, "this kernel has no BTF");
	EXPECT_SAYS(output, "CONFIG_DEBUG_INFO_BTF and CONFIG_CBMM_BPF exit=1");
	EXPECT_FALSE(gets_huge_page());
	EXPECT_SAYS(cbmm("model list"), "this kernel has no BTF");
}

TEST_F(no_btf, cbmm_without_the_loader_says_how_to_get_it)
{
	run_shell("cp $(which cbmm) " SCRATCH);
	EXPECT_SAYS(run_shell("PATH=/none " SCRATCH "cbmm model list 2>&1; echo $?"),
		    "make install-models installs it\n1");
}

TEST_HARNESS_MAIN
