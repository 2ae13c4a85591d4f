// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <unistd.h>

#include "files.h"
#include "machine.h"
#include "standing.h"

/* A base fault, but for zeroing its page, as the kernel's model of steps has it */
#define FAULT_NS		1800
/* A profile matches little if that is under a tenth, of enough memory to matter. */
#define LITTLE_PART		10
#define ENOUGH_BLOCKS		8

const char * const miss_codes[NR_MISSES] = {
	[MISS_EXE]	= "exe",
	[MISS_DROPPED]	= "dropped",
	[MISS_WITHHELD]	= "withheld",
	[MISS_PRCTL]	= "prctl",
	[MISS_LITTLE]	= "matches-little",
};

static struct footprint read_footprint(const struct record *line, const char *prefix)
{
	return (struct footprint) {
		.resident = field_number(line, format("%sresident", prefix)),
		.huge = field_number(line, format("%shuge", prefix)),
		.matched = field_number(line, format("%smatched", prefix)),
		.hot = field_number(line, format("%shot", prefix)),
		.hot_huge = field_number(line, format("%shot_huge", prefix)),
	};
}

static void read_sizes(struct gain *gain, const struct record *line)
{
	gain->private = read_footprint(line, "");
	gain->shared = read_footprint(line, "shared_");
	gain->zeroes = field_number(line, "zeroes");
	gain->reserved = field_number(line, "reserved");
}

static void read_counts(struct gain *gain, const struct record *line)
{
	gain->pages_ahead = field_number(line, "pages_ahead");
	gain->pages_unused = field_number(line, "pages_unused");
	gain->stalls_avoided = field_number(line, "stalls_avoided");
	gain->walks_saved_us = field_number(line, "walks_saved_us");
	gain->background_us = field_number(line, "background_us");
}

static struct record first_record(char *text)
{
	struct records lines = parse_records(next_line(&text));

	return lines.count ? lines.items[0] : (struct record) {};
}

/* Reading mm_gain walks the page tables, so @line keeps it from the first need on. */
static const struct record *gain_line(struct record *line, const char *directory)
{
	if (!line->fields.count)
		*line = first_record(read_text("%s/mm_gain", directory));
	return line;
}

/* As in the presets, the first huge row is for all memory. */
static bool matches_all(const char *directory)
{
	const char *row = strstr(read_text("%s/mm_profile", directory) ?: "", "\nhuge,");

	return row && after(row, "\nhuge,any,");
}

static bool matches_little(const struct record *line)
{
	struct gain gain;

	read_sizes(&gain, line);
	return all_resident(&gain) >= ENOUGH_BLOCKS * order_size(pmd_order()) &&
	       all_matched(&gain) < all_resident(&gain) / LITTLE_PART;
}

static enum miss miss_of(const struct standing *standing, const struct record *summary,
			 struct record *gain, const char *directory)
{
	if (!standing->has_profile && field_number(gain_line(gain, directory), "dropped"))
		return MISS_DROPPED;
	if (!standing->has_profile)
		return cgroup_with_profile(standing->cgroup, 0) ? MISS_WITHHELD : MISS_NONE;
	if (!field_number(summary, "applies"))
		return MISS_EXE;
	if (!standing->governed)
		return MISS_NONE;
	if (strstr(read_text("%s/status", directory) ?: "", "\nTHP_enabled:\t0"))
		return MISS_PRCTL;
	/* A BPF model needs no row. */
	if (!matches_all(directory) && !bpf_model() && matches_little(gain_line(gain, directory)))
		return MISS_LITTLE;
	return MISS_NONE;
}

bool fill_standing(pid_t proc_pid, const struct record *summary, struct standing *standing,
		   bool with_gain)
{
	char *directory = format("/proc/%d", proc_pid);
	struct record gain = {};

	*standing = (struct standing) { .pid = proc_pid };
	if (with_gain) {
		read_sizes(&standing->gain, gain_line(&gain, directory));
		read_counts(&standing->gain, &gain);
	}

	standing->name = read_text("%s/comm", directory);
	standing->cgroup = cgroup_of(directory);
	standing->has_profile = field_number(summary, "rows");
	standing->governed = field_number(summary, "governed");
	standing->source_id = field_number(summary, "cgroup");
	if (standing->source_id)
		standing->source = cgroup_with_profile(standing->cgroup, standing->source_id);
	standing->miss = miss_of(standing, summary, &gain, directory);
	return standing->name;
}

