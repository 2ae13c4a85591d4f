// SPDX-License-Identifier: GPL-2.0
/* cbmm stat --json */
#include <time.h>

#include "lib/json.h"
#include "snapshot.h"

static void json_nodes(const struct snapshot *snapshot)
{
	json_open("pools", '[');
	for_each(pool, &snapshot->pools) {
		json_open(NULL, '{');
		json_number("node", pool->node);
		json_number("pages", pool->pages);
		json_close('}');
	}
	json_close(']');

	json_open("pageblocks", '[');
	for_each(blocks, &snapshot->pageblocks) {
		json_open(NULL, '{');
		json_number("node", blocks->node);
		json_number("total", blocks->total);
		json_number("unmovable", blocks->unmovable);
		json_number("mixed", blocks->mixed);
		json_number("freeable", blocks->freeable);
		json_close('}');
	}
	json_close(']');

	json_open("costs", '[');
	for_each(cost, &snapshot->costs) {
		json_open(NULL, '{');
		json_number("node", cost->node);
		json_string("name", cost->name);
		if (cost->page_size)
			json_number("page_size", cost->page_size);
		json_number("ns", cost->ns);
		json_close('}');
	}
	json_close(']');
}

void print_snapshot_json(const struct snapshot *snapshot, const struct gains *gains)
{
	json_open(NULL, '{');
	json_number("time", time(NULL));
	json_string("mode", snapshot->mode);
	json_string("bpf_model", snapshot->bpf_model);
	json_number("promote_queue", snapshot->promote_queue);

	json_open("counters", '{');
	for_each(counter, &snapshot->counters.fields)
		json_field(counter);
	json_close('}');
	json_nodes(snapshot);
	if (gains)
		print_gains_json(gains);

	if (snapshot->has_debugfs) {
		json_number("records", snapshot->records);
		json_number("lost", snapshot->lost);
		json_records("reasons", &snapshot->reasons);
		json_records("estimates", &snapshot->estimates);
	}
	json_close('}');
}
