// SPDX-License-Identifier: GPL-2.0
/* Memory that a device may claim. Boot with cma=32M. */
#include "fixture.h"

#define CMA_AREA "/sys/kernel/debug/cma/reserved/"

CBMM_FIXTURE(cma)

/* The huge zero page cannot move, so a free block of CMA is of no use to it. */
TEST_F(cma, load_does_not_stall_for_the_zero_page)
{
	long pages, stalls, failures;

	if (access(CMA_AREA, F_OK))
		SKIP(return, "needs cma= and CONFIG_CMA_DEBUGFS");

	write_text(SYSCTL_VM "drop_caches", "2");
	pages = read_number(CMA_AREA "count");
	write_text(CMA_AREA "alloc", text("%ld", pages));
	fragment_memory(8 * BLOCK, PAGE);
	write_text(CMA_AREA "free", text("%ld", pages));

	stalls = vmstat("compact_stall") + vmstat("pgscan_direct");
	failures = vmstat("thp_zero_page_alloc_failed");
	load("huge,any,,,1s");
	EXPECT_GT(vmstat("thp_zero_page_alloc_failed"), failures);
	EXPECT_EQ(stalls, vmstat("compact_stall") + vmstat("pgscan_direct"));
	EXPECT_TRUE(gets_huge_page());
}

TEST_HARNESS_MAIN
