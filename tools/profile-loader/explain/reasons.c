// SPDX-License-Identifier: GPL-2.0
#include "lib/machine.h"
#include "lib/text.h"
#include "margins.h"
#include "reasons.h"

static const struct finding reasons[] = {
	{ "pays", "the benefit exceeds the cost", NULL },
	{ "no-row", "no row gives this memory a benefit",
	  "If this memory is used heavily, add a huge row that covers it." },
	{ "cost", "the benefit does not exceed the cost",
	  "Raise the row's value, if the memory is really worth more; `cbmm record` measures that." },
	{ "stall", "the fault would wait longer than the stall row allows",
	  "Raise the stall row, or leave it: a block that pays is promoted in the background, and under a density row it grows by steps meanwhile." },
	{ "no-free-page",
	  "no page of this size is free, and making one is not allowed here, does not pay or is not possible",
	  "Wait for background promotion, or free memory. Root can let faults compact with "
	  CBMM_SYSFS "/fault_compact_us." },
	{ "memory", "the cgroup or the node has too little memory to spare",
	  "Raise the cgroup's memory.max or memory.high, or free memory." },
	{ "bloat", "more of the block is untouched than bloat allows",
	  "Allow more with a bloat row, if the memory can be spared." },
	{ "shared", "part of the block is shared with another process, as after fork(), or pinned",
	  "It can be collapsed once the other process has exited or called exec, or the pin is gone." },
	{ "freed",
	  "the block holds pages given up with MADV_FREE, which a collapse would make unreclaimable",
	  "It can be collapsed once the process writes to them again. If reclaim takes them, or the allocator uses MADV_DONTNEED instead, they count as untouched, against the bloat row." },
	{ "swapped", "part of the block is in swap, and promotion never reads it back",
	  "It can be collapsed once the process touches those pages, or after swapoff." },
	{ "undone",
	  "the block's last collapse was soon undone, by a purge with madvise(), a write after fork(), reclaim or mprotect()",
	  "This passes by itself once the cause stops. Have the allocator purge less often (its decay settings), or fork less often." },
	{ "other-size", "another page size pays better",
	  "To prefer this size, raise its row's value or lower the other's." },
	{ "mapping",
	  "the mapping is read-only, registered with userfaultfd, locked on fault or tagged; or, for eager paging, a stack",
	  "Only the program can change that." },
	{ "budget", "the system call had populated as much as eager_max_mb allows",
	  "Root can raise " CBMM_SYSFS "/eager_max_mb." },
	{ "asked", "the node row asks for this node", NULL },
	{ "policy", "the node row yields to a memory policy or the cpuset",
	  "Run the program without numactl or mbind(), and with the node in its cpuset.mems." },
	{ "sparse",
	  "the memory is not believed dense yet, so it starts with base pages and grows by steps. That is normal under a density row",
	  "None is needed: a long run of touches, or about a fifth of a block, changes the belief. For memory that always fills, a density row of 100% starts with it." },
	{ "used", "the guess was right, and the memory stays", NULL },
	{ "unsampled", "the huge row says auto, and the block's use has not been sampled yet",
	  "None is needed: the block is looked at again once it has been." },
	{ "cold", "the block is used too little to repay copying it into a huge page",
	  "None is needed: it is promoted within seconds once it is in use. A huge row with a time, in place of auto, has it promoted regardless." },
};

/* At some points, a reason has another meaning or remedy. */
static const struct finding step_reasons[] = {
	{ "cost", "the benefit does not exceed the cost",
	  "Raise the value of the huge row, which adds to the faults that are saved, if the memory is really worth more." },
	{ "stall", "the stall row leaves no time for a step once the page is allocated",
	  "Raise the stall row, or leave it: a block that fills is promoted in the background." },
	{ "no-free-page", "no page of this size is free",
	  "Free memory, or leave it: the memory grows by smaller pages, and a block that fills is promoted in the background." },
};

