// SPDX-License-Identifier: GPL-2.0
/*
 * A process is a root of page tables and a program's name. So one that gets the
 * root of a dead process of the same program continues that one's counts.
 */
#include <glib.h>

#include "processes.h"

static struct {
	GPtrArray *all;
	GHashTable *by_root;
} spaces;

static struct space *add_space(uint64_t root, const char *program)
{
	struct space *space = g_new0(struct space, 1);

	space->root = root;
	g_strlcpy(space->row.program, program, sizeof(space->row.program));
	g_ptr_array_add(spaces.all, space);
	g_hash_table_replace(spaces.by_root, &space->root, space);
	return space;
}

static void __attribute__((constructor)) add_kernel(void)
{
	spaces.all = g_ptr_array_new();
	spaces.by_root = g_hash_table_new(g_int64_hash, g_int64_equal);
	add_space(UINT64_MAX, "kernel");
}

/* exec leaves the program's path at the very top of the stack, under a null pointer. */
static const char *program_of(const struct ram *ram, uint64_t root)
{
	const char *page = highest_user_page(ram, root), *name;

	if (!page)
		return "";
	name = page + PAGE_BYTES - sizeof(uint64_t) - 1;
	if (*name)
		return "";
	while (name > page && name[-1] && name[-1] != '/')
		name--;
	return name;
}

struct space *space_of_root(const struct ram *ram, uint64_t root)
{
	struct space *space = g_hash_table_lookup(spaces.by_root, &root);
	const char *program = program_of(ram, root);

	/* A process that is exiting has no stack. */
	if (space && (!*program ||
		      !strncmp(program, space->row.program, sizeof(space->row.program) - 1)))
		return space;
	return add_space(root, program);
}

struct space *space_by_index(size_t index)
{
	return index < spaces.all->len ? g_ptr_array_index(spaces.all, index) : NULL;
}