static bool read_process(pid_t proc_pid, struct standing *standing, bool with_gain)
{
	char *decisions = read_text("/proc/%d/mm_decisions", proc_pid);
	struct record summary = first_record(decisions);

	return decisions && fill_standing(proc_pid, &summary, standing, with_gain);
}

bool read_standing(pid_t proc_pid, struct standing *standing)
{
	return read_process(proc_pid, standing, true);
}

static struct standings read_processes(const char *cgroup, bool with_gain)
{
	struct standings standings = {};
	DIR *proc = opendir("/proc");

	if (!proc)
		die("/proc: %m");
	for (struct dirent *entry; (entry = readdir(proc));) {
		pid_t pid = atoi(entry->d_name);
		struct standing standing;

		if (!pid || (cgroup && !cgroup_contains(cgroup, cgroup_of(format("/proc/%d", pid)))))
			continue;
		if (read_process(pid, &standing, with_gain) &&
		    (standing.has_profile || standing.governed || standing.miss))
			*append(&standings) = standing;
	}
	closedir(proc);
	return standings;
}

struct standings process_standings(const char *cgroup)
{
	return read_processes(cgroup, true);
}

struct standings process_states(const char *cgroup)
{
	return read_processes(cgroup, false);
}

static void add_process(struct standing *sum, const struct standing *process)
{
	sum->processes += process->governed;
	sum->missed += process->miss != MISS_NONE;
	sum->gain.private.resident += process->gain.private.resident;
	sum->gain.private.huge += process->gain.private.huge;
	sum->gain.private.matched += process->gain.private.matched;
	sum->gain.private.hot += process->gain.private.hot;
	sum->gain.private.hot_huge += process->gain.private.hot_huge;
	sum->gain.zeroes += process->gain.zeroes;
	sum->gain.reserved += process->gain.reserved;
	/* The processes map the same pages, so the one that maps the most stands for all. */
	if (process->gain.shared.resident > sum->gain.shared.resident)
		sum->gain.shared = process->gain.shared;
}

struct standing cgroup_standing(const char *cgroup, const struct standings *processes)
{
	struct standing standing = { .cgroup = cgroup, .has_profile = cgroup_has_profile(cgroup) };
	struct record counts = prefixed_counters(read_text("%s", cgroup_file(cgroup, "memory.stat")));

	read_counts(&standing.gain, &counts);
	for_each(process, processes)
		if (cgroup_contains(cgroup, process->cgroup))
			add_process(&standing, process);
	return standing;
}

static bool holds_one_of(const char *cgroup, const struct standings *processes)
{
	for_each(process, processes)
		if (process->cgroup && same(process->cgroup, cgroup))
			return true;
	return false;
}

struct standings cgroup_standings(const char *cgroup, const struct standings *processes)
{
	struct cgroups cgroups = cgroups_from(cgroup ?: "/");
	struct standings standings = {};

	for_each(each, &cgroups)
		if ((cgroup && same(cgroup, *each)) || cgroup_has_profile(*each) ||
		    (holds_one_of(*each, processes) && !access(cgroup_file(*each, "memory.stat"), F_OK)))
			*append(&standings) = cgroup_standing(*each, processes);
	return standings;
}

u64 all_resident(const struct gain *gain)
{
	return gain->private.resident + gain->shared.resident;
}

u64 all_matched(const struct gain *gain)
{
	return gain->private.matched + gain->shared.matched;
}

u64 faults_avoided(const struct gain *gain)
{
	return gain->pages_ahead - MIN(gain->pages_ahead, gain->pages_unused);
}

u64 memory_added(const struct gain *gain)
{
	return gain->zeroes + gain->reserved;
}

double seconds_saved(const struct gain *gain)
{
	return faults_avoided(gain) * (FAULT_NS / 1e9) +
	       ((double)gain->walks_saved_us - gain->background_us) / 1e6;
}
