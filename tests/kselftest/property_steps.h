/* SPDX-License-Identifier: GPL-2.0 */
/* For property_test: the steps that a seed stands for, and the process that takes them. */
#ifndef CBMM_SELFTESTS_PROPERTY_STEPS_H
#define CBMM_SELFTESTS_PROPERTY_STEPS_H

#include <linux/kernel-page-flags.h>
#include <linux/mempolicy.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "property_model.h"

#define WORKER		CGROUPS "worker/"
#define KSM		"/sys/kernel/mm/ksm/"
#define MAX_STEPS	224
#define CARDS_A_ROUND	4
#define TWINS		8
#define MAX_PIN_PAGES	(3 * BLOCK_PAGES)
/*
 * What base pages use at the top of a burst. A tenth of it must cover the two huge
 * pages at the ends of a pin, which stay whole whatever is freed of them.
 */
#define BURST_BYTES	(28 * BLOCK)

struct step {
	const struct action *action;
	unsigned int area;
	/* Of @count pages from @first, it acts on @run in every @period. */
	unsigned int first, count, run, period;
	unsigned int choice;
	size_t burst_bytes;
};

/* Shared with the worker, but charged to the test, which fills it in first */
static struct shared {
	struct step steps[MAX_STEPS];
	int nr_steps, current_step;
	bool measuring;
	size_t most_huge, most_swapped;
	/* How often the steps came upon each state, in this run */
	struct states {
		int reservations, copies, merged_pages;
	} met;
	struct model parent, child;
	char pinned_view[MAX_PIN_PAGES * PAGE_BYTES] __attribute__((aligned(8)));
} *shared;

/* The worker's own */
static struct model *model;
static pid_t child;
static struct {
	int fd;
	const struct step *step;
	size_t count;
} held_pin;

#define for_each_run(step, page, length)						\
	for (size_t page = (step)->first, end = page + (step)->count, length;		\
	     length = MIN((step)->run, end - page), page < end; page += (step)->period)

static struct area *area_of(const struct step *step)
{
	return &model->areas[step->area];
}

static void do_write(struct step *step)
{
	unprotect(area_of(step));
	for_each_run(step, first, count) {
		for (size_t page = first; page < first + count; page++)
			write_page(model, area_of(step), page);
	}
}

/* Writes the next pages in the area's order, and so leaves a step or a reservation part used. */
static void grow(struct area *area, size_t count)
{
	size_t page = 0, end = MIN(area->grown + count, area->growth_pages);

	unprotect(area);
	for (; area->grown < end; area->grown++) {
		page = offset_in_order(area->order, area->growth_pages * PAGE, area->grown) / PAGE;
		write_page(model, area, page);
	}
	area->newest = page ?: area->newest;
	shared->met.reservations += in_reservation(page_at(area, area->newest));
}

/* A new mapping, since what is believed of the old one may be that it is sparse */
static void start_afresh(struct area *area)
{
	overlay(area->start, AREA_PAGES * PAGE);
	forget_pages(area, 0, AREA_PAGES);
	area->protected = false;
	area->grown = 0;
}

static void do_start_growing(struct step *step)
{
	struct area *area = area_of(step);

	start_afresh(area);
	area->order = step->choice % 3;
	area->growth_pages = area->order == SCATTERED ? 3 * BLOCK_PAGES : AREA_PAGES;
	grow(area, BLOCK_PAGES + step->choice / 3 % BLOCK_PAGES);
}

static void do_grow(struct step *step)
{
	grow(area_of(step), 1 + step->choice % (BLOCK_PAGES / 2));
}

static bool is_being_copied(const char *block)
{
	return (folio_size(block) == BLOCK) != (folio_size(block + BLOCK - PAGE) == BLOCK);
}

/* Fills a block with base pages, and returns once its promotion is under way, if that is soon. */
static void do_await_copy(struct step *step)
{
	struct area *area = area_of(step);
	char *block = align_up(area->start, BLOCK);
	size_t first = (block - area->start) / PAGE;
	int disabled = prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0);

	/* An overlay alone would count as undoing the block's last collapse. */
	unmap(area->start, AREA_PAGES * PAGE);
	start_afresh(area);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	for (size_t page = first + 1; page < first + BLOCK_PAGES; page++)
		write_page(model, area, page);
	prctl(PR_SET_THP_DISABLE, disabled, 0, 0, 0);
	write_page(model, area, first);
	area->newest = first + BLOCK_PAGES / 2;

	for (int i = 0; i < 1000 && !disabled && !huge_bytes(block, BLOCK); i++) {
		usleep(i ? 300 : 80000);
		if (is_being_copied(block)) {
			shared->met.copies++;
			break;
		}
	}
}

