// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <limits.h>

#include "lib/files.h"
#include "lib/machine.h"
#include "snapshot.h"

const char * const counted_points[] = {
	"fault", "collapse", "compact", "eager", "prezero", "place", "step", "reserve", "take-back",
	"supply", "demote", NULL
};

static u64 read_number(const char *path)
{
	char *text = read_text("%s", path);
	u64 number;

	if (!text)
		die("%s: %m", path);
	number = strtoull(text, NULL, 10);
	free(text);
	return number;
}

static void read_counters(struct snapshot *snapshot)
{
	char *text = read_text("/proc/vmstat");

	if (!text)
		die("/proc/vmstat: %m");
	snapshot->vmstat_text = text;
	snapshot->counters = prefixed_counters(text);
}

static u64 read_node_number(unsigned int node, const char *name)
{
	char path[PATH_MAX];

	scnprintf(path, sizeof(path), CBMM_SYSFS "/node%u/%s", node, name);
	return read_number(path);
}

static void read_pageblocks(struct snapshot *snapshot, unsigned int node)
{
	struct pageblocks blocks = {
		.node = node,
		.total = read_node_number(node, "pageblocks"),
		.unmovable = read_node_number(node, "unmovable_pageblocks"),
		.mixed = read_node_number(node, "mixed_pageblocks"),
		.freeable = read_node_number(node, "freeable_pageblocks"),
	};

	if (blocks.total)
		*append(&snapshot->pageblocks) = blocks;
}

static void read_node_file(struct snapshot *snapshot, const char *path)
{
	const char *size = strstr(path, "/hugepages-"), *name = basename(path);
	unsigned int node = atoi(after(path, CBMM_SYSFS "/node"));
	struct learned_cost *cost;

	if (same(name, "pool_pages")) {
		*append(&snapshot->pools) = (struct pool) { node, read_number(path) };
		return;
	}
	if (same(name, "pageblocks")) {
		read_pageblocks(snapshot, node);
		return;
	}

	cost = append(&snapshot->costs);
	cost->node = node;
	cost->ns = read_number(path);
	cost->page_size = size ? 1024 * strtoull(after(size, "/hugepages-"), NULL, 10) : 0;
	scnprintf(cost->name, sizeof(cost->name), "%.*s", (int)(strlen(name) - strlen("_ns")), name);
}

static int by_node_and_size(const void *left, const void *right)
{
	const struct learned_cost *a = left, *b = right;

	if (a->node != b->node)
		return a->node < b->node ? -1 : 1;
	if (a->page_size != b->page_size)
		return a->page_size < b->page_size ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void read_nodes(struct snapshot *snapshot)
{
	glob_t files;

	if (glob(CBMM_SYSFS "/node[0-9]*/{pool_pages,pageblocks,*_ns,hugepages-*/*_ns}",
		 GLOB_BRACE, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++)
		read_node_file(snapshot, files.gl_pathv[i]);
	globfree(&files);
	qsort(snapshot->costs.items, snapshot->costs.count, sizeof(struct learned_cost),
	      by_node_and_size);
}

static void read_debugfs(struct snapshot *snapshot)
{
	struct records lines;

	snapshot->stats_text = read_text(CBMM_DEBUGFS "/stats");
	snapshot->has_debugfs = snapshot->stats_text;
	lines = parse_records(snapshot->stats_text);

	for_each(line, &lines) {
		if (*field_text(line, "reason")) {
			*append(&snapshot->reasons) = *line;
		} else if (*field_text(line, "estimate")) {
			*append(&snapshot->estimates) = *line;
		} else {
			snapshot->records += field_number(line, "records");
			snapshot->lost += field_number(line, "lost");
			free(line->fields.items);
		}
	}
	free(lines.items);
}

void take_snapshot(struct snapshot *snapshot)
{
	*snapshot = (struct snapshot) { .mode = cbmm_mode(), .bpf_model = bpf_model() };
	if (!snapshot->mode)
		die("%s; see cbmm doctor", kernel_has_cbmm() ? "cannot read " CBMM_SYSFS : NO_CBMM);

	snapshot->promote_queue = read_number(CBMM_SYSFS "/promote_queue");
	read_counters(snapshot);
	read_nodes(snapshot);
	read_debugfs(snapshot);
}

void free_snapshot(struct snapshot *snapshot)
{
	free(snapshot->mode);
	free(snapshot->bpf_model);
	free(snapshot->pools.items);
	free(snapshot->costs.items);
	free(snapshot->pageblocks.items);
	free(snapshot->counters.fields.items);
	free_records(&snapshot->reasons);
	free_records(&snapshot->estimates);
	free(snapshot->vmstat_text);
	free(snapshot->stats_text);
}

static char *counter_name(const char *point, const char *verdict)
{
	char *name = format("%s_%s", point, verdict);

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

bool counts_point(const struct snapshot *snapshot, const char *point)
{
	return *field_text(&snapshot->counters, counter_name(point, "grant"));
}

u64 count_verdicts(const struct snapshot *snapshot, const char *point, const char *verdict)
{
	return field_number(&snapshot->counters, counter_name(point, verdict));
}

u64 counted(const struct snapshot *now, const struct snapshot *before, const char *name)
{
	return field_number(&now->counters, name) - field_number(&before->counters, name);
}

double unmovability_index(const struct pageblocks *blocks)
{
	return (double)blocks->unmovable / blocks->total;
}
