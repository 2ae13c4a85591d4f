// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/kernel-page-flags.h>

#include "machine.h"
#include "proc_memory.h"
#include "process.h"
#include "residency.h"
#include "text.h"

/* The pages in a block with 64 KiB base pages, and so in any block. */
#define MAX_BLOCK_PAGES	8192

struct page_scanner open_page_scanner(pid_t pid)
{
	return (struct page_scanner) {
		.pid = pid,
		.pagemap = open_process_file(pid, "pagemap", O_RDONLY),
		.page_flags = open("/proc/kpageflags", O_RDONLY | O_CLOEXEC),
	};
}

static void count_nodes(const struct page_scanner *scanner, struct span span, u64 step,
			struct residency *residency)
{
	static unsigned long addresses[MAX_BLOCK_PAGES];
	static int nodes[MAX_BLOCK_PAGES];
	size_t count = span_size(span) / step;

	for (size_t i = 0; i < count; i++)
		addresses[i] = span.start + i * step;
	/* With no target nodes this only asks. Without NUMA it fails, and nothing is shown. */
	if (syscall(SYS_move_pages, scanner->pid, count, addresses, NULL, nodes, 0))
		return;

	for (size_t i = 0; i < count; i++) {
		if (nodes[i] < 0)
			continue;
		while (residency->by_node.count <= (size_t)nodes[i])
			append(&residency->by_node);
		residency->by_node.items[nodes[i]] += step;
	}
}

static bool read_entries(int fd, u64 first, size_t count, uint64_t *entries)
{
	return read_page_entries(fd, first, count, entries) == (ssize_t)count;
}

/* The order of the large page that begins at the first of @count pages, or 0. */
static unsigned int large_page_order(int page_flags, const uint64_t *pages, size_t count)
{
	static uint64_t flags[MAX_BLOCK_PAGES];
	u64 frame = entry_frame(pages[0]);
	size_t run = 1, size = 1;

	while (run < count && entry_frame(pages[run]) == frame + run)
		run++;
	if (run < 4 || !read_entries(page_flags, frame, 1, flags) ||
	    !(flags[0] & (1 << KPF_COMPOUND_HEAD)) || !read_entries(page_flags, frame, run, flags))
		return 0;

	while (size < run && (flags[size] & (1 << KPF_COMPOUND_TAIL)))
		size++;
	/* A huge page that is mapped page by page works as base pages do. */
	return powerof2(size) && size < 1U << pmd_order() ? __builtin_ctz(size) : 0;
}

static void count_small_pages(const struct page_scanner *scanner, struct span span,
			      struct residency *residency)
{
	static uint64_t pages[MAX_BLOCK_PAGES];
	size_t count = span_size(span) >> page_shift();
	unsigned int order;

	if (scanner->page_flags < 0 ||
	    !read_entries(scanner->pagemap, span.start >> page_shift(), count, pages)) {
		residency->by_order[0] += span_size(span);
		return;
	}
	for (size_t i = 0; i < count; i += 1U << order) {
		order = large_page_order(scanner->page_flags, pages + i, count - i);
		residency->by_order[order] += order_size(order);
	}
}

static void count_run(const struct page_scanner *scanner, const struct page_run *run,
		      struct residency *residency)
{
	struct span span = { run->start, run->end };
	u64 block = order_size(pmd_order());

	residency->resident += span_size(span);
	for (u64 start = span.start & -block; start < span.end; start += block) {
		struct span part = overlap(span, (struct span) { start, start + block });

		if (run->categories & SCAN_HUGE) {
			residency->by_order[pmd_order()] += span_size(part);
			count_nodes(scanner, part, span_size(part), residency);
		} else {
			count_small_pages(scanner, part, residency);
			count_nodes(scanner, part, order_size(0), residency);
		}
	}
}

static void count_span(const struct page_scanner *scanner, struct span span,
		       struct residency *residency)
{
	struct page_scan scan = {
		.pagemap = scanner->pagemap,
		.start = span.start,
		.end = span.end,
		.with = SCAN_PRESENT,
		.without = SCAN_ZERO_PAGE,
		.reported = SCAN_HUGE,
	};
	struct page_run runs[256];
	int count;

	while ((count = next_page_runs(&scan, runs, ARRAY_SIZE(runs))) > 0)
		for (int i = 0; i < count; i++)
			count_run(scanner, &runs[i], residency);
	if (count < 0)
		die("cannot scan the pages of process %d: %m", scanner->pid);
}

struct residency measure_residency(const struct page_scanner *scanner, const struct spans *spans)
{
	struct residency residency = {};

	for_each(span, spans)
		count_span(scanner, *span, &residency);
	return residency;
}

char *page_sizes_text(const struct page_scanner *scanner, const struct residency *residency)
{
	char *text = NULL;

	for (int order = pmd_order(); order >= 0; order--) {
		u64 bytes = residency->by_order[order];

		if (bytes && !order && scanner->page_flags < 0)
			list_add(&text, "%s in pages below %s", size_text(bytes),
				 size_text(order_size(pmd_order())));
		else if (bytes)
			list_add(&text, "%s in %s pages", size_text(bytes),
				 size_text(order_size(order)));
	}
	return text;
}

char *nodes_text(const struct residency *residency)
{
	char *text = NULL;

	for (size_t node = 0; node < residency->by_node.count; node++)
		if (residency->by_node.items[node])
			list_add(&text, "%s on node %zu", size_text(residency->by_node.items[node]),
				 node);
	return text;
}
