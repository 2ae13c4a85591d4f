// SPDX-License-Identifier: GPL-2.0
/*
 * The count of free pages stays exact while mixed blocks meet the other special
 * types. Boot with mixed_pageblocks=on and cma=32M; CONFIG_DEBUG_VM adds a check
 * of each page against its free list.
 */
#include <glob.h>
#include <net/if.h>
#include <netinet/ip_icmp.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "fixture.h"

#define CMA_AREA	"/sys/kernel/debug/cma/reserved/"
#define CMA_PAGES	4096
#define HOLES		(16 * BLOCK)

CBMM_FIXTURE(accounting)

/* The pages in free pieces of @least bytes or more, of a type; for NULL, of all that count. */
static long listed_pieces(const char *wanted, size_t least)
{
	FILE *file = open_records("/proc/pagetypeinfo");
	char line[256], type[16], *rest;
	long pages = 0;
	int end;

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "Node %*d, zone %*[^,], type %15s%n", type, &end) != 1 ||
		    (wanted ? strcmp(type, wanted) : !strcmp(type, "Isolate")))
			continue;
		rest = line + end;
		for (int order = 0; order < 16; order++)
			pages += (strtol(rest, &rest, 10) << order) * (PAGE << order >= least);
	}
	fclose(file);
	return pages;
}

static long listed_pages(const char *wanted)
{
	return listed_pieces(wanted, PAGE);
}

/* Reading allocates too, so one look may be off. */
static bool counts_match_lists(void)
{
	write_text(SYSCTL_VM "stat_refresh", "1");
	return vmstat("nr_free_pages") == listed_pages(NULL) &&
	       vmstat("nr_free_cma") == listed_pages("CMA");
}

/* The answer to a large ping is built in interrupt context, from high-order pages. */
static void ping_loopback(void)
{
	static struct {
		struct icmphdr header;
		char data[60000];
	} ping = { .header = { .type = ICMP_ECHO, .checksum = (__u16)~ICMP_ECHO } };
	struct sockaddr_in to = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_RAW, IPPROTO_ICMP);

	if (ioctl(fd, SIOCSIFFLAGS, &up) ||
	    sendto(fd, &ping, sizeof(ping), 0, (void *)&to, sizeof(to)) < 0)
		die("ping: %m");
	close(fd);
}

static int set_all_memory(const char *state)
{
	int changed = 0;
	glob_t blocks;

	if (glob("/sys/devices/system/memory/memory[0-9]*/state", 0, NULL, &blocks))
		die("the test needs memory hotplug");
	/* Two blocks are enough, and leave room for what they hold. */
	for (int i = 0; i < blocks.gl_pathc && changed < 2; i++)
		changed += strcmp(read_text(blocks.gl_pathv[i]), state) &&
			   !try_write(blocks.gl_pathv[i], state);
	globfree(&blocks);
	return changed;
}

/*
 * Free neighbours merge into a page that spans blocks, which must all keep one type.
 * This comes first: the holes of an earlier test's mixed blocks would take the tables.
 */
TEST_F(accounting, blocks_that_fall_wholly_free_are_not_mixed)
{
	size_t count = HOLES / PAGE / 2;
	char *tables;
	long unmixed;

	if (access(CBMM "node0/mixed_pageblocks", F_OK))
		SKIP(return, "needs mixed_pageblocks=on");

	fragment_memory(HOLES, PAGE);
	tables = page_tables(count);
	ASSERT_TRUE(eventually(read_number(CBMM "node0/mixed_pageblocks") >= 4));
	unmixed = vmstat("pageblock_unmixed");
	write_text(CGROUPS "fragmenter/cgroup.kill", "1");
	ASSERT_GT(wait(NULL), 0);
	unmap(tables, count * BLOCK);
	/* The last pages wait for a grace period, and then on a per-CPU list. */
	EXPECT_TRUE(eventually(vmstat("pageblock_unmixed") > unmixed));
	EXPECT_EQ(0, listed_pieces("Mixed", BLOCK));

	write_text(SYSCTL_VM "compact_memory", "1");
	EXPECT_TRUE(intact(dense_blocks(8), 8 * BLOCK, PAGE));
	EXPECT_TRUE(eventually(counts_match_lists()));
}

TEST_F(accounting, with_cma_offlining_and_atomic_reserves)
{
	size_t count = HOLES / PAGE / 4;
	char *data, *tables;

	if (access(CBMM "node0/mixed_pageblocks", F_OK) || access(CMA_AREA, F_OK))
		SKIP(return, "needs mixed_pageblocks=on, cma= and CONFIG_CMA_DEBUGFS");

	fragment_memory(HOLES, 8 * PAGE);
	tables = page_tables(count);
	data = dense_blocks(2);
	ASSERT_TRUE(eventually(read_number(CBMM "node0/mixed_pageblocks") > 0));
	EXPECT_TRUE(eventually(counts_match_lists()));

	/* Only the allocator's slow path makes reserves. */
	set_number(SYSCTL_VM "watermark_scale_factor", 3000);
	ASSERT_TRUE(eventually((ping_loopback(), listed_pages("HighAtomic") > 0)));
	EXPECT_TRUE(eventually(counts_match_lists()));

	/* Gives back what hugetlb held, and leaves most mixed blocks pure. */
	restore_settings();
	unmap(tables, count * BLOCK * 7 / 8);
	write_text(CMA_AREA "alloc", text("%d", CMA_PAGES));
	EXPECT_EQ(CMA_PAGES, read_number(CMA_AREA "used"));
	EXPECT_GT(set_all_memory("offline"), 0);
	EXPECT_TRUE(eventually(counts_match_lists()));

	EXPECT_GT(set_all_memory("online"), 0);
	write_text(CMA_AREA "free", text("%d", CMA_PAGES));
	EXPECT_TRUE(eventually(counts_match_lists()));
	EXPECT_TRUE(intact(data, 2 * BLOCK, PAGE));
}

TEST_HARNESS_MAIN