/* To the other node; or if there is none, wherever compaction likes */
static void do_migrate(struct step *step)
{
	struct area *area = area_of(step);
	void *pages[BLOCK_PAGES / 8];
	int nodes[ARRAY_SIZE(pages)], status[ARRAY_SIZE(pages)];

	if (access("/sys/devices/system/node/node1", F_OK)) {
		write_text(SYSCTL_VM "compact_memory", "1");
		return;
	}
	for (int i = 0; i < ARRAY_SIZE(pages); i++) {
		/* A large page moves whole, and these reach every block. */
		pages[i] = page_at(area, (area->newest + i * 67) % AREA_PAGES);
		nodes[i] = (step->choice + i / 16) % 2;
	}
	if (syscall(SYS_move_pages, 0, ARRAY_SIZE(pages), pages, nodes, status, MPOL_MF_MOVE_ALL) < 0)
		die("move_pages: %m");
}

/* KSM merges some equal pages beside the newest, and what is unused of a step; growth goes on. */
static void do_merge(struct step *step)
{
	struct area *area = area_of(step);
	size_t first = MIN(area->newest / TWINS * TWINS, AREA_PAGES - TWINS);
	char *block = page_at(area, first / BLOCK_PAGES * BLOCK_PAGES);
	long scans = read_number(KSM "full_scans");

	unprotect(area);
	for (size_t page = first; page < first + TWINS; page++) {
		write_page(model, area, page);
		model->last_stamp--;
	}
	model->last_stamp++;
	advise(block, BLOCK, MADV_MERGEABLE);
	write_text(KSM "run", "1");
	if (!eventually(read_number(KSM "full_scans") >= scans + 3))
		die("ksmd does not scan");
	write_text(KSM "run", "0");
	shared->met.merged_pages += frame_has_flag(page_frame(page_at(area, first)), KPF_KSM);

	do_grow(step);
	for (size_t page = first; page < first + TWINS; page++)
		check_page(area, page);
	/* mremap needs the area to be one VMA. */
	advise(block, BLOCK, MADV_UNMERGEABLE);
}

static void do_read(struct step *step)
{
	for_each_run(step, first, count) {
		for (size_t page = first; page < first + count; page++)
			check_page(area_of(step), page);
	}
}

static void advise_runs(const struct step *step, int advice)
{
	for_each_run(step, first, count)
		advise(page_at(area_of(step), first), count * PAGE, advice);
}

static void do_free(struct step *step)
{
	advise_runs(step, MADV_FREE);
	for_each_run(step, first, count) {
		for (size_t page = first; page < first + count; page++) {
			area_of(step)->pages[page].lazy = true;
			area_of(step)->pages[page].pinned = false;
		}
	}
}

static void do_dontneed(struct step *step)
{
	advise_runs(step, MADV_DONTNEED);
	for_each_run(step, first, count)
		forget_pages(area_of(step), first, count);
}

/*
 * Pages that have to be written stay in the swap cache, where reclaim without
 * swappiness never looks. Mapped again and clean, they go at the second try.
 */
static void do_page_out(struct step *step)
{
	struct step part = *step;

	/* Each comes back by a read of its own, which is slow. */
	if (part.run > part.period / 8)
		part.count = MIN(part.count, 2 * BLOCK_PAGES);
	advise_runs(&part, MADV_PAGEOUT);
	while (meminfo_bytes("Writeback"))
		usleep(10000);
	do_read(&part);
	advise_runs(&part, MADV_PAGEOUT);
	shared->most_swapped = MAX(shared->most_swapped, read_number(WORKER "memory.swap.current"));
}

/* It lasts until the area is next written. */
static void do_mprotect(struct step *step)
{
	if (step->choice % 2)
		protect(area_of(step), step->first, step->count, PROT_NONE);
	protect(area_of(step), step->first, step->count, PROT_READ);
}

/* Room for an area, @offset pages into a block, that merges with no neighbour */
static char *find_room(size_t offset)
{
	return reserve_blocks(AREA_PAGES / BLOCK_PAGES + 3) + BLOCK + offset * PAGE;
}

/* Sometimes off the blocks' alignment, and sometimes cut short and grown again */
static void do_mremap(struct step *step)
{
	char *target = find_room(step->choice % 3 ? 0 : step->choice / 6 % BLOCK_PAGES);
	size_t kept = step->choice % 2 ? AREA_PAGES : step->first + step->count;
	struct area *area = area_of(step);

	unprotect(area);
	if (mremap(area->start, AREA_PAGES * PAGE, kept * PAGE, 0) != area->start ||
	    mremap(area->start, kept * PAGE, AREA_PAGES * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		   target) != target)
		die("mremap: %m");
	area->start = target;
	forget_pages(area, kept, AREA_PAGES - kept);
}

