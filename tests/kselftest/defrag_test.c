// SPDX-License-Identifier: GPL-2.0
/*
 * Under vm.defrag_mode, most free pages may lie in blocks that movable memory cannot use.
 * kswapd then reclaims on its own account, so supply_test's checks of harm cannot hold.
 */
#include "fixture.h"

#define LENGTH	(8 * BLOCK)
#define TAG	0x1111000000000000

CBMM_FIXTURE(defrag)

TEST_F_TIMEOUT(defrag, huge_pages_are_made_amid_cache, NO_TIMEOUT)
{
	long dropped;
	char *start;

	if (!has_disk() || !read_number(SYSCTL_VM "defrag_mode"))
		SKIP(return, "needs " DISK ", and a boot with sysctl.vm.defrag_mode=1");
	fill_with_cache(64 * MB);
	start = map_blocks(LENGTH / BLOCK);
	vacate_cache(LENGTH);
	fill_words(start, LENGTH, TAG);
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	top_up_cache();

	dropped = vmstat("cbmm_cache_dropped");
	load_latency("");
	EXPECT_TRUE(within_ms(5000, huge_bytes(start, LENGTH) == LENGTH));
	EXPECT_TRUE(holds(start, LENGTH, TAG));
	settle();
	/* No more than the blocks that it took, and a full stock */
	EXPECT_LE((vmstat("cbmm_cache_dropped") - dropped) * PAGE, LENGTH + 4 * BLOCK);
}

TEST_HARNESS_MAIN
