// SPDX-License-Identifier: GPL-2.0
/* cbmm stat without an interval: everything, since boot. */
#include "lib/machine.h"
#include "lib/text.h"
#include "snapshot.h"

static void print_decisions(const struct snapshot *snapshot)
{
	printf("\n%-12s %12s %12s\n", "Decisions", "grant", "decline");
	for (const char * const *point = counted_points; *point; point++)
		if (counts_point(snapshot, *point))
			printf("  %-10s %12llu %12llu\n", *point,
			       count_verdicts(snapshot, *point, "grant"),
			       count_verdicts(snapshot, *point, "decline"));
	printf("  Grants that failed: %llu\n", field_number(&snapshot->counters, "failed"));

	if (snapshot->reasons.count)
		puts("\nReasons");
	for_each(line, &snapshot->reasons)
		printf("  %-10s %-8s %-13s %10llu\n", field_text(line, "point"),
		       field_text(line, "verdict"), field_text(line, "reason"),
		       field_number(line, "count"));
}

static void print_steps(const struct record *counters)
{
	u64 in_place = field_number(counters, "promoted_in_place");
	u64 reservations = field_number(counters, "reserve_grant");

	printf("  %llu in place, with no copy; busy processes spent %s on their own\n", in_place,
	       time_text(1000 * field_number(counters, "promote_own_us")));
	printf("Steps: %s mapped, %llu reservation%s\n",
	       size_text(field_number(counters, "step_pages") << page_shift()), reservations,
	       plural(reservations));
	printf("Guesses: %llu kept, %llu taken back, which freed %s\n",
	       field_number(counters, "take_back_decline"), field_number(counters, "take_back_grant"),
	       size_text(field_number(counters, "taken_back") << page_shift()));
}

static void print_actions(const struct snapshot *snapshot)
{
	const struct record *counters = &snapshot->counters;

	printf("\nPool: %llu hits, %llu misses, %llu pages zeroed, %llu released\n",
	       field_number(counters, "pool_hit"), field_number(counters, "pool_miss"),
	       field_number(counters, "pool_zeroed"), field_number(counters, "pool_released"));
	for_each(pool, &snapshot->pools)
		printf("  node %u holds %llu page%s\n", pool->node, pool->pages, plural(pool->pages));
	printf("Promotion: %llu blocks queued, %llu promoted, %s moved by compaction\n",
	       snapshot->promote_queue, field_number(counters, "promoted"),
	       size_text(field_number(counters, "compact_migrated") << page_shift()));
	if (counts_point(snapshot, "step"))
		print_steps(counters);
	printf("Eager paging: %s populated\n",
	       size_text(field_number(counters, "eager_pages") << page_shift()));
	printf("Given back under pressure: %s\n",
	       size_text(field_number(counters, "given_back") << page_shift()));
	printf("Profiles: %llu loaded, %llu refused, %llu dropped\n",
	       field_number(counters, "profile_loaded"), field_number(counters, "profile_refused"),
	       field_number(counters, "profile_dropped"));
}

static void print_pageblocks(const struct snapshot *snapshot)
{
	if (snapshot->pageblocks.count)
		puts("\nPageblocks");
	for_each(blocks, &snapshot->pageblocks)
		printf("  node %u: unmovability index %.2f; of %llu, %llu mixed and %llu freeable\n",
		       blocks->node, unmovability_index(blocks), blocks->total, blocks->mixed,
		       blocks->freeable);
}

/* A line for each node and page size; the snapshot has them in that order. */
static void print_costs(const struct snapshot *snapshot)
{
	const struct learned_cost *last = NULL;

	fputs("\nLearned costs", stdout);
	for_each(cost, &snapshot->costs) {
		if (last && last->node == cost->node && last->page_size == cost->page_size)
			putchar(',');
		else
			printf("\n  node %u%s:", cost->node,
			       cost->page_size ? format(", %s", size_text(cost->page_size)) : "");
		printf(" %s %s", cost->name, time_text(cost->ns));
		last = cost;
	}
	putchar('\n');
}

static void print_estimates(const struct snapshot *snapshot)
{
	printf("\n%-12s %12s %12s %12s\n", "Estimates", "samples", "within 25%", "mean error");
	for_each(line, &snapshot->estimates)
		printf("  %-10s %12llu %12llu %12s\n", field_text(line, "estimate"),
		       field_number(line, "samples"), field_number(line, "within_25_percent"),
		       field_number(line, "samples") ?
		       format("%s%%", field_text(line, "mean_error_percent")) : "-");
}

void print_summary(const struct snapshot *snapshot)
{
	printf("Mode: %s\n", snapshot->mode);
	if (snapshot->bpf_model)
		printf("BPF model: %s\n", printable(snapshot->bpf_model));
	print_decisions(snapshot);
	print_actions(snapshot);
	print_pageblocks(snapshot);
	print_costs(snapshot);

	if (snapshot->has_debugfs)
		print_estimates(snapshot);
	else
		puts("\nReasons and the errors of estimates are in debugfs, which needs root.");
}