static void end_child(void)
{
	int status = child ? finish(child) : 0;

	if (status)
		die("the forked child ended with wait status %#x", status);
	child = 0;
}

/* The child lives on, sharing the memory, until the next such step. */
static void do_fork(struct step *step)
{
	struct step part = *step;

	if (child) {
		end_child();
		return;
	}
	shared->child = shared->parent;
	child = fork_until_held();
	if (!child) {
		/* Whoever closes the file last ends the pin of that time. */
		if (held_pin.step)
			close(held_pin.fd);
		model = &shared->child;
		model->last_stamp += 1U << 31;
		part.count = MIN(part.count, BLOCK_PAGES);
		do_write(&part);
		hold();
		check_area(area_of(step));
		_exit(0);
	}
	/* Pinned huge pages were copied whole, which would double what a pin may waste. */
	if (held_pin.step || step->choice % 2)
		end_child();
}

static void end_pin(void)
{
	const struct step *step = held_pin.step;

	if (!step)
		return;
	read_pinned(held_pin.fd, shared->pinned_view);
	for (size_t i = 0; i < held_pin.count; i++) {
		struct page_model *page = &area_of(step)->pages[step->first + i];

		if (page->pinned)
			expect_contents("the pin", shared->pinned_view + i * PAGE, step->first + i,
					page->stamp);
		page->pinned = false;
	}
	unpin(held_pin.fd);
	held_pin.step = NULL;
}

/* The pin lasts until the next such step. */
static void do_pin(struct step *step)
{
	struct area *area = area_of(step);

	if (held_pin.step) {
		end_pin();
		return;
	}
	unprotect(area);
	held_pin.step = step;
	held_pin.count = MIN(step->count, 1 + step->choice / 4 % MAX_PIN_PAGES);
	held_pin.fd = pin(page_at(area, step->first), held_pin.count * PAGE,
			  step->choice & (PIN_LOCKED | PIN_READ_ONLY));
	for (size_t page = step->first; page < step->first + held_pin.count; page++)
		area->pages[page].pinned = !area->pages[page].lazy;
}

static void do_pause(struct step *step)
{
	size_t huge = 0;

	usleep(300000 + step->choice % 2000000);
	for (int i = 0; i < AREAS; i++)
		huge += huge_bytes(model->areas[i].start, AREA_PAGES * PAGE);
	shared->most_huge = MAX(shared->most_huge, huge);
}

/*
 * Fills a new mapping up to base pages' peak. A random walk would be there only
 * once, and at all other times leave room for waste.
 */
static void do_burst(struct step *step)
{
	char *start = map_blocks(BURST_BYTES / BLOCK);

	if (shared->measuring)
		step->burst_bytes = BURST_BYTES - MIN(BURST_BYTES, read_number(WORKER "memory.current"));
	touch(start, step->burst_bytes, PAGE);
	if (!intact(start, step->burst_bytes, PAGE))
		die("the burst lost a write");
	unmap(start, BURST_BYTES);
}

enum shape { SOLID, SPARSE, ANY };
enum {
	DENSE_WRITE, SPARSE_WRITE, READ, FREE, DONTNEED, PAGE_OUT, PAUSE, BURST,
	START_GROWING, GROW, AWAIT_COPY,
};

static const struct action {
	const char *name;
	void (*take)(struct step *step);
	enum shape shape;
	int cards;	/* in the deck that each seed shuffles */
} actions[] = {
	[DENSE_WRITE] =		{ "write densely",	do_write,	SOLID,	1 },
	[SPARSE_WRITE] =	{ "write sparsely",	do_write,	SPARSE,	2 },
	[READ] =		{ "read",		do_read,	ANY,	2 },
	[FREE] =		{ "MADV_FREE",		do_free,	ANY,	6 },
	[DONTNEED] =		{ "MADV_DONTNEED",	do_dontneed,	ANY,	3 },
	[PAGE_OUT] =		{ "MADV_PAGEOUT",	do_page_out,	ANY,	2 },
	[PAUSE] =		{ "pause",		do_pause },
	[BURST] =		{ "burst",		do_burst },
	[START_GROWING] =	{ "start growing",	do_start_growing },
	[GROW] =		{ "grow",		do_grow },
	[AWAIT_COPY] =		{ "await a copy",	do_await_copy },
				{ "migrate",		do_migrate,	SOLID,	2 },
				{ "KSM",		do_merge,	SOLID,	2 },
				{ "mprotect",		do_mprotect,	SOLID,	2 },
				{ "mremap",		do_mremap,	SOLID,	2 },
				{ "fork or wait",	do_fork,	ANY,	4 },
				{ "pin or unpin",	do_pin,		SOLID,	4 },
};

/* A step that acts on all of an area */
static struct step *add_step(int action, unsigned int area)
{
	struct step *step = &shared->steps[shared->nr_steps];

