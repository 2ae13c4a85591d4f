// SPDX-License-Identifier: GPL-2.0
/* From the cells of one line to a row, or to the reason why they are not one. */
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "parser_cells.h"
#include "parser_row.h"
#include "parser_values.h"

/* How much of a cell a cause shows, so that the advice after it always fits. */
#define SHOWN_CELL_SIZE	44

const struct profile_kind profile_kinds[PROFILE_EXE + 1] = {
	[PROFILE_HUGE]	= { .name = "huge", .value = PROFILE_TIME },
	[PROFILE_STALL]	= { .name = "stall", .value = PROFILE_TIME, .is_limit = true },
	[PROFILE_BLOAT]	= { .name = "bloat", .value = PROFILE_SHARE, .is_limit = true },
	[PROFILE_EAGER]	= { .name = "eager", .value = PROFILE_SHARE },
	[PROFILE_NODE]	= { .name = "node", .value = PROFILE_NODES },
	[PROFILE_DENSITY] = { .name = "density", .value = PROFILE_SHARE_OR_AUTO },
	[PROFILE_EXE]	= { .name = "exe", .value = PROFILE_PATH },
};

int profile_refuse(struct profile_parser *parser, int err, const char *fmt, ...)
{
	va_list args;

	if (parser->err)
		return parser->err;

	va_start(args, fmt);
	vsnprintf(parser->cause, sizeof(parser->cause), fmt, args);
	va_end(args);
	parser->err = err;
	return err;
}

int profile_refuse_cell(struct profile_parser *parser, const char *name, const char *cell,
			const char *problem)
{
	char shown[SHOWN_CELL_SIZE + sizeof("\\xff")] = "";
	size_t len = 0;

	for (; *cell && len < SHOWN_CELL_SIZE; cell++) {
		unsigned char c = *cell;

		if (isascii(c) && isprint(c) && c != '"' && c != '\\')
			shown[len++] = c;
		else
			len += scnprintf(shown + len, sizeof(shown) - len, "\\x%02x", c);
	}
	return profile_refuse(parser, -EINVAL, "%s \"%s%s\" %s", name, shown,
			      *cell ? "..." : "", problem);
}

static int read_page_size(struct profile_parser *parser, const char *cell,
			  struct profile_row *row)
{
	const struct profile_machine *machine = parser->machine;
	u64 page = 1ULL << machine->page_shift;
	const char *size_text = cell + strlen("huge-");
	char sizes[80];
	u64 size;

	if (!profile_read_size(size_text, &size))
		for (row->order = PROFILE_MIN_ORDER; row->order <= machine->pmd_order; row->order++)
			if (size == page << row->order)
				return 0;

	scnprintf(sizes, sizeof(sizes), "is not on this machine; use a power of two, %lluK to %lluM",
		  (page << PROFILE_MIN_ORDER) / SZ_1K, (page << machine->pmd_order) / SZ_1M);
	return profile_refuse_cell(parser, "page size", size_text, sizes);
}

static int read_action(struct profile_parser *parser, const char *cell, struct profile_row *row)
{
	if (!strncasecmp(cell, "huge-", strlen("huge-"))) {
		row->action = PROFILE_HUGE;
		return read_page_size(parser, cell, row);
	}

	for (unsigned int action = 0; action < ARRAY_SIZE(profile_kinds); action++) {
		if (strcasecmp(cell, profile_kinds[action].name))
			continue;
		row->action = action;
		row->order = action == PROFILE_HUGE ? parser->machine->pmd_order : 0;
		return 0;
	}

	if (!*cell)
		return profile_refuse(parser, -EINVAL,
				      "the action is empty; a row is action,region,start,end,value");
	if (strpbrk(cell, ",;\t"))
		return profile_refuse_cell(parser, "action", cell,
					   "holds a separator; use the first row's throughout");
	return profile_refuse_cell(parser, "unknown action", cell,
				   "(use huge, huge-SIZE, stall, bloat, density, eager, node, exe, commit or clear)");
}

static bool suits_shared_memory(struct profile_parser *parser, const struct profile_row *row)
{
	if (row->action == PROFILE_HUGE)
		return row->order == parser->machine->pmd_order;
	return row->action == PROFILE_DENSITY || profile_kinds[row->action].is_limit;
}

static int read_place(struct profile_parser *parser, const struct profile_cells *cells,
		      struct profile_row *row)
{
	const char *region = cells->cell[PROFILE_COLUMN_REGION];
	const char *start = cells->cell[PROFILE_COLUMN_START];
	const char *end = cells->cell[PROFILE_COLUMN_END];
	const char *problem;

