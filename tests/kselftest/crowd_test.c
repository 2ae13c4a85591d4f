// SPDX-License-Identifier: GPL-2.0
/* One round of give-back is bounded, but the rounds together reach every process. */
#include "fixture.h"

/* More than one round looks at */
#define CROWD	1100
#define LENGTH	(2 * BLOCK)

CBMM_FIXTURE(crowd)

TEST_F(crowd, kswapd_reaches_the_last_process)
{
	const size_t used = LENGTH / MEDIUM * PAGE;
	pid_t last;

	set(CBMM "models/prezero", "0");
	set(CBMM "models/promote", "0");
	/* Each child has a huge page to be searched, and nothing to give. */
	large_pages(BLOCK, BLOCK, PAGE);
	for (int i = 0; i < CROWD; i++) {
		if (!fork_until_held()) {
			hold();
			_exit(0);
		}
	}
	last = fork_until_held();
	if (!last) {
		char *start;

		join_cgroup("last");
		start = large_pages(LENGTH, BLOCK, MEDIUM);
		load_latency("");
		hold();
		_exit(!intact(start, LENGTH, MEDIUM) || resident_bytes(start, LENGTH) != used);
	}
	ASSERT_GE(charge("last"), LENGTH);

	press_node(0);
	eventually((wake_kswapd(0), charge("last") < BLOCK));
	relieve_node(0);
	EXPECT_LT(charge("last"), BLOCK);
	EXPECT_EQ(0, finish(last));
}

TEST_HARNESS_MAIN