	if (shared->nr_steps++ == MAX_STEPS)
		die("too many steps");
	*step = (struct step){
		.action = &actions[action],
		.area = area,
		.count = AREA_PAGES,
		.run = AREA_PAGES,
		.period = AREA_PAGES,
		.choice = random(),
	};
	return step;
}

static void add_random_step(int action, unsigned int area)
{
	struct step *step = add_step(action, area);
	enum shape shape = step->action->shape;

	if (random() % 3 < (shape == SOLID ? 2 : 1)) {
		unsigned int grain = random() % 2 ? BLOCK_PAGES : 1;

		step->first = random() % AREA_PAGES / grain * grain;
		step->count = (1 + random() % ((AREA_PAGES - step->first) / grain)) * grain;
	}
	if (shape == SPARSE) {
		step->period = BLOCK_PAGES >> random() % 6;
		step->run = 1;
	} else if (shape == ANY && random() % 2) {
		/* Mostly within what some preset's bloat row allows */
		step->period = BLOCK_PAGES >> random() % 3;
		step->run = step->period >> random() % 4;
		step->run = 1 + random() % step->run;
	}
}

/* A deck, so that every seed takes every action */
static int shuffle(int *deck)
{
	int cards = 0;

	for (int action = 0; action < ARRAY_SIZE(actions); action++) {
		for (int i = 0; i < actions[action].cards; i++, cards++) {
			int place = random() % (cards + 1);

			deck[cards] = place < cards ? deck[place] : action;
			deck[place] = action;
		}
	}
	return cards;
}

/* How a round's area begins */
enum opening { AS_IT_IS, FULL, GROWING, BEING_COPIED };

static void open_round(enum opening opening, unsigned int area)
{
	if (opening == FULL) {
		add_step(DENSE_WRITE, area);
		add_step(PAUSE, area);
	} else if (opening != AS_IT_IS) {
		add_step(opening == GROWING ? START_GROWING : AWAIT_COPY, area);
	}
}

static void play_card(int action, enum opening opening, unsigned int area)
{
	add_random_step(action, area);
	/* As an allocator reuses a little of what it has released */
	if ((action == FREE || action == DONTNEED) && random() % 2)
		add_random_step(SPARSE_WRITE, area);
	if (opening == GROWING)
		add_step(GROW, area);
	/* A pause ends a reservation. */
	if (!(random() % (opening == GROWING ? 4 : 2)))
		add_step(PAUSE, area);
}

/*
 * Steps that are strewn evenly soon leave no huge page to go wrong. So they come
 * in rounds: an opening and a few steps on one area, and then a burst.
 */
static void plan(unsigned int seed)
{
	static const enum opening openings[] = {
		FULL, GROWING, BEING_COPIED, FULL, GROWING, FULL, AS_IT_IS, GROWING,
	};
	int deck[MAX_STEPS], cards;

	srandom(seed);
	cards = shuffle(deck);
	shared->nr_steps = 0;
	for (int area = 0; area < AREAS; area++)
		add_step(DENSE_WRITE, area);
	add_step(PAUSE, 0);

	for (unsigned int round = seed; cards; round++) {
		enum opening opening = openings[round % ARRAY_SIZE(openings)];
		unsigned int area = random() % AREAS;

		open_round(opening, area);
		for (int i = 0; i < CARDS_A_ROUND && cards; i++)
			play_card(deck[--cards], opening, area);
		add_step(BURST, area);
	}
}

static const char *describe_step(int index)
{
	const struct step *step = &shared->steps[index];

	if (index == shared->nr_steps)
		return "the last check";
	return text("step %d (%s: area %u, pages %u+%u, %u in %u, choice %u)", index,
		    step->action->name, step->area, step->first, step->count, step->run,
		    step->period, step->choice);
}

static void take_steps(bool verbose)
{
	int *index = &shared->current_step;

	model = &shared->parent;
	memset(model, 0, sizeof(*model));
	for (int i = 0; i < AREAS; i++)
		model->areas[i].start = overlay(find_room(0), AREA_PAGES * PAGE);

	for (*index = 0; *index < shared->nr_steps; ++*index) {
		struct step *step = &shared->steps[*index];

		step->action->take(step);
		/* Lazily freed pages would count towards the peak, and leave room for waste. */
		if (shared->measuring && step->action == &actions[FREE])
			try_write(WORKER "memory.reclaim", "1G");
		if (verbose)
			dprintf(STDOUT_FILENO, "# %6ld KiB after %s\n",
				read_number(WORKER "memory.current") / KB, describe_step(*index));
	}
	end_pin();
	end_child();
	for (int i = 0; i < AREAS; i++)
		check_area(&model->areas[i]);
}

#endif
