// SPDX-License-Identifier: GPL-2.0
/* Learned costs stay true. Run this with and without init_on_alloc=1. */
#include "fixture.h"

#define BLOCKS		8
#define IDLE_SECONDS	600

CBMM_FIXTURE(cost)

static long learned(const char *name)
{
	return read_number(text(CBMM "node0/hugepages-%zukB/%s", BLOCK / KB, name));
}

/* Under the preset "throughput", with enough faults for the averages to settle */
static void run_batch_job(void)
{
	/* From here on a huge page can come only from a fault that zeroes it. */
	set(CBMM "models/prezero", "0");
	set(CBMM "models/promote", "0");
	bind_to_node(0);
	load("huge,any,,,100ms\nbloat,any,,,50%%");
	for (int i = 0; i < 8; i++) {
		char *start = sparse_blocks(BLOCKS);

		if (huge_bytes(start, BLOCKS * BLOCK) != BLOCKS * BLOCK)
			die("the job got base pages");
		unmap(start, BLOCKS * BLOCK);
	}
}

TEST_F(cost, zeroing_is_not_taken_for_allocation)
{
	if (debugging_kernel())
		SKIP(return, "checking a new page takes longer than zeroing it");
	run_batch_job();
	EXPECT_GT(learned("zero_ns"), 2 * learned("alloc_ns"));
}

TEST_F_TIMEOUT(cost, stall_row_holds_after_a_quiet_spell, IDLE_SECONDS + TEST_TIMEOUT_DEFAULT)
{
	long wait;

	run_batch_job();
	wait = learned("alloc_ns") + learned("zero_ns");
	sleep(IDLE_SECONDS);
	EXPECT_GT(learned("alloc_ns") + learned("zero_ns"), wait * 3 / 4);

	load_latency_without_density("");
	EXPECT_EQ(0, huge_bytes(sparse_blocks(BLOCKS), BLOCKS * BLOCK));
	EXPECT_EQ(BLOCKS, decisions(0, "fault", "stall"));

	/* On a slow machine this lies between the prior and the truth. */
	load_latency_without_density(text("stall,,,,%ld", wait * 3 / 4));
	EXPECT_EQ(0, huge_bytes(sparse_blocks(BLOCKS), BLOCKS * BLOCK));

	load_latency_without_density(text("stall,,,,%ld", wait * 2));
	EXPECT_STREQ("H", touch_blocks(map_blocks(1), 1));
}

TEST_HARNESS_MAIN