static const struct finding collapse_reasons[] = {
	{ "sparse",
	  "steps have mapped pages of the block, and it is not yet known whether they are used",
	  "None is needed: the block is looked at again once that guess has been reviewed." },
};

static const struct finding review_reasons[] = {
	{ "bloat",
	  "the guess stopped filling with more of it unused than bloat allows, so that part was freed and the belief lowered",
	  "None is needed if this is rare. A density row with the share of a block that is really touched avoids such guesses, and a higher bloat row keeps them." },
};

/* Shared memory takes no steps, and its pages are the object's, not the process's. */
static const struct finding shared_reasons[] = {
	{ "no-row", "no row gives this shared memory a benefit",
	  "If it is used heavily, add a huge row for the region shared that covers it." },
	{ "sparse", "the block before this one is not full, so this one starts with base pages. That is normal under a density row",
	  "None is needed: a block that fills is promoted in the background. For memory that always fills, a density row of 100% lets a first touch take a huge page." },
	{ "stall", "the fault would wait longer than the stall row allows",
	  "Raise the stall row for shared, or leave it: a block that pays is promoted in the background." },
	{ "freed", "the block has holes, and the object has had one punched, so none is ever filled",
	  "It can be collapsed once the program has touched all of the block." },
	{ "shared", "pages of the block are pinned, or are charged to several cgroups",
	  "It can be collapsed once the pin is gone. Let the processes that first touch an object be in one cgroup." },
	{ "bloat",
	  "the block has more holes than bloat allows, or has any while another cgroup is charged for it or the mapping is read-only",
	  "Allow more with a bloat row for shared, if the memory can be spared; or give the profile to the process that writes the object." },
	{ "memory", "the cgroup, the node or the tmpfs mount has too little to spare",
	  "Raise the cgroup's memory.max or memory.high, or the mount's size=, or free memory." },
};

static const struct field submodels[] = {
	{ "alloc", "allocation" },
	{ "zero", "zeroing" },
	{ "copy", "copying" },
	{ "compact", "compaction" },
	{ "swap", "swapping in" },
	{ "undo", "being undone again" },
	{ "memory", "holding memory" },
	{ "cpu", "others' CPU time" },
};

bool is_review(const struct record *line)
{
	return same(field_text(line, "point"), "take-back");
}

bool is_of_shared_memory(const struct record *line)
{
	return *field_text(line, "object");
}

static bool is_growth(const struct record *line)
{
	return same(field_text(line, "point"), "step") || same(field_text(line, "point"), "reserve");
}

