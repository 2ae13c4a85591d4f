// SPDX-License-Identifier: GPL-2.0
/*
 * A profile in memory: its rows as written, and an index in which their overlaps
 * are already resolved. All of it is charged to the task that loads it.
 */
#include <linux/maple_tree.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "profile.h"

static bool node_has_memory(unsigned int node)
{
	return node < nr_node_ids && node_state(node, N_MEMORY);
}

const struct profile_machine cbmm_machine = {
	.page_shift = PAGE_SHIFT,
	.pmd_order = PMD_ORDER,
	.node_has_memory = node_has_memory,
};

struct cbmm_profile *cbmm_profile_alloc(void)
{
	struct cbmm_profile *profile = kzalloc(sizeof(*profile), GFP_KERNEL_ACCOUNT);

	if (profile)
		kref_init(&profile->ref);
	return profile;
}

static void free_profile(struct kref *ref)
{
	struct cbmm_profile *profile = container_of(ref, struct cbmm_profile, ref);
	unsigned int i;

	for (i = 0; i < profile->nr_groups; i++) {
		kvfree(profile->groups[i].spans);
		cond_resched();
	}
	for (i = 0; i < profile->nr_rows; i++)
		if (profile->rows[i].action == PROFILE_EXE)
			kfree(profile->rows[i].path);
	kvfree(profile->groups);
	kvfree(profile->lengths);
	kvfree(profile->rows);
	kfree(profile);
}

void cbmm_profile_put(struct cbmm_profile *profile)
{
	if (profile)
		kref_put(&profile->ref, free_profile);
}

/* @array, which holds @nr elements, with room for one more; or NULL. */
static void *make_room(void *array, unsigned int nr, size_t size)
{
	if (nr && !is_power_of_2(nr))
		return array;
	return kvrealloc(array, max(2 * nr, 1U) * size, GFP_KERNEL_ACCOUNT);
}

static int add_lengths(struct cbmm_profile *profile, const struct profile_row *row)
{
	const struct cbmm_lengths new = { row->min_length, row->max_length, row->ordinal };
	unsigned int nr = profile->nr_lengths;
	struct cbmm_lengths *lengths;

	if (nr && !memcmp(&profile->lengths[nr - 1], &new, sizeof(new)))
		return 0;
	lengths = make_room(profile->lengths, nr, sizeof(new));
	if (!lengths)
		return -ENOMEM;
	profile->lengths = lengths;
	lengths[profile->nr_lengths++] = new;
	return 0;
}

int cbmm_profile_add_row(struct cbmm_profile *profile, const struct profile_row *row)
{
	struct cbmm_row *copy = make_room(profile->rows, profile->nr_rows, sizeof(*copy));

	if (!copy)
		return -ENOMEM;
	profile->rows = copy;
	if (profile_has_lengths(row->region) && add_lengths(profile, row))
		return -ENOMEM;

	copy = &profile->rows[profile->nr_rows];
	*copy = (struct cbmm_row) {
		.start = row->start,
		.end = row->end,
		.ns = row->ns,		/* the whole union */
		.lengths = profile->nr_lengths - 1,
		.action = row->action,
		.region = row->region,
		.order = row->order,
		.learned = row->learned,
	};
	if (row->action == PROFILE_EXE) {
		copy->path = kstrdup(row->path, GFP_KERNEL_ACCOUNT);
		if (!copy->path)
			return -ENOMEM;
		profile->has_exe = true;
	} else if (row->action == PROFILE_HUGE) {
		profile->orders |= BIT(row->order);
		profile->learns |= row->learned;
	}
	profile->nr_rows++;
	return 0;
}

/* The row as the parser gave it. */
struct profile_row cbmm_profile_row(const struct cbmm_profile *profile, const struct cbmm_row *row)
{
	struct profile_row parsed = {
		.action = row->action,
		.region = row->region,
		.order = row->order,
		.learned = row->learned,
		.start = row->start,
		.end = row->end,
		.ns = row->ns,
	};

	if (profile_has_lengths(row->region)) {
		parsed.min_length = profile->lengths[row->lengths].min;
		parsed.max_length = profile->lengths[row->lengths].max;
		parsed.ordinal = profile->lengths[row->lengths].ordinal;
	}
	return parsed;
}

/* kmalloc() rounds up to a power of two, and vmalloc() only to pages. */
static void trim_rows(struct cbmm_profile *profile)
{
	size_t size = profile->nr_rows * sizeof(*profile->rows);
	struct cbmm_row *rows;

	if (PAGE_ALIGN(size) >= roundup_pow_of_two(size))
		return;
	rows = __vmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!rows)
		return;
	memcpy(rows, profile->rows, size);
	kvfree(profile->rows);
	profile->rows = rows;
}

/* A row, with the group that it belongs in. */
struct sorted_row {
	struct cbmm_group group;
	int table;
	bool exact;
	struct cbmm_row *row;
};

#define compare(a, b)	(((a) > (b)) - ((a) < (b)))

static int compare_groups(const struct sorted_row *a, const struct sorted_row *b)
{
	return compare(a->table, b->table) ?: compare(a->exact, b->exact) ?:
	       compare(a->group.region, b->group.region) ?:
	       cbmm_compare_lengths(&a->group, &b->group);
}

/* Within a group the first row comes last, so that storing it overwrites the others. */
static int compare_rows(const void *left, const void *right)
{
	const struct sorted_row *a = left, *b = right;

	return compare_groups(a, b) ?: compare(b->row, a->row);
}

static unsigned long pages_up(u64 bytes)
{
	return (bytes >> PAGE_SHIFT) + !PAGE_ALIGNED(bytes);
}

