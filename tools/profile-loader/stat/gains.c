// SPDX-License-Identifier: GPL-2.0
#include "explain/misses.h"
#include "gains.h"
#include "lib/json.h"
#include "lib/machine.h"
#include "lib/pids.h"
#include "lib/process.h"
#include "lib/text.h"
#include "prometheus.h"

struct gains read_gains(struct holder holder)
{
	struct gains gains = {};

	if (holder.pid) {
		/* For its message, if it cannot be read */
		read_process_file(holder.pid, "mm_decisions");
		if (!read_standing(proc_pid(holder.pid), append(&gains.processes)))
			die("there is no process %d", holder.pid);
		return gains;
	}
	gains.processes = process_standings(holder.cgroup);
	gains.cgroups = cgroup_standings(holder.cgroup, &gains.processes);
	return gains;
}

static char *title_of(const struct standing *standing)
{
	return printable(standing->pid ? format("%d (%s)", standing->pid, standing->name) :
					 standing->cgroup);
}

static char *hot_text(const struct footprint *memory)
{
	return format("%10s %5s", size_text(memory->hot),
		      memory->hot ? format("%.0f%%", 100.0 * memory->hot_huge / memory->hot) : "-");
}

static void print_line(const struct standing *standing)
{
	const struct gain *gain = &standing->gain;
	double saved = seconds_saved(gain);

	printf("%s %9llu %7llu %10s %10s %10s  %s\n", hot_text(&gain->private),
	       faults_avoided(gain), gain->stalls_avoided, size_text(memory_added(gain)),
	       time_text(1000 * gain->background_us),
	       format("%s%s", saved < 0 ? "-" : "", time_text(1e9 * (saved < 0 ? -saved : saved))),
	       title_of(standing));
	if (gain->shared.hot || gain->shared.resident >= order_size(pmd_order()))
		printf("%-71s and shared memory\n", hot_text(&gain->shared));
}

void print_gains(const struct gains *gains)
{
	puts("---hot memory--- -----avoided-----     memory background  estimated\n"
	     "      size  huge    faults  stalls      added        CPU time saved  cgroup or process");
	for_each(standing, &gains->cgroups)
		print_line(standing);
	for_each(standing, &gains->processes)
		print_line(standing);
	puts("The time saved is an estimate, from faults and sampled page walks; cbmm compare measures it.");

	for_each(standing, &gains->processes)
		if (standing->miss)
			printf("Missed: %s: [%s] %s\n", title_of(standing), miss_codes[standing->miss],
			       miss_summaries[standing->miss]);
}

static void json_footprint(const char *prefix, const struct footprint *memory)
{
	json_number(format("%sresident", prefix), memory->resident);
	json_number(format("%shuge", prefix), memory->huge);
	json_number(format("%shot", prefix), memory->hot);
	json_number(format("%shot_huge", prefix), memory->hot_huge);
}

static void json_standing(const struct standing *standing)
{
	const struct gain *gain = &standing->gain;

	json_open(NULL, '{');
	if (standing->pid) {
		json_number("pid", standing->pid);
		json_string("name", standing->name);
		json_number("governed", standing->governed);
		json_string("miss", miss_codes[standing->miss]);
	} else {
		json_number("governed_processes", standing->processes);
		json_number("missed_processes", standing->missed);
	}
	json_string("cgroup", standing->cgroup);
	json_footprint("", &gain->private);
	json_footprint("shared_", &gain->shared);
	json_number("faults_avoided", faults_avoided(gain));
	json_number("stalls_avoided", gain->stalls_avoided);
	json_number("memory_added", memory_added(gain));
	json_number("background_ns", 1000 * gain->background_us);
	json_signed("estimated_saved_ns", 1e9 * seconds_saved(gain));
	json_close('}');
}

static void json_standings(const char *key, const struct standings *standings)
{
	json_open(key, '[');
	for_each(standing, standings)
		json_standing(standing);
	json_close(']');
}

void print_gains_json(const struct gains *gains)
{
	json_standings("cgroups", &gains->cgroups);
	json_standings("processes", &gains->processes);
}

static const struct metric {
	const char *name, *type, *help;
} metrics[] = {
	{ "hot_bytes", "gauge", "Memory that is in use, or that a row gives a benefit." },
	{ "hot_huge_bytes", "gauge", "Hot memory in huge pages." },
	{ "shared_hot_bytes", "gauge", "The same as hot_bytes, for shared memory. Do not sum it." },
	{ "shared_hot_huge_bytes", "gauge", "Hot shared memory in huge pages. Do not sum it." },
	{ "added_bytes", "gauge", "Memory in large pages that is unmapped or holds only zeroes." },
	{ "faults_avoided", "gauge", "Pages mapped before their first touch, less those found unused." },
	{ "stalls_avoided_total", "counter", "Huge pages that no fault waited for." },
	{ "background_seconds_total", "counter", "CPU time spent on making huge pages and sampling." },
	{ "estimated_saved_seconds", "gauge", "An estimate of the time saved, less background CPU." },
};

static double metric_value(size_t index, const struct gain *gain)
{
	const double values[] = {
		gain->private.hot, gain->private.hot_huge, gain->shared.hot, gain->shared.hot_huge,
		memory_added(gain), faults_avoided(gain),
		gain->stalls_avoided, gain->background_us / 1e6, seconds_saved(gain),
	};

	_Static_assert(ARRAY_SIZE(values) == ARRAY_SIZE(metrics), "a value for each metric");
	return values[index];
}

static char *labels_of(const struct standing *standing)
{
	char *cgroup = format("cgroup=\"%s\"", metric_label(standing->cgroup ?: ""));

	return standing->pid ? format("pid=\"%d\",comm=\"%s\",%s", standing->pid,
				      metric_label(standing->name), cgroup) : cgroup;
}

static void print_metrics(const char *kind, const struct standings *standings)
{
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		const char *name = format("%s_%s", kind, metrics[i].name);

		describe_metric(name, metrics[i].type, metrics[i].help);
		for_each(standing, standings)
			printf("cbmm_%s{%s} %.15g\n", name, labels_of(standing),
			       metric_value(i, &standing->gain));
	}
}

void print_gains_prometheus(const struct gains *gains)
{
	u64 missed[NR_MISSES] = {};

	print_metrics("cgroup", &gains->cgroups);
	print_metrics("process", &gains->processes);

	describe_metric("cgroup_missed_processes", "gauge", "Processes that their profile misses.");
	for_each(standing, &gains->cgroups)
		printf("cbmm_cgroup_missed_processes{%s} %llu\n", labels_of(standing), standing->missed);

	describe_metric("missed_processes", "gauge", "Processes that their profile misses, by cause.");
	for_each(standing, &gains->processes)
		missed[standing->miss]++;
	for (enum miss miss = MISS_NONE + 1; miss < NR_MISSES; miss++)
		printf("cbmm_missed_processes{cause=\"%s\"} %llu\n", miss_codes[miss], missed[miss]);
}
