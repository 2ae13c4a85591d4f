// SPDX-License-Identifier: GPL-2.0
/* A model's map of chosen processes, each with the ranges of a profile. */
#include <assert.h>
#include <signal.h>
#include <unistd.h>

#include "cbmm_maps.h"
#include "lib/machine.h"
#include "lib/pids.h"
#include "lib/profile_file.h"
#include "lib/regions.h"
#include "loader.h"

/* The kernel's own cap. It keeps a model's arithmetic from overflowing. */
#define MAX_BENEFIT_NS	3600000000000ULL

static_assert(CBMM_MAX_RANGES >= 2 * PROFILE_MAX_ROWS, "a profile's ranges must fit");

struct ranges {
	struct cbmm_range *items;
	size_t count;
};

struct pids {
	pid_t *items;
	size_t count;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct cbmm_range *a = left, *b = right;

	if (a->page_size != b->page_size)
		return a->page_size < b->page_size ? -1 : 1;
	return (a->start > b->start) - (a->start < b->start);
}

/* Add what @row covers beyond the addresses that earlier rows of its size have @taken. */
static void add_ranges(struct ranges *ranges, const struct profile_row *row, struct spans *taken)
{
	struct spans named = row_addresses(row, &(struct regions) {}), covered = {};

	for_each(span, &named)
		spans_add_outside(&covered, *span, taken);
	for_each(span, &covered) {
		spans_add(taken, *span);
		*append(ranges) = (struct cbmm_range) {
			.page_size = order_size(row->order),
			.start = span->start,
			.end = span->end,
			.benefit = MIN(row->ns, MAX_BENEFIT_NS),
		};
	}
}

static struct ranges read_ranges(const char *profile_name)
{
	const struct profile *profile = read_profile_file(profile_name);
	struct spans *taken = allocated(calloc(pmd_order() + 1, sizeof(*taken)));
	struct ranges ranges = {};

	for_each(row, &profile->rows) {
		if (row->is.action != PROFILE_HUGE ||
		    (row->is.region != PROFILE_ADDR && row->is.region != PROFILE_ANY)) {
			complain("%s:%u: a model's map takes only huge and huge-SIZE rows, for addr or any; cbmm load takes the others",
				 profile->name, row->line);
			exit(EXIT_FAILURE);
		}
		add_ranges(&ranges, &row->is, &taken[row->is.order]);
	}
	if (!ranges.count)
		die("%s has no rows, so nothing was added", profile->name);
	qsort(ranges.items, ranges.count, sizeof(*ranges.items), compare_ranges);
	return ranges;
}

static int make_array(const struct ranges *ranges)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_INNER_MAP);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "ranges", sizeof(u32), sizeof(*ranges->items),
				ranges->count, &options);

	if (fd < 0)
		die("cannot make a map of %zu ranges: %m", ranges->count);
	for (u32 i = 0; i < ranges->count; i++)
		if (bpf_map_update_elem(fd, &i, &ranges->items[i], BPF_ANY))
			die("cannot fill the map of ranges: %m");
	return fd;
}

static struct pids chosen(const struct model *model)
{
	struct pids pids = {};
	pid_t pid;

	while (!bpf_map_get_next_key(model->processes, pids.count ? &pid : NULL, &pid))
		*append(&pids) = pid;
	return pids;
}

/* In another namespace, kill() would take @key for another process. */
static bool is_gone(pid_t key)
{
	return in_initial_namespace() && kill(key, 0) && errno == ESRCH;
}

static pid_t key_of(pid_t pid)
{
	pid_t key = machine_pid(pid);

	if (!key)
		die("cannot tell what the initial PID namespace calls process %d, and a model knows it by that; run this there, with its /proc",
		    pid);
	return key;
}

static void require_map(const struct model *model)
{
	if (model->processes < 0)
		die("the model \"%s\" has no map of processes", model->name);
}

void add_process(const struct model *model, pid_t pid, const char *profile_name)
{
	struct pids others = chosen(model);
	struct ranges ranges;
	pid_t key;
	int array;

	require_map(model);
	key = key_of(pid);
	if (!strstr(read_process_file(pid, "status"), format("\nTgid:\t%d\n", proc_pid(pid))))
		die("%d is a thread; give the id of its process", pid);
	ranges = read_ranges(profile_name);
	array = make_array(&ranges);

	for_each(other, &others)
		if (is_gone(*other))
			bpf_map_delete_elem(model->processes, other);
	/* One update, so that no decision sees half of a profile. */
	if (bpf_map_update_elem(model->processes, &key, &array, BPF_ANY))
		die("cannot add process %d: %s", pid,
		    errno == E2BIG ? "the map is full" : strerror(errno));
}

void remove_process(const struct model *model, pid_t pid)
{
	pid_t key;

	require_map(model);
	key = key_of(pid);
	if (bpf_map_delete_elem(model->processes, &key))
		die("cannot remove process %d: %s", pid,
		    errno == ENOENT ? "it was not added" : strerror(errno));
}

void list_processes(const struct model *model)
{
	const char *whose = in_initial_namespace() ? "" : " (of the initial PID namespace)";
	struct pids pids = chosen(model);

	for_each(pid, &pids)
		printf("  process %d%s\n", *pid, is_gone(*pid) ? " (has exited)" : whose);
}
