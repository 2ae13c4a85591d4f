/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The text form of a profile. The cbmm command compiles the parser too, so
 * nothing here allocates, sleeps or looks at the running machine.
 */
#ifndef _MM_ESTIMATOR_PROFILE_PARSER_H
#define _MM_ESTIMATOR_PROFILE_PARSER_H

#include <linux/compiler.h>
#include <linux/limits.h>
#include <linux/sizes.h>
#include <linux/types.h>

#define PROFILE_MAX_ROWS	65536
#define PROFILE_MAX_BYTES	SZ_8M
#define PROFILE_MAX_LINE	4096
/* Every lookup tries each distinct LOW-HIGH, so there may be only a few. */
#define PROFILE_MAX_LENGTH_RANGES 64
#define PROFILE_MAX_NODES	1024
#define PROFILE_ERROR_SIZE	160
/* Holds any row in canonical form, with its newline and NUL. */
#define PROFILE_ROW_SIZE	(PROFILE_MAX_LINE + 2)

#define PROFILE_HEADER		"action,region,start,end,value\n"
#define PROFILE_OPEN		U64_MAX		/* no upper bound; any ordinal */
#define PROFILE_WHOLE		1000000		/* a share of 100% */
#define PROFILE_AUTO		(PROFILE_WHOLE + 1)	/* a share that is to be learned */
#define PROFILE_ASSUMED_NS	10000000	/* a benefit that is yet to be learned */

enum profile_action {
	PROFILE_HUGE,
	PROFILE_STALL,
	PROFILE_BLOAT,
	PROFILE_EAGER,
	PROFILE_NODE,
	PROFILE_DENSITY,
	PROFILE_EXE,			/* last, since it covers no memory */
};

/* Which member of a row holds its value */
enum profile_value {
	PROFILE_TIME,
	PROFILE_SHARE,
	PROFILE_SHARE_OR_AUTO,
	PROFILE_NODES,
	PROFILE_PATH,
};

/**
 * struct profile_kind - all that sets one kind of row apart, until a model reads it
 * @name: in the action column
 * @value: the type of its value
 * @is_limit: it restricts the decisions of other rows, and has none of its own
 */
struct profile_kind {
	const char *name;
	enum profile_value value;
	bool is_limit;
};

extern const struct profile_kind profile_kinds[PROFILE_EXE + 1];

enum profile_region {
	PROFILE_ANY,
	PROFILE_ADDR,
	PROFILE_HEAP,
	PROFILE_DATA,
	PROFILE_MMAP,
	PROFILE_SHARED,
};

/* Does the region choose its memory by length: a mapping's, or a shared object's? */
static inline bool profile_has_lengths(enum profile_region region)
{
	return region >= PROFILE_MMAP;
}

/**
 * struct profile_row - one row, as written: nothing is rounded to pages yet
 * @action: what the row is about
 * @region: what @start and @end are offsets from
 * @order: for PROFILE_HUGE, the order of the page; otherwise 0
 * @learned: a huge row says "auto", and @ns is PROFILE_ASSUMED_NS
 * @min_length: the shortest mapping or shared object that matches, or 0
 * @max_length: the longest, or PROFILE_OPEN; equals @min_length in mmap:SIZE
 * @ordinal: the N of mmap:SIZE:N, or PROFILE_OPEN
 * @start: first offset covered
 * @end: first offset not covered, or PROFILE_OPEN
 * @ns: value of huge and stall rows
 * @share: value of bloat, eager and density rows, out of PROFILE_WHOLE; or PROFILE_AUTO
 * @first_node: lowest node of a node row
 * @last_node: highest node of a node row
 * @path: value of an exe row
 */
struct profile_row {
	enum profile_action action;
	enum profile_region region;
	unsigned int order;
	bool learned;
	u64 min_length;
	u64 max_length;
	u64 ordinal;
	u64 start;
	u64 end;
	union {
		u64 ns;
		u32 share;
		struct {
			u32 first_node;
			u32 last_node;
		};
		const char *path;
	};
};

/* What a profile may ask of the machine that it is loaded on. */
struct profile_machine {
	unsigned int page_shift;
	unsigned int pmd_order;
	bool (*node_has_memory)(unsigned int node);
};

struct profile_cells;

/**
 * struct profile_parser - a file being parsed; zero it, then set the first two
 * @machine: sizes and nodes that exist
 * @add_row: takes each good row, and returns 0 or -errno. The row and its path
 *	last only for the call.
 * @arrange: optional; puts a line's cells in the standard order, and returns 0
 *	or the result of profile_refuse()
 * @nr_rows: rows handed to @add_row
 * @clear: the file is a clear row
 * @committed: a commit row was seen
 * @err: the first error, which every later call returns again
 * @line: the line being read, from 1; after an error, the line at fault
 * @cause: after an error, what was wrong: printable ASCII on one line
 */
struct profile_parser {
	const struct profile_machine *machine;
	int (*add_row)(struct profile_parser *parser, const struct profile_row *row);
	int (*arrange)(struct profile_parser *parser, struct profile_cells *cells);

	unsigned int nr_rows;
	bool clear;
	bool committed;

	int err;
	unsigned int line;
	char cause[PROFILE_ERROR_SIZE];

	/* private: */
	char separator;			/* 0 until a row has shown it */
	bool after_cr;
	size_t bytes;
	size_t canonical_bytes;
	unsigned int nr_ranges;
	struct {
		u64 min_length;
		u64 max_length;
	} ranges[PROFILE_MAX_LENGTH_RANGES];
	size_t len;
	char text[PROFILE_MAX_LINE + 1];
	char canonical[PROFILE_ROW_SIZE];
};

/* Parse the next @len bytes, split anywhere. Returns 0 or -errno. */
int profile_parse(struct profile_parser *parser, const char *text, size_t len);
/* The file has ended: parse a last line that lacks its newline. */
int profile_parse_end(struct profile_parser *parser);
/* Refuse the file at the present line, unless it already is. Returns the error. */
__printf(3, 4)
int profile_refuse(struct profile_parser *parser, int err, const char *fmt, ...);
/* Write @row in canonical form, newline included, and return its length. */
size_t profile_format_row(char buf[PROFILE_ROW_SIZE], const struct profile_row *row,
			  const struct profile_machine *machine);

#endif /* _MM_ESTIMATOR_PROFILE_PARSER_H */
