// SPDX-License-Identifier: GPL-2.0
/* Placement on two NUMA nodes, of every kind of page that CBMM has a hand in. */
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include "fixture.h"

#define BLOCKS	4
#define LENGTH	(BLOCKS * BLOCK)
#define NODE0	0x1
#define NODE1	0x2
#define HUGE	"huge,any,,,1s\n"

FIXTURE_VARIANT(place) {
	const char *rows;
	bool huge, pool, medium, eager;
};

typedef FIXTURE_VARIANT(place) page_kind_t;

CBMM_FIXTURE(place)

FIXTURE_VARIANT_ADD(place, base) { "huge,any,,,0\n" };
FIXTURE_VARIANT_ADD(place, multi_size) { "", .medium = true };
FIXTURE_VARIANT_ADD(place, huge) { HUGE, .huge = true };
FIXTURE_VARIANT_ADD(place, pool) { HUGE, .huge = true, .pool = true };
FIXTURE_VARIANT_ADD(place, eager) { "huge,any,,,0\neager,mmap,,,100%\n", .eager = true };
FIXTURE_VARIANT_ADD(place, collapsed) { HUGE COLLAPSE_ONLY, .huge = true };

#define NEEDS_TWO_NODES() do {						\
	if (access("/sys/devices/system/node/node1", F_OK))		\
		SKIP(return, "needs two nodes");			\
} while (0)

/* Runs on node 0, with @node_rows and the rows that give the variant's pages. */
static void prepare(const page_kind_t *variant, const char *node_rows)
{
	char *rows = strdup(node_rows);

	set(CBMM "models/prezero", variant->pool ? "1" : "0");
	if (variant->pool) {
		fill_pool(0, BLOCKS);
		fill_pool(1, BLOCKS);
	}
	pin_to_cpu(0);
	set_size_enabled(MEDIUM, "madvise");
	load("%s\n%s%s", rows, variant->rows,
	     variant->medium ? text("huge-%zuK,any,,,100ms", MEDIUM / KB) : "");
	free(rows);
}

/* Fills a mapping, and checks that its pages are of the variant's kind. */
static char *fill(struct __test_metadata *_metadata, const page_kind_t *variant, char *start)
{
	long hits = vmstat("cbmm_pool_hit");

	if (!variant->eager)
		touch(start, LENGTH, PAGE);
	if (variant->huge)
		EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_EQ(variant->huge ? BLOCK : variant->medium ? MEDIUM : PAGE, folio_size(start));
	EXPECT_EQ(variant->pool ? BLOCKS : 0, vmstat("cbmm_pool_hit") - hits);
	return start;
}

static size_t fill_and_count(struct __test_metadata *_metadata, const page_kind_t *variant,
			     int node)
{
	return bytes_on_node(fill(_metadata, variant, map_blocks(BLOCKS)), LENGTH, node);
}

static void set_task_policy(int mode, unsigned long nodes)
{
	if (syscall(SYS_set_mempolicy, mode, &nodes, sizeof(nodes) * 8))
		die("set_mempolicy: %m");
}

static void confine_to(int node)
{
	join_cgroup("confined");
	write_text(CGROUPS "confined/cpuset.mems", text("%d", node));
}

TEST_F(place, row_prefers_its_node_in_its_region)
{
	int mode = -1;
	char *start;

	NEEDS_TWO_NODES();
	prepare(variant, text("node,mmap,%zu,%zu,1", BLOCK, 3 * BLOCK));
	start = fill(_metadata, variant, map_blocks(BLOCKS));
	EXPECT_EQ(2 * BLOCK, bytes_on_node(start + BLOCK, 2 * BLOCK, 1));
	EXPECT_EQ(2 * BLOCK, bytes_on_node(start, LENGTH, 0));

	ASSERT_EQ(0, syscall(SYS_get_mempolicy, &mode, NULL, 0, start + BLOCK, MPOL_F_ADDR));
	EXPECT_EQ(MPOL_DEFAULT, mode);
}

TEST_F(place, range_interleaves)
{
	char *start;
	size_t unit;

	NEEDS_TWO_NODES();
	prepare(variant, "node,any,,,0-1");
	start = fill(_metadata, variant, map_blocks(BLOCKS));
	unit = folio_size(start);
	EXPECT_EQ(LENGTH / 2, bytes_on_node(start, LENGTH, 1));
	EXPECT_EQ(unit, bytes_on_node(start, 2 * unit, 1));
}

