// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "lib/machine.h"
#include "lib/text.h"
#include "settings.h"
#include "steps.h"
#include "vetoes.h"

/* The loader leaves a few small mappings without a name in every process. */
#define LOADER_MAPPING_PAGES	32

static const struct foreign_memory {
	enum mapping_kind kind;
	const char *name;
	const char *which;
	const char *fix;
} foreign_memories[] = {
	{ MAPPING_SHARED, "shared", "is left to the usual THP settings",
	  "Use the preset auto, or add a huge row for the region shared." },
	{ MAPPING_SHARED_FILE, "shared", "CBMM does not cover, since it is not on tmpfs",
	  "Put the file on a tmpfs that is mounted with huge=advise, if it need not last." },
	{ MAPPING_FILE, "file", "CBMM does not cover",
	  "A private mapping of a file takes no profile; a program gets memory that does by reading the file instead." },
	{ MAPPING_HUGETLB, "hugetlb", "CBMM does not cover", NULL },
};

static void report_foreign(struct findings *findings, const struct subject *subject,
			   const struct spans *where, bool notable,
			   const struct foreign_memory *foreign)
{
	const struct mapping *largest = NULL;
	size_t count = 0;
	u64 total = 0;

	for_each(mapping, &subject->mappings) {
		if (mapping->kind != foreign->kind || !spans_size_within(where, mapping->span))
			continue;
		if (notable &&
		    (mapping->executable || span_size(mapping->span) < order_size(pmd_order())))
			continue;
		if (!largest || span_size(mapping->span) > span_size(largest->span))
			largest = mapping;
		total += span_size(mapping->span);
		count++;
	}
	if (!largest)
		return;

	add_finding(findings, format("%s-memory", foreign->name),
		    format("%s is %s memory, which %s: \"%s\" at 0x%llx%s.", size_text(total),
			   foreign->name, foreign->which, largest->name, largest->span.start,
			   count > 1 ? format(", and %zu more", count - 1) : ""),
		    foreign->fix);
}

void find_foreign_memory(struct findings *findings, const struct subject *subject,
			 const struct spans *where, bool notable)
{
	for (size_t i = 0; i < ARRAY_SIZE(foreign_memories); i++)
		if (foreign_memories[i].kind != MAPPING_SHARED || !subject->governs_shared)
			report_foreign(findings, subject, where, notable, &foreign_memories[i]);
}

static bool check_older_mappings(struct findings *findings, const struct subject *subject,
				 const struct profile_row *row)
{
	struct span unnamed = subject->largest_unnamed;

	if (span_size(unnamed) < MAX(row->min_length, LOADER_MAPPING_PAGES * order_size(0)))
		return false;

	add_finding(findings, "older-than-load",
		    format("No mmap row can match the %s at 0x%llx: it was mapped before the first load or while the mode was off, and so has no name.",
			   size_text(span_size(unnamed)), unnamed.start),
		    "Restart the program with `cbmm run`, or use an any or addr row for that memory.");
	return true;
}

static const char *no_match_fix(const struct subject *subject, const struct profile_row *row)
{
	const char *path = process_path(subject->pid, "mm_regions");
	const struct region *largest = NULL;

	if (row->region == PROFILE_ADDR)
		return "Addresses change from run to run. Name the memory as heap, data or mmap:SIZE instead.";

	for_each(region, &subject->regions) {
		if (row_names_region(row, region))
			return format("The region exists, but holds no %s memory at these offsets: %s ends at offset 0x%llx. Check start and end.",
				      row->region == PROFILE_SHARED ? "mapped" : "anonymous",
				      region->name, region->span.end - region->origin);
		if (region->kind == row->region && (!largest || region->length > largest->length))
			largest = region;
	}
	if (row->region == PROFILE_SHARED && largest)
		return format("The largest shared object is %s (%s). A range, shared:LOW-HIGH, allows for sizes that vary.%s",
			      largest->name, size_text(largest->length), !geteuid() ? "" :
			      " Only root sees the size of one that has no path and is mapped in part.");
	if (row->region == PROFILE_SHARED)
		return "The process maps no shared memory yet.";
	if (row->region == PROFILE_MMAP && largest)
		return format("Compare it with %s, where the largest mapping is %s (%s). A range, mmap:LOW-HIGH, allows for lengths that vary.",
			      path, largest->name, size_text(largest->length));
	return format("The program may not have made it yet; %s lists what there is.", path);
}

static void check_match(struct findings *findings, const struct subject *subject,
			const struct coverage *coverage)
{
	const struct profile_row *row = &coverage->row->is;
	bool older = row->region == PROFILE_MMAP && check_older_mappings(findings, subject, row);

	/* Like any, this region is for whatever there may be. */
	if (names_all_shared(coverage->row))
		return;
	if (row->region == PROFILE_ADDR && !coverage->matched.count)
		find_foreign_memory(findings, subject, &coverage->named, false);

	if (!coverage->matched.count)
		add_finding(findings, "no-match", "This row matches no memory now.",
			    older ? NULL : no_match_fix(subject, row));
	else if (!coverage->covered.count)
		add_finding(findings, "earlier-row",
			    "Earlier rows of the same action cover all of this row's memory, and the first row wins.",
			    "Put specific rows before general ones.");
}

