// SPDX-License-Identifier: GPL-2.0
/* Making memory scarce or fragmented. */
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/swap.h>
#include <sys/syscall.h>

#include "library.h"

#define MIN_FREE_KB	2048
/* What the fragmenter leaves alone, so as not to wake kswapd */
#define MARGIN		(16 * MB)
/* What a node under pressure has left */
#define PRESSED_FREE	(64 * MB)
#define NODE		"/sys/devices/system/node/node%d/"

static void expose_free_memory(void)
{
	if (!eventually(!pool_pages(0)))
		die("the pool of an earlier test does not drain");
	/* Free memory is to be neither held in reserve nor hidden in per-CPU lists. */
	set_number(SYSCTL_VM "min_free_kbytes", MIN_FREE_KB);
	set_number(SYSCTL_VM "watermark_boost_factor", 0);
	set_number(SYSCTL_VM "percpu_pagelist_high_fraction", 1 << 20);
	set_number(SYSCTL_VM "compaction_proactiveness", 0);
	write_text(SYSCTL_VM "compact_memory", "1");
}

size_t drop_cache(void)
{
	sync();
	write_text(SYSCTL_VM "drop_caches", "3");
	return meminfo_bytes("Active(file)") + meminfo_bytes("Inactive(file)");
}

/* hugetlb takes memory without clearing it, which is what makes this quick. */
void leave_free(size_t bytes)
{
	long excess;

	expose_free_memory();
	excess = meminfo_bytes("MemFree") - bytes;
	if (excess < 0)
		die("the test needs %zu MiB free", bytes / MB);
	set_number(text("/sys/kernel/mm/hugepages/hugepages-%zukB/nr_hugepages", BLOCK / KB),
		   excess / BLOCK);
}

static char *map_small_pages(size_t length)
{
	char *start = map(length);

	advise(start, length, MADV_NOHUGEPAGE);
	return start;
}

char *page_tables(size_t count)
{
	char *start = reserve_blocks(count);

	if (mprotect(start, count * BLOCK, PROT_READ))
		die("mprotect: %m");
	advise(start, count * BLOCK, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		read_pages(start + i * BLOCK, PAGE);
	return start;
}

void take_free_blocks(void)
{
	char *start;

	do {
		start = sparse_blocks(1);
	} while (huge_bytes(start, BLOCK));
}

/* Fills memory from two mappings in turn, and then frees one of them. */
void fragment_memory(size_t bytes, size_t grain)
{
	char *first, *second;

	leave_free(2 * bytes + MARGIN);
	if (fork_until_held())
		return;

	join_cgroup("fragmenter");
	load("clear");
	first = map_small_pages(bytes);
	second = map_small_pages(bytes);
	for (size_t offset = 0; offset < bytes; offset += grain) {
		touch(first + offset, grain, PAGE);
		touch(second + offset, grain, PAGE);
	}
	/* Keeping the even frames is harder on compaction, which samples them. */
	unmap(page_frame(first + bytes / 2) % 2 ? first : second, bytes);
	take_free_blocks();
	/* Page tables and slabs are freed late, and may complete a block. */
	settle();
	take_free_blocks();
	hold();
	_exit(0);
}

void bind_to_node(int node)
{
	unsigned long nodes = node < 0 ? 0 : 1UL << node;

	if (syscall(SYS_set_mempolicy, nodes ? MPOL_BIND : MPOL_DEFAULT, &nodes, sizeof(nodes) * 8))
		die("set_mempolicy: %m");
}

static void set_aside(int node, long blocks)
{
	set_number(text(NODE "hugepages/hugepages-%zukB/nr_hugepages", node, BLOCK / KB), blocks);
}

static size_t free_on(int node)
{
	write_text(SYSCTL_VM "stat_refresh", "1");
	return read_key(text(NODE "vmstat", node), "nr_free_pages") * PAGE;
}

size_t leave_free_on(int node, size_t bytes)
{
	expose_free_memory();
	if (free_on(node) < bytes)
		die("the test needs %zu MiB free on node %d", bytes / MB, node);
	set_aside(node, (free_on(node) - bytes) / BLOCK);
	return free_on(node);
}

void press_node(int node)
{
	leave_free_on(node, PRESSED_FREE);
	/* The low watermark becomes 30% of each node. */
	set_number(SYSCTL_VM "watermark_scale_factor", 3000);
}

void relieve_node(int node)
{
	set_number(SYSCTL_VM "watermark_scale_factor", 10);
	set_aside(node, 0);
}

/* A kswapd that has failed too often sleeps until someone else reclaims a page of its node. */
ROLE(wake_kswapd)
{
	const size_t length = 64 * PAGE;

	/* Not before the exec: give-back would judge the pages that it shared by no rows. */
	load("clear");
	advise(dense_base_pages(length), length, MADV_FREE);
	reclaim("waker", length / 2);
	dense_base_pages(length);
}

void wake_kswapd(int node)
{
	pid_t pid = fork();

	if (!pid) {
		join_cgroup("waker");
		bind_to_node(node);
		/* So that its reclaim cannot come upon the caller's pages */
		execl(SELF, SELF, "--role", "wake_kswapd", NULL);
		die("exec: %m");
	}
	if (finish(pid))
		die("cannot wake kswapd");
}

/* A disk that was prepared for swap, and that the user has named, for it is overwritten */
static const char *swap_disk(void)
{
	return getenv("CBMM_SWAP_DISK");
}

void use_swap(void)
{
	if (!swap_disk())
		die("the test needs CBMM_SWAP_DISK to name a swap device that is not in use");
	if (swapon(swap_disk(), 0))
		die("swapon %s: %m", swap_disk());
}

void end_swap(void)
{
	if (swap_disk() && swapoff(swap_disk()) && errno != EINVAL)
		die("swapoff %s: %m", swap_disk());
}