TEST_F(place, task_policy_wins)
{
	NEEDS_TWO_NODES();
	prepare(variant, "node,any,,,0");
	set_task_policy(MPOL_BIND, NODE1);
	EXPECT_EQ(LENGTH, fill_and_count(_metadata, variant, 1));
}

TEST_F(place, mapping_policy_wins)
{
	unsigned long node0 = NODE0;
	char *start;

	NEEDS_TWO_NODES();
	prepare(variant, "node,any,,,1");
	start = reserve_blocks(BLOCKS);
	ASSERT_EQ(0, syscall(SYS_mbind, start, LENGTH, MPOL_PREFERRED, &node0, 8, 0));
	ASSERT_EQ(0, mprotect(start, LENGTH, PROT_READ | PROT_WRITE));
	EXPECT_EQ(LENGTH, bytes_on_node(fill(_metadata, variant, start), LENGTH, 0));
}

TEST_F(place, cpuset_wins)
{
	NEEDS_TWO_NODES();
	prepare(variant, "node,any,,,0");
	confine_to(1);
	EXPECT_EQ(LENGTH, fill_and_count(_metadata, variant, 1));
}

TEST_F(place, policy_holds_without_a_row)
{
	NEEDS_TWO_NODES();
	prepare(variant, "");
	set_task_policy(MPOL_PREFERRED, NODE1);
	EXPECT_EQ(LENGTH, fill_and_count(_metadata, variant, 1));
}

CBMM_FIXTURE(node)

TEST_F(node, collapse_moves_older_pages_to_the_row)
{
	char *start;

	NEEDS_TWO_NODES();
	pin_to_cpu(0);
	set(THP "enabled", "madvise");
	start = dense_blocks(BLOCKS);
	ASSERT_EQ(LENGTH, bytes_on_node(start, LENGTH, 0));
	load(HUGE "node,any,,,1");
	EXPECT_BECOMES_HUGE(start, LENGTH, 100);
	EXPECT_EQ(LENGTH, bytes_on_node(start, LENGTH, 1));
}

TEST_F(node, collapse_keeps_an_interleaved_mapping_spread)
{
	const size_t length = 2 * LENGTH;
	char *start;

	NEEDS_TWO_NODES();
	pin_to_cpu(0);
	set_task_policy(MPOL_INTERLEAVE, NODE0 | NODE1);
	load(HUGE COLLAPSE_ONLY);
	start = dense_blocks(length / BLOCK);
	EXPECT_BECOMES_HUGE(start, length, 100);
	EXPECT_GE(bytes_on_node(start, length, 0), length / 4);
	EXPECT_GE(bytes_on_node(start, length, 1), length / 4);
}

TEST_F(node, row_alone_places_the_usual_huge_pages)
{
	char *start;

	NEEDS_TWO_NODES();
	pin_to_cpu(0);
	load("node,mmap,%zu,,1", BLOCK);
	start = map_blocks(2);
	EXPECT_STREQ("HH", touch_blocks(start, 2));
	EXPECT_EQ(BLOCK, bytes_on_node(start, BLOCK, 0));
	EXPECT_EQ(BLOCK, bytes_on_node(start + BLOCK, BLOCK, 1));
}