static const char *amount_text(u64 bytes, struct span window)
{
	return span_size(window) == order_size(0) ? "This page" :
						    format("%s of this memory", size_text(bytes));
}

/* Where a page of this size lies wholly in @mapping, and in its object if it has one. */
static struct span room_for(const struct mapping *mapping, u64 page)
{
	u64 start = mapping->span.start, length = span_size(mapping->span);

	if (mapping->kind == MAPPING_SHARED)
		length = MIN(length, span_size((struct span) { mapping->offset, mapping->object_size }));
	return (struct span) { roundup(start, page), (start + length) & -page };
}

static void check_mappings(struct findings *findings, const struct subject *subject,
			   const struct coverage *coverage, struct span window)
{
	u64 page = order_size(coverage->row ? coverage->row->is.order : pmd_order());
	u64 total = 0, advised = 0, in_stacks = 0, cramped = 0;

	for_each(mapping, &subject->mappings) {
		struct span seen = overlap(mapping->span, window);
		struct span aligned = room_for(mapping, page);
		u64 bytes = spans_size_within(&coverage->covered, seen);

		total += bytes;
		/* The kernel marks stacks as madvise() would, which is no fault of the program's. */
		if (mapping->no_huge_pages && spans_size_within(&subject->thread_stacks, seen))
			in_stacks += bytes;
		else if (mapping->no_huge_pages)
			advised += bytes;
		else if (bytes)
			cramped += bytes - spans_size_within(&coverage->covered, overlap(seen, aligned));
	}

	if (in_stacks && coverage->row)
		add_finding(findings, "stack",
			    format("%s is in thread stacks (MAP_STACK), which never get large pages.",
				   amount_text(in_stacks, window)), NULL);
	if (advised)
		add_finding(findings, "madvise",
			    format("%s is marked with madvise(MADV_NOHUGEPAGE), which overrules any profile.",
				   amount_text(advised, window)),
			    "Look for a THP option in the program or its allocator.");
	/*
	 * Nearly every mapping has ragged ends, so speak only when they are the story.
	 * Steps fit there, so with a density row there is nothing to fix.
	 */
	if (!coverage->row || cramped <= total / 2)
		return;
	if (is_shared(coverage->row))
		add_finding(findings, "too-small",
			    format("%s lies where no page of %s fits: the object or its mapping is too small, or ends inside that page.",
				   amount_text(cramped, window), size_text(page)), NULL);
	else
		add_finding(findings, "too-small",
			    format("%s lies where no page of %s fits: the mapping is too small, or ends inside that page.",
				   amount_text(cramped, window), size_text(page)),
			    profile_has_for(&subject->profile, PROFILE_DENSITY, false) ? NULL :
			    "Use a huge-SIZE row for a smaller page, or have the allocator map larger pieces.");
}

static bool has_fix(const struct findings *findings, const char *fix)
{
	for_each(finding, findings)
		if (finding->fix && same(finding->fix, fix))
			return true;
	return false;
}

/* Only mappings that could hold a huge page count, and each setting is named once. */
static void check_objects(struct findings *findings, const struct subject *subject,
			  const struct coverage *coverage, struct span window)
{
	u64 block = order_size(pmd_order()), misaligned = 0;

	for_each(mapping, &subject->mappings) {
		u64 bytes = spans_size_within(&coverage->covered, overlap(mapping->span, window));
		struct findings vetoes = {};

		if (!bytes || MIN(span_size(mapping->span), mapping->object_size) < block)
			continue;
		find_shmem_veto(&vetoes, format("\"%s\" at 0x%llx", mapping->name, mapping->span.start),
				mapping->mount, after(mapping->name, "/SYSV"));
		for_each(veto, &vetoes)
			if (!has_fix(findings, veto->fix))
				*append(findings) = *veto;
		if ((mapping->span.start - mapping->offset) % block)
			misaligned += bytes;
	}
	if (misaligned)
		add_finding(findings, "misaligned",
			    format("%s is mapped at an address that differs from its offset by no multiple of %s, so no huge page can be mapped there.",
				   amount_text(misaligned, window), size_text(block)),
			    "The kernel aligns a new mapping if the settings allow it huge pages: change those first, then restart the program under the profile. A program that chooses the address must align it.");
}

void find_row_vetoes(struct findings *findings, const struct subject *subject,
		     const struct coverage *coverage, struct span window)
{
	if (coverage->row)
		check_match(findings, subject, coverage);
	if (coverage->row && coverage->row->is.action == PROFILE_DENSITY && coverage->covered.count)
		find_step_veto(findings, &subject->profile, coverage->row);
	if (!coverage->row || coverage->row->is.action == PROFILE_HUGE)
		check_mappings(findings, subject, coverage, window);
	if (coverage->row && is_shared(coverage->row) && coverage->row->is.action == PROFILE_HUGE &&
	    coverage->row->is.ns)
		check_objects(findings, subject, coverage, window);
}