const char *point_text(const char *point)
{
	static const struct field points[] = {
		{ "fault", "At page faults" },
		{ "khugepaged", "In khugepaged" },
		{ "promote", "In background promotion" },
		{ "compact", "In promotion by compaction" },
		{ "pin", "Before long-term pins" },
		{ "eager", "In eager paging" },
		{ "prezero", "In prezeroing" },
		{ "place", "In choosing a node" },
		{ "step", "In steps of several pages" },
		{ "reserve", "In reserving huge pages to map piece by piece" },
		{ "take-back", "In reviewing guesses" },
		{ "demote", "In giving up cold huge pages for blocks in use" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(points); i++)
		if (same(point, points[i].key))
			return points[i].value;
	return format("At %s", point);
}

static const struct finding *find_code(const struct finding *table, size_t count, const char *code)
{
	for (size_t i = 0; i < count; i++)
		if (same(code, table[i].code))
			return &table[i];
	return NULL;
}

static struct finding reason_named(const struct record *line, const char *code)
{
	const struct finding *found = NULL;

	if (is_growth(line))
		found = find_code(step_reasons, ARRAY_SIZE(step_reasons), code);
	else if (is_review(line))
		found = find_code(review_reasons, ARRAY_SIZE(review_reasons), code);
	else if (is_of_shared_memory(line))
		found = find_code(shared_reasons, ARRAY_SIZE(shared_reasons), code);
	else if (!same(field_text(line, "point"), "fault"))
		found = find_code(collapse_reasons, ARRAY_SIZE(collapse_reasons), code);
	found = found ?: find_code(reasons, ARRAY_SIZE(reasons), code);
	if (found)
		return *found;
	return (struct finding) { code, "a reason that is newer than this command", NULL };
}

struct findings explain_reasons(const struct record *line)
{
	char *list = format("%s", field_text(line, "reasons"));
	struct findings findings = {};

	for (char *item; (item = strsep(&list, ","));) {
		struct finding reason = reason_named(line, strsep(&item, ":"));
		u64 count = item ? strtoull(item, NULL, 10) : 0;

		if (reason.fix && !after(reason.fix, "None") && further_needs(line) &&
		    same(reason.code, field_text(line, "reason")))
			reason.fix = format("%s The latest would also need %s.", reason.fix,
					    further_needs(line));
		if (count)
			add_finding(&findings, reason.code,
				    format("%llu time%s: %s.", count, plural(count), reason.what),
				    reason.fix);
	}
	return findings;
}

static char *cost_shares(const struct record *decision)
{
	char *shares = NULL;
	double total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(submodels); i++)
		total += field_number(decision, submodels[i].key);
	for (size_t i = 0; i < ARRAY_SIZE(submodels); i++) {
		u64 ns = field_number(decision, submodels[i].key);

		if (ns)
			list_add(&shares, "%s %s (%.0f%%)", submodels[i].value, time_text(ns),
				 100.0 * ns / total);
	}
	return shares;
}

static const char *verdict_text(const struct record *decision)
{
	const char *verdict = field_text(decision, "verdict");
	bool shadow = same(field_text(decision, "mode"), "shadow");

	if (is_review(decision) && same(verdict, "decline"))
		return "was kept";
	if (is_review(decision))
		return same(verdict, "grant") ? "was taken back" : "could not be taken back";
	if (same(verdict, "grant"))
		return shadow ? "would have been granted" : "was granted";
	if (same(verdict, "decline"))
		return shadow ? "would have been declined" : "was declined";
	return "was granted, but that could not be carried out";
}

static const char *price_text(const struct record *decision)
{
	const char *model = field_text(decision, "model");
	const char *shares = cost_shares(decision);
	u64 took = field_number(decision, "took");
	bool bpf = *model && !same(model, "builtin");

	if (same(field_text(decision, "point"), "place"))
		return format(" The node was %s.", field_text(decision, "node"));
	/* A review counts pages, and has no price. */
	if (is_review(decision))
		return "";

	return format(" Benefit %s, cost %s%s%s%s.%s%s",
		      time_text(field_number(decision, "benefit")),
		      time_text(field_number(decision, "cost")),
		      bpf ? format(", by the BPF model \"%s\"", model) : "",
		      !shares ? "" : bpf ? ". The built-in estimate: " : ": ", shares ?: "",
		      same(field_text(decision, "supply"), "pool") ?
		      " The pool had a zeroed page." : "",
		      took ? format(" It took %s.", time_text(took)) : "");
}

static const char *evidence_text(const struct record *decision)
{
	u64 in_place = field_number(decision, "in_place");
	u64 proven = field_number(decision, "proven");

	if (in_place && same(field_text(decision, "supply"), "in-place"))
		return format(" %s lay in one huge page already, and needed no copy.",
			      size_text(in_place));
	if (proven && !is_review(decision))
		return format(" A run of %s had proved dense.", size_text(proven));
	return "";
}

char *decision_text(const struct record *decision)
{
	const char *object = !is_of_shared_memory(decision) ? "" :
			     format(", in a shared object of %s,",
				    size_text(field_number(decision, "object")));

	return format("%s at 0x%llx%s %s (%s).%s%s", size_text(field_number(decision, "size")),
		      field_number(decision, "address"), object, verdict_text(decision),
		      field_text(decision, "reason"), price_text(decision), evidence_text(decision));
}