	problem = profile_read_region(region, parser->machine->page_shift, row);
	if (problem)
		return profile_refuse_cell(parser, "region", region, problem);
	if (row->action == PROFILE_EXE && (row->region != PROFILE_ANY || *start || *end))
		return profile_refuse(parser, -EINVAL,
				      "exe takes no region, start or end; write exe,,,,/path");
	if (row->region == PROFILE_SHARED && !suits_shared_memory(parser, row))
		return profile_refuse(parser, -EINVAL,
				      "region shared takes only huge, stall, bloat and density rows");
	if (row->region == PROFILE_ANY && (*start || *end))
		return profile_refuse(parser, -EINVAL,
				      "region any takes no start or end; use addr, heap, data or mmap");

	row->end = PROFILE_OPEN;
	problem = *start ? profile_read_size(start, &row->start) : NULL;
	if (problem)
		return profile_refuse_cell(parser, "start", start, problem);
	problem = *end ? profile_read_size(end, &row->end) : NULL;
	if (problem)
		return profile_refuse_cell(parser, "end", end, problem);

	if (row->start < row->end)
		return 0;
	if (!*end)
		return profile_refuse_cell(parser, "start", start, "is too large");
	return profile_refuse_cell(parser, "end", end,
				   "is not above start; it is the first offset not covered, not a length");
}

static const char *check_path(const char *path, bool comment)
{
	if (*path != '/')
		return "is not an absolute path; begin it with /";
	if (comment)
		return "is followed by #; quote the path, to show where it ends";
	/* Whoever reads the profile back may do so on a terminal. */
	for (; *path; path++)
		if (isascii(*path) && iscntrl(*path) && *path != '\t')
			return "holds a control character; name a symlink to the file instead";
	return NULL;
}

static const char *check_learned(struct profile_parser *parser, const struct profile_row *row)
{
	if (row->order == parser->machine->pmd_order)
		return NULL;
	return "is only for the largest page size; write huge, or give a time";
}

static int read_value(struct profile_parser *parser, const struct profile_cells *cells,
		      struct profile_row *row)
{
	const char *value = cells->cell[PROFILE_COLUMN_VALUE];
	const char *problem = NULL;

	switch (profile_kinds[row->action].value) {
	case PROFILE_TIME:
		row->learned = row->action == PROFILE_HUGE && !strcasecmp(value, "auto");
		row->ns = PROFILE_ASSUMED_NS;
		problem = row->learned ? check_learned(parser, row) : profile_read_time(value, &row->ns);
		break;
	case PROFILE_SHARE:
		problem = profile_read_share(value, &row->share);
		break;
	case PROFILE_SHARE_OR_AUTO:
		problem = profile_read_share_or_auto(value, &row->share);
		break;
	case PROFILE_NODES:
		problem = profile_read_nodes(value, &row->first_node, &row->last_node);
		break;
	case PROFILE_PATH:
		problem = check_path(value, cells->comment);
		row->path = value;
		break;
	}
	return problem ? profile_refuse_cell(parser, "value", value, problem) : 0;
}

static int check_nodes(struct profile_parser *parser, const struct profile_row *row)
{
	for (unsigned int node = row->first_node; node <= row->last_node; node++)
		if (!parser->machine->node_has_memory(node))
			return profile_refuse(parser, -EINVAL,
					      "node %u does not exist or has no memory", node);
	return 0;
}

static int check_cell_count(struct profile_parser *parser, const struct profile_cells *cells,
			    const struct profile_row *row)
{
	const char *advice = "follows the value; a row is action,region,start,end,value";

	if (cells->count < PROFILE_NR_COLUMNS)
		return profile_refuse(parser, -EINVAL,
				      "the value is missing; it is the fifth cell of action,region,start,end,value");
	if (cells->count == PROFILE_NR_COLUMNS)
		return 0;

	if (row->action == PROFILE_EXE)
		advice = "follows the value; quote a path that holds a separator";
	else if (parser->separator == ',' && isdigit(*cells->cell[PROFILE_COLUMN_VALUE]) &&
		 isdigit(*cells->cell[PROFILE_NR_COLUMNS]))
		advice = "follows the value; write numbers with a decimal point and no comma";
	return profile_refuse_cell(parser, "extra cell", cells->cell[cells->count - 1], advice);
}

int profile_read_row(struct profile_parser *parser, const struct profile_cells *cells,
		     struct profile_row *row)
{
	memset(row, 0, sizeof(*row));

	return read_action(parser, cells->cell[PROFILE_COLUMN_ACTION], row) ?:
	       check_cell_count(parser, cells, row) ?:
	       read_place(parser, cells, row) ?:
	       read_value(parser, cells, row) ?:
	       (row->action == PROFILE_NODE ? check_nodes(parser, row) : 0);
}
