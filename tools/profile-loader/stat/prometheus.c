// SPDX-License-Identifier: GPL-2.0
/* cbmm stat --prometheus, in the text format that node_exporter's textfile collector reads. */
#include "lib/text.h"
#include "prometheus.h"
#include "snapshot.h"

void describe_metric(const char *name, const char *type, const char *help)
{
	printf("# HELP cbmm_%s %s\n# TYPE cbmm_%s %s\n", name, help, name, type);
}

/* A label must be UTF-8, and printable() leaves no newline to escape. */
char *metric_label(const char *raw)
{
	const char *text = printable(raw);
	char *value = allocated(calloc(strlen(text) + 1, 2));

	for (char *end = value; *text; *end++ = *text++)
		if (*text == '"' || *text == '\\')
			*end++ = '\\';
	return value;
}

static bool counts_verdicts(const char *counter)
{
	const char *last_word = strrchr(counter, '_') ?: "";

	return same(last_word, "_grant") || same(last_word, "_decline");
}

static void print_counters(const struct snapshot *snapshot)
{
	static const char * const verdicts[] = { "grant", "decline" };

	describe_metric("decisions_total", "counter", "Decisions, in shadow mode too.");
	for (const char * const *point = counted_points; *point; point++) {
		if (!counts_point(snapshot, *point))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
			printf("cbmm_decisions_total{point=\"%s\",verdict=\"%s\"} %llu\n", *point,
			       verdicts[i], count_verdicts(snapshot, *point, verdicts[i]));
	}

	for_each(counter, &snapshot->counters.fields) {
		if (counts_verdicts(counter->key))
			continue;
		describe_metric(format("%s_total", counter->key), "counter",
				format("cbmm_%s in /proc/vmstat.", counter->key));
		printf("cbmm_%s_total %s\n", counter->key, counter->value);
	}
}

static void print_gauges(const struct snapshot *snapshot)
{
	describe_metric("info", "gauge", "The mode, and the loaded BPF model if any.");
	printf("cbmm_info{mode=\"%s\",bpf_model=\"%s\"} 1\n", metric_label(snapshot->mode),
	       metric_label(snapshot->bpf_model ?: ""));

	describe_metric("promote_queue_blocks", "gauge", "Blocks that wait for promotion.");
	printf("cbmm_promote_queue_blocks %llu\n", snapshot->promote_queue);

	describe_metric("pool_pages", "gauge", "Zeroed huge pages in the pool.");
	for_each(pool, &snapshot->pools)
		printf("cbmm_pool_pages{node=\"%u\"} %llu\n", pool->node, pool->pages);

	describe_metric("learned_cost_seconds", "gauge", "What an operation is estimated to take.");
	for_each(cost, &snapshot->costs)
		printf("cbmm_learned_cost_seconds{node=\"%u\",operation=\"%s\",page_size=\"%s\"} %.9f\n",
		       cost->node, metric_label(cost->name),
		       cost->page_size ? format("%llu", cost->page_size) : "", cost->ns / 1e9);
}

static void print_pageblocks(const struct snapshot *snapshot)
{
	describe_metric("unmovability_index", "gauge", "The share of pageblocks with an unmovable page.");
	for_each(blocks, &snapshot->pageblocks)
		printf("cbmm_unmovability_index{node=\"%u\"} %.4f\n", blocks->node,
		       unmovability_index(blocks));

	describe_metric("mixed_pageblocks", "gauge", "Pageblocks with movable and unmovable pages.");
	for_each(blocks, &snapshot->pageblocks)
		printf("cbmm_mixed_pageblocks{node=\"%u\"} %llu\n", blocks->node, blocks->mixed);
}

static void print_estimates(const struct snapshot *snapshot, const char *key, double scale,
			    const char *name, const char *type, const char *help)
{
	describe_metric(name, type, help);
	for_each(line, &snapshot->estimates)
		printf("cbmm_%s{estimate=\"%s\"} %.15g\n", name, metric_label(field_text(line, "estimate")),
		       field_number(line, key) * scale);
}

static void print_debugfs(const struct snapshot *snapshot)
{
	describe_metric("reasons_total", "counter", "Decisions, by their reason.");
	for_each(line, &snapshot->reasons)
		printf("cbmm_reasons_total{point=\"%s\",verdict=\"%s\",reason=\"%s\"} %llu\n",
		       metric_label(field_text(line, "point")), metric_label(field_text(line, "verdict")),
		       metric_label(field_text(line, "reason")), field_number(line, "count"));

	describe_metric("records_lost_total", "counter", "Records of decisions that were overwritten.");
	printf("cbmm_records_lost_total %llu\n", snapshot->lost);

	print_estimates(snapshot, "samples", 1, "estimates_total", "counter",
			"Estimates that were compared with the action's time.");
	print_estimates(snapshot, "within_25_percent", 1, "estimates_close_total", "counter",
			"Estimates within 25% of the action's time.");
	print_estimates(snapshot, "mean_error_percent", 0.01, "estimate_error_ratio", "gauge",
			"The mean error of the estimates.");
}

void print_prometheus(const struct snapshot *snapshot)
{
	print_gauges(snapshot);
	if (snapshot->pageblocks.count)
		print_pageblocks(snapshot);
	print_counters(snapshot);
	if (snapshot->has_debugfs)
		print_debugfs(snapshot);
}