TEST_F(node, load_does_not_compact_a_bound_node_for_the_zero_page)
{
	long stalls, failures;
	char *spare;

	NEEDS_TWO_NODES();
	pin_to_cpu(0);
	write_text(SYSCTL_VM "drop_caches", "2");
	spare = sparse_blocks(16);
	advise(spare, 16 * BLOCK, MADV_DONTFORK);
	/* Only the local node loses its free blocks. */
	pin_to_cpu(1);
	fragment_memory(16 * BLOCK, PAGE);
	pin_to_cpu(0);
	unmap(spare, 16 * BLOCK);
	set_task_policy(MPOL_BIND, NODE1);

	stalls = vmstat("compact_stall");
	failures = vmstat("thp_zero_page_alloc_failed");
	load(HUGE);
	EXPECT_GT(vmstat("thp_zero_page_alloc_failed"), failures);
	EXPECT_EQ(stalls, vmstat("compact_stall"));
	set_task_policy(MPOL_BIND, NODE0);
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(node, only_allocations_are_recorded)
{
	char *start;

	NEEDS_TWO_NODES();
	load(HUGE COLLAPSE_ONLY "node,mmap,,,1");
	start = map_blocks(BLOCKS);
	settle();
	EXPECT_EQ(0, decisions(0, "place", "asked"));
	read_pages(start, LENGTH);
	ASSERT_EQ(0, resident_bytes(start, LENGTH));
	EXPECT_EQ(0, decisions(0, "place", "asked"));

	touch(start, LENGTH, BLOCK);
	EXPECT_EQ(BLOCKS * PAGE, bytes_on_node(start, LENGTH, 1));
	EXPECT_EQ(BLOCKS, decisions(0, "place", "asked"));
}

TEST_F(node, hinting_faults_are_not_recorded)
{
	long placed, faults;
	char *start;

	NEEDS_TWO_NODES();
	pin_to_cpu(0);
	set("/proc/sys/kernel/numa_balancing", "1");
	load("huge,any,,,0\nnode,mmap,,,1");
	start = sparse_blocks(BLOCKS);
	placed = decisions(0, "place", "asked");
	ASSERT_GT(placed, 0);

	/* The scan comes after so much CPU time, not sleep. It unmaps remote pages. */
	faults = vmstat("numa_hint_faults");
	while (vmstat("numa_hint_faults") < faults + BLOCKS) {
		for (int i = 0; i < 10000000; i++)
			asm volatile("");
		touch(start, LENGTH, BLOCK);
	}
	EXPECT_EQ(placed, decisions(0, "place", "asked"));
}

/* Huge pages on each node, with one page in sixteen used */
static void bloat_both_nodes(char *start[2], size_t length)
{
	set(CBMM "models/prezero", "0");
	for (int node = 0; node < 2; node++) {
		bind_to_node(node);
		start[node] = large_pages(length, BLOCK, MEDIUM);
	}
	bind_to_node(-1);
}

TEST_F(node, kswapd_takes_back_only_its_own_pages)
{
	const size_t used = LENGTH / MEDIUM * PAGE;
	char *start[2];

	NEEDS_TWO_NODES();
	bloat_both_nodes(start, LENGTH);
	load_latency("");
	for (int node = 1; node >= 0; node--) {
		ASSERT_EQ(LENGTH, huge_bytes(start[node], LENGTH));
		press_node(node);
		eventually((wake_kswapd(node), resident_bytes(start[node], LENGTH) == used));
		settle();
		relieve_node(node);
		EXPECT_EQ(used, resident_bytes(start[node], LENGTH));
		EXPECT_TRUE(intact(start[node], LENGTH, MEDIUM));
	}
}

TEST_F(node, last_resort_serves_one_node_after_the_other)
{
	const size_t length = 4 * LENGTH;
	long kills = vmstat("oom_kill");
	char *start[2];

	NEEDS_TWO_NODES();
	write_text("/proc/self/oom_score_adj", "1000");
	bloat_both_nodes(start, length);
	load_latency("bloat,,,,100%");
	for (int node = 1; node >= 0; node--) {
		size_t more;
		char *filled;

		ASSERT_EQ(length, huge_bytes(start[node], length));
		more = leave_free_on(node, LENGTH) + LENGTH;
		bind_to_node(node);
		filled = dense_base_pages(more);
		bind_to_node(-1);
		EXPECT_LT(resident_bytes(start[node], length), length);
		EXPECT_TRUE(intact(start[node], length, MEDIUM));
		unmap(filled, more);
		relieve_node(node);
	}
	EXPECT_EQ(kills, vmstat("oom_kill"));
}

TEST_F(node, row_does_nothing_when_switched_off)
{
	NEEDS_TWO_NODES();
	pin_to_cpu(0);
	load("node,any,,,1");
	set(CBMM "mode", "shadow");
	EXPECT_EQ(BLOCK, bytes_on_node(dense_blocks(1), BLOCK, 0));
	set(CBMM "mode", "on");
	set(CBMM "models/node", "0");
	EXPECT_EQ(BLOCK, bytes_on_node(dense_blocks(1), BLOCK, 0));
}

TEST_F(node, missing_node_is_refused_by_name)
{
	int missing = 0;

	while (!access(text("/sys/devices/system/node/node%d", missing), F_OK))
		missing++;
	EXPECT_EQ(-EINVAL, try_load(0, text("node,any,,,%d", missing)));
	EXPECT_NE(NULL, strstr(read_text("/proc/self/mm_profile"), text("node %d", missing)));
	EXPECT_EQ(-EINVAL, try_load(0, text("node,any,,,0-%d", missing)));
	EXPECT_NE(NULL, strstr(read_text("/proc/self/mm_profile"), text("node %d", missing)));
}

TEST_HARNESS_MAIN
