/* SPDX-License-Identifier: GPL-2.0 */
/* Which pages `grow` writes to, and in what order. */
#ifndef BENCH_GROW_PLAN_H
#define BENCH_GROW_PLAN_H

#include "common.h"

enum order { UPWARDS, DOWNWARDS, SCATTERED };

struct pattern {
	size_t size;
	/* Past the first @dense bytes, only the first @run pages of each @stride */
	size_t dense, run, stride;
	enum order order;
	/* Of those pages, how many are reached before the writes stop */
	unsigned long percent;
};

struct plan {
	uint32_t *pages;
	size_t count;
};

static void swap_pages(struct plan *plan, size_t a, size_t b)
{
	uint32_t page = plan->pages[a];

	plan->pages[a] = plan->pages[b];
	plan->pages[b] = page;
}

static struct plan make_plan(const struct pattern *pattern)
{
	size_t pages = pattern->size / getpagesize(), dense = pattern->dense / getpagesize();
	struct plan plan = {};

	/* Shared, so that it neither gets huge pages nor teaches the kernel anything */
	plan.pages = mmap(NULL, pages * sizeof(*plan.pages), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (plan.pages == MAP_FAILED)
		err(1, "mmap of the plan");
	for (size_t page = 0; page < pages; page++)
		if (page < dense || page % pattern->stride < pattern->run)
			plan.pages[plan.count++] = page;

	if (pattern->order == DOWNWARDS)
		for (size_t i = 0; i < plan.count / 2; i++)
			swap_pages(&plan, i, plan.count - 1 - i);
	/* Unseeded, so that every run has the same order */
	if (pattern->order == SCATTERED)
		for (size_t left = plan.count; left > 1; left--)
			swap_pages(&plan, left - 1, random() % left);
	plan.count = plan.count * pattern->percent / 100;
	return plan;
}

#endif