static struct sorted_row classify(const struct cbmm_profile *profile, struct cbmm_row *row)
{
	static const int tables[PROFILE_EXE] = {
		[PROFILE_STALL] = CBMM_TABLE_STALL,
		[PROFILE_BLOAT] = CBMM_TABLE_BLOAT,
		[PROFILE_EAGER] = CBMM_TABLE_EAGER,
		[PROFILE_NODE] = CBMM_TABLE_NODE,
		[PROFILE_DENSITY] = CBMM_TABLE_DENSITY,
	};
	static const int shared_tables[PROFILE_EXE] = {
		[PROFILE_HUGE] = CBMM_TABLE_SHARED_HUGE,
		[PROFILE_STALL] = CBMM_TABLE_SHARED_STALL,
		[PROFILE_BLOAT] = CBMM_TABLE_SHARED_BLOAT,
		[PROFILE_DENSITY] = CBMM_TABLE_SHARED_DENSITY,
	};
	struct sorted_row sorted = {
		.group.region = row->region == PROFILE_ANY ? PROFILE_ADDR : row->region,
		.table = row->action == PROFILE_HUGE ? row->order : tables[row->action],
		.row = row,
	};

	if (row->region == PROFILE_SHARED)
		sorted.table = shared_tables[row->action];
	if (profile_has_lengths(row->region)) {
		const struct cbmm_lengths *lengths = &profile->lengths[row->lengths];

		sorted.group.min_length = pages_up(lengths->min);
		sorted.group.max_length = pages_up(lengths->max);
		sorted.group.ordinal = lengths->ordinal;
		sorted.exact = sorted.group.min_length == sorted.group.max_length;
	}
	return sorted;
}

static struct cbmm_group *add_group(struct cbmm_profile *profile, const struct sorted_row *sorted)
{
	struct cbmm_group *group = &profile->groups[profile->nr_groups++];
	struct cbmm_table *table = &profile->tables[sorted->table];

	*group = sorted->group;
	if (!table->groups)
		table->groups = group;
	if (sorted->exact)
		table->nr_exact++;
	else
		table->nr_general++;
	table->names_mappings |= group->region == PROFILE_MMAP;
	table->names_ordinals |= sorted->exact && group->ordinal != PROFILE_OPEN;
	return group;
}

/* Unlike mtree_store_range(), this charges every node. */
static int store_row(struct maple_tree *tree, struct cbmm_row *row)
{
	MA_STATE(mas, tree, row->start >> PAGE_SHIFT, (row->end - 1) >> PAGE_SHIFT);
	int err = mas_preallocate(&mas, row, GFP_KERNEL_ACCOUNT);

	if (!err)
		mas_store_prealloc(&mas, row);
	return err;
}

/* Returns the number of spans, gaps included, and writes them unless @spans is NULL. */
static unsigned int list_spans(struct maple_tree *tree, struct cbmm_span *spans)
{
	MA_STATE(mas, tree, 0, 0);
	unsigned int nr = 0;

	for (;;) {
		const struct cbmm_row *row = mas_walk(&mas);

		if (spans)
			spans[nr] = (struct cbmm_span) { .last = mas.last, .row = row };
		nr++;
		if (mas.last == ULONG_MAX)
			return nr;
		mas_set(&mas, mas.last + 1);
		cond_resched();
	}
}

/* A maple tree resolves the overlaps. An array is smaller, and quicker to search. */
static int index_group(struct cbmm_group *group, const struct sorted_row *sorted, unsigned int nr)
{
	struct maple_tree tree;
	int err = 0;

	mt_init_flags(&tree, MT_FLAGS_LOCK_EXTERN);
	mt_on_stack(tree);
	for (unsigned int i = 0; i < nr && !err; i++) {
		err = store_row(&tree, sorted[i].row);
		cond_resched();
	}
	if (!err) {
		group->nr_spans = list_spans(&tree, NULL);
		group->spans = kvmalloc_array(group->nr_spans, sizeof(*group->spans),
					      GFP_KERNEL_ACCOUNT);
	}
	if (group->spans)
		list_spans(&tree, group->spans);
	__mt_destroy(&tree);
	return group->spans ? 0 : -ENOMEM;
}

/* After the last row: the index points into the array of rows. */
int cbmm_profile_index(struct cbmm_profile *profile)
{
	struct sorted_row *sorted __free(kvfree) =
		kvmalloc_array(profile->nr_rows, sizeof(*sorted), GFP_KERNEL_ACCOUNT);
	unsigned int i, next, nr = 0, nr_groups = 0;
	int err;

	if (!sorted)
		return -ENOMEM;
	trim_rows(profile);
	for (i = 0; i < profile->nr_rows; i++)
		if (profile->rows[i].action != PROFILE_EXE)
			sorted[nr++] = classify(profile, &profile->rows[i]);
	/* Backwards, so that the first row of each table has the last word. */
	for (i = nr; i--;)
		profile->tables[sorted[i].table].catch_all =
			sorted[i].row->region == PROFILE_ANY ? sorted[i].row : NULL;
	sort(sorted, nr, sizeof(*sorted), compare_rows, NULL);

	for (i = 0; i < nr; i++)
		nr_groups += !i || compare_groups(&sorted[i - 1], &sorted[i]);
	profile->groups = kvmalloc_array(nr_groups, sizeof(*profile->groups), GFP_KERNEL_ACCOUNT);
	if (!profile->groups)
		return -ENOMEM;

	for (i = 0; i < nr; i = next) {
		for (next = i + 1; next < nr && !compare_groups(&sorted[i], &sorted[next]); next++)
			;
		err = index_group(add_group(profile, &sorted[i]), &sorted[i], next - i);
		if (err)
			return err;
	}
	return 0;
}
