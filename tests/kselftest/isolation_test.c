// SPDX-License-Identifier: GPL-2.0
/* Background work stays off isolated CPUs. Boot with isolcpus=. */
#include <glob.h>
#include <sched.h>

#include "fixture.h"

#define STAT_PROCESSOR 39

CBMM_FIXTURE(isolation)

static int node_of(int cpu)
{
	glob_t link;

	if (glob(text("/sys/devices/system/cpu/cpu%d/node[0-9]*", cpu), 0, NULL, &link))
		die("CPU %d has no node", cpu);
	return atoi(strrchr(link.gl_pathv[0], '/') + strlen("/node"));
}

static void expect_kept_off(struct __test_metadata *_metadata, const char *name, int cpu)
{
	pid_t thread = find_kernel_thread(name);
	cpu_set_t allowed;

	ASSERT_EQ(0, sched_getaffinity(thread, sizeof(allowed), &allowed));
	EXPECT_FALSE(CPU_ISSET(cpu, &allowed));
	EXPECT_NE(cpu, stat_field(thread, STAT_PROCESSOR));
}

TEST_F(isolation, threads_serve_an_isolated_cpu_from_elsewhere)
{
	char *start;
	int cpu, node;

	if (sscanf(read_text("/sys/devices/system/cpu/isolated"), "%d", &cpu) != 1)
		SKIP(return, "needs an isolated CPU");
	node = node_of(cpu);
	pin_to_cpu(cpu);

	fill_pool(node, 2);
	expect_kept_off(_metadata, text("kprezerod%d", node), cpu);

	load("huge,any,,,1s\n" COLLAPSE_ONLY);
	start = dense_blocks(2);
	EXPECT_BECOMES_HUGE(start, 2 * BLOCK, 100);
	expect_kept_off(_metadata, "kpromoted", cpu);
}

TEST_HARNESS_MAIN
