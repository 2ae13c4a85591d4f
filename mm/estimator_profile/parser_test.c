// SPDX-License-Identifier: GPL-2.0
#include <kunit/test.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "parser.h"
#include "parser_cells.h"

#define ROW		"huge,heap,0,64M,2ms"
#define CANONICAL_ROW	"huge,heap,0x0,0x4000000,2000000ns\n"

static bool first_two_nodes(unsigned int node)
{
	return node < 2;
}

static const struct profile_machine pages_4k = { 12, 9, first_two_nodes };
static const struct profile_machine pages_64k = { 16, 13, first_two_nodes };

/* A parser, and as much of the canonical form of its rows as fits. */
struct reader {
	struct profile_parser parser;
	struct profile_row last;
	int add_row_result;
	char row[PROFILE_ROW_SIZE];
	char rows[2 * PROFILE_ROW_SIZE];
	size_t len;
};

static int keep_row(struct profile_parser *parser, const struct profile_row *row)
{
	struct reader *reader = container_of(parser, struct reader, parser);

	reader->last = *row;
	profile_format_row(reader->row, row, parser->machine);
	reader->len += scnprintf(reader->rows + reader->len, sizeof(reader->rows) - reader->len,
				 "%s", reader->row);
	return reader->add_row_result;
}

static struct reader *new_reader(struct kunit *test)
{
	struct reader *reader = kunit_kzalloc(test, sizeof(*reader), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, reader);
	reader->parser.machine = &pages_4k;
	reader->parser.add_row = keep_row;
	return reader;
}

static int feed(struct reader *reader, const char *text)
{
	return profile_parse(&reader->parser, text, strlen(text));
}

static struct reader *read_file(struct kunit *test, const char *text)
{
	struct reader *reader = new_reader(test);

	feed(reader, text);
	profile_parse_end(&reader->parser);
	return reader;
}

static void expect_refused(struct kunit *test, const struct reader *reader, int err,
			   unsigned int line, const char *cause)
{
	const struct profile_parser *parser = &reader->parser;

	KUNIT_EXPECT_EQ_MSG(test, parser->err, err, "for %s", cause);
	KUNIT_EXPECT_EQ_MSG(test, parser->line, line, "for %s", cause);
	KUNIT_EXPECT_TRUE_MSG(test, strstr(parser->cause, cause), "'%s' lacks '%s'",
			      parser->cause, cause);
}

static const struct {
	const char *text;
	const char *canonical;
} good_files[] = {
	{ ROW, CANONICAL_ROW },
	{ PROFILE_BOM "Action,Region,Start,End,Value\r\n" ROW "\r\n", CANONICAL_ROW },
	{ "# a; b\n\n,,,,\n\"# c, d\",,,,\n" ROW ",,, # e\ncommit\ncommit\n", CANONICAL_ROW },
	{ ",,,,\n HUGE ; Heap ; 0 ; 64 m ; 2 MS ", CANONICAL_ROW },
	{ "huge\theap\t\t0X4000000\t0,002s\n", CANONICAL_ROW },
	{ "huge\t,heap\t,0\t,65536KiB\t,2000000 # bare\n", CANONICAL_ROW },
	{ "\"huge-2M\", \"heap\" ,\"\",\" 64M \",\"2000\xc2\xb5s\"", CANONICAL_ROW },
	{ "huge-64K,,,,20us", "huge-64k,any,,,20000ns\n" },
	{ "huge-1024K,addr,010,,.5us", "huge-1m,addr,0xa,,500ns\n" },
	{ "huge,mmap:1G:0,1T,2T,1.9ns", "huge,mmap:0x40000000:0,0x10000000000,0x20000000000,1ns\n" },
	{ "stall,mmap:1M-2M,,,0", "stall,mmap:0x100000-0x200000,0x0,,0ns\n" },
	{ "bloat,mmap:1M-,,,12.05%", "bloat,mmap:0x100000-,0x0,,12.05%\n" },
	{ "eager,mmap:-1M,,,100%", "eager,mmap:0x0-0x100000,0x0,,100%\n" },
	{ "eager,mmap,,1,0.0001%", "eager,mmap,0x0,0x1,0.0001%\n" },
	{ "Huge;heap;;; Auto", "huge,heap,0x0,,auto\n" },
	{ "huge,Shared,,,auto", "huge,shared,0x0,,auto\n" },
	{ "stall;shared:1G;2M;4M;50us", "stall,shared:0x40000000,0x200000,0x400000,50000ns\n" },
	{ "density,shared:1M-,,,auto", "density,shared:0x100000-,0x0,,auto\n" },
	{ "density,,,,auto", "density,any,,,auto\n" },
	{ "Density;heap;0;1M; \"AUTO\" ", "density,heap,0x0,0x100000,auto\n" },
	{ "density;mmap:1G:0;;;97,5%", "density,mmap:0x40000000:0,0x0,,97.5%\n" },
	{ "density,,,,0%\ndensity,,,,100%", "density,any,,,0%\ndensity,any,,,100%\n" },
	{ "node,data,,,0-1\nnode,,,,1-1", "node,data,0x0,,0-1\nnode,any,,,1\n" },
	{ "exe,,,, /opt/My App/voil\xc3\xa0 ", "exe,,,,/opt/My App/voil\xc3\xa0\n" },
	{ "exe;;;;/a,b\"c#d", "exe,,,,\"/a,b\"\"c#d\"\n" },
	{ "exe,,,,\"/a #b \" # c", "exe,,,,\"/a #b \"\n" },
};

static void good_files_have_one_canonical_form(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(good_files); i++) {
		const char *canonical = good_files[i].canonical;
		struct reader *reader = read_file(test, good_files[i].text);

		KUNIT_EXPECT_STREQ(test, reader->parser.cause, "");
		KUNIT_EXPECT_STREQ(test, reader->rows, canonical);
		KUNIT_EXPECT_STREQ(test, read_file(test, canonical)->rows, canonical);
	}
}

static void writes_may_be_split_anywhere(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(good_files); i++) {
		struct reader *reader = new_reader(test);

		for (const char *c = good_files[i].text; *c; c++)
			profile_parse(&reader->parser, c, 1);
		KUNIT_EXPECT_EQ(test, profile_parse_end(&reader->parser), 0);
		KUNIT_EXPECT_STREQ(test, reader->rows, good_files[i].canonical);
	}
}

static void cells_reach_their_fields(struct kunit *test)
{
	struct profile_row *row = &read_file(test, "huge-64K,mmap:5000:3,1K,1M,1.5ms")->last;

	KUNIT_EXPECT_EQ(test, row->action, PROFILE_HUGE);
	KUNIT_EXPECT_EQ(test, row->order, 4);
	KUNIT_EXPECT_EQ(test, row->region, PROFILE_MMAP);
	KUNIT_EXPECT_EQ(test, row->min_length, 5000);
	KUNIT_EXPECT_EQ(test, row->max_length, 5000);
	KUNIT_EXPECT_EQ(test, row->ordinal, 3);
	KUNIT_EXPECT_EQ(test, row->start, SZ_1K);
	KUNIT_EXPECT_EQ(test, row->end, SZ_1M);
	KUNIT_EXPECT_EQ(test, row->ns, 1500000);
}

static void auto_is_no_share(struct kunit *test)
{
	struct profile_row *row = &read_file(test, "density,any,,,auto")->last;

	KUNIT_EXPECT_EQ(test, row->action, PROFILE_DENSITY);
	KUNIT_EXPECT_EQ(test, row->share, PROFILE_AUTO);
	KUNIT_EXPECT_EQ(test, read_file(test, "density,any,,,100%")->last.share, PROFILE_WHOLE);
}

static const struct {
	const char *text;
	unsigned int line;
	const char *cause;
} bad_files[] = {
	{ "# a\r\n\r\nhug,any,,,1ms", 3, "unknown action \"hug\"" },
	{ "\x1b[2J\xff,any,,,1ms", 1, "\"\\x1b[2J\\xff\"" },
	{ "\xff\xfeh", 1, "UTF-16" },
	{ "value,action,region,start,end", 1, "header" },
	{ ROW "\nhuge;any;;;1ms", 2, "separator" },
	{ ",any,,,1ms", 1, "action is empty" },
	{ "huge,any,1ms", 1, "value is missing" },
	{ "huge,any,,,1,5ms", 1, "decimal point" },
	{ "huge;any;;;1,500ms", 1, "ambiguous" },
	{ "huge,any,,,20.000", 1, "ambiguous" },
	{ "huge,any,,,\"1ms", 1, "not closed" },
	{ "huge,any,,,\"1\"ms", 1, "closing quote" },
	{ "huge,any,,,-1ms", 1, "negative" },
	{ "huge,any,,,1min", 1, "not a time" },
	{ "huge,any,,,18446744074s", 1, "too large" },
	{ "huge,any,,,18446744073.8s", 1, "too large" },
	{ "huge,shared:1G:0,,,1ms", 1, "has an ordinal" },
	{ "huge-64K,shared,,,1ms", 1, "shared takes only" },
	{ "eager,shared,,,100%", 1, "shared takes only" },
	{ "node,shared,,,0", 1, "shared takes only" },
	{ "huge,any,0,1M,1ms", 1, "no start or end" },
	{ "huge,heap,1M,1M,1ms", 1, "not above start" },
	{ "huge,heap,0x,,1ms", 1, "start \"0x\"" },
	{ "huge,addr,,16777216T,1ms", 1, "too large" },
	{ "huge,addr,,0x10000000000000000,1ms", 1, "too large" },
	{ "huge,stack,,,1ms", 1, "region \"stack\"" },
	{ "huge,heap:1M,,,1ms", 1, "region" },
	{ "huge,mmap:,,,1ms", 1, "region" },
	{ "huge,mmap:0,,,1ms", 1, "length 0" },
	{ "huge,mmap:2M-1M,,,1ms", 1, "backwards" },
	{ "huge,mmap:1M-2M:0,,,1ms", 1, "region" },
	{ "huge,mmap:0xffffffffffffffff,,,1ms", 1, "too large" },
	{ "huge-8K,any,,,1ms", 1, "16K to 2M" },
	{ "huge-48K,any,,,1ms", 1, "page size" },
	{ "huge-1G,any,,,1ms", 1, "page size" },
	{ "eager,any,,,50", 1, "not a share" },
	{ "bloat,any,,,100.1%", 1, "more than 100%" },
	{ "density,any,,,", 1, "value is missing" },
	{ "density,any,,,90", 1, "neither auto nor a share" },
	{ "density,any,,,automatic", 1, "neither auto nor a share" },
	{ "density,any,,,100.0001%", 1, "more than 100%" },
	{ "density-64K,any,,,auto", 1, "unknown action" },
	{ "stall,any,,,auto", 1, "not a time" },
	{ "huge-64K,any,,,auto", 1, "only for the largest page size" },
	{ "bloat,any,,,auto", 1, "not a share" },
	{ "eager,any,,,auto", 1, "not a share" },
	{ "node,any,,,1-2", 1, "node 2 does not exist" },
	{ "node,any,,,4294967296", 1, "does not exist" },
	{ "exe,,,,bin/sh", 1, "absolute" },
	{ "exe,heap,,,/bin/sh", 1, "no region" },
	{ "exe,,,,/a,b", 1, "quote a path" },
	{ "exe,,,,/a #b", 1, "quote the path" },
	{ "exe,,,,/a\x1b", 1, "control character" },
	{ "commit,,,,1", 1, "no region or value" },
	{ "commit\n" ROW, 2, "follows commit" },
	{ "clear\n" ROW, 2, "clear cannot" },
	{ ROW "\nclear", 2, "clear cannot" },
};

static void bad_files_name_line_and_cause(struct kunit *test)
{
	struct reader *reader = new_reader(test);

	for (int i = 0; i < ARRAY_SIZE(bad_files); i++)
		expect_refused(test, read_file(test, bad_files[i].text), -EINVAL,
			       bad_files[i].line, bad_files[i].cause);

	profile_parse(&reader->parser, "\nh\0u", 4);
	expect_refused(test, reader, -EINVAL, 2, "NUL");
}

static void sizes_follow_the_machine(struct kunit *test)
{
	struct reader *reader = new_reader(test);

	reader->parser.machine = &pages_64k;
	feed(reader, "huge-2M,,,,1\nhuge-512M,,,,1\nhuge-64K,,,,1\n");
	KUNIT_EXPECT_STREQ(test, reader->rows, "huge-2m,any,,,1ns\nhuge,any,,,1ns\n");
	expect_refused(test, reader, -EINVAL, 3, "256K to 512M");
}

static void commit_and_clear_are_not_rows(struct kunit *test)
{
	struct reader *reader = new_reader(test);

	KUNIT_EXPECT_EQ(test, feed(reader, "Clear\n"), 0);
	KUNIT_EXPECT_TRUE(test, reader->parser.clear);
	KUNIT_EXPECT_FALSE(test, reader->parser.committed);
	KUNIT_EXPECT_EQ(test, feed(reader, "COMMIT;;;;\n"), 0);
	KUNIT_EXPECT_TRUE(test, reader->parser.committed);
	KUNIT_EXPECT_EQ(test, reader->parser.nr_rows, 0);
}

static void the_first_error_stays(struct kunit *test)
{
	struct reader *reader = new_reader(test);

	reader->add_row_result = -ENOMEM;
	KUNIT_EXPECT_EQ(test, feed(reader, ROW "\n"), -ENOMEM);
	KUNIT_EXPECT_EQ(test, feed(reader, "commit\n"), -ENOMEM);
	KUNIT_EXPECT_EQ(test, profile_parse_end(&reader->parser), -ENOMEM);
	KUNIT_EXPECT_FALSE(test, reader->parser.committed);
	expect_refused(test, reader, -ENOMEM, 1, "out of memory");
}

/* A line of @len bytes and a newline: @head, then @fill. */
static char *long_line(struct kunit *test, const char *head, char fill, size_t len)
{
	char *line = kunit_kzalloc(test, len + 2, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, line);
	memset(line, fill, len);
	memcpy(line, head, strlen(head));
	line[len] = '\n';
	return line;
}

static void lines_are_limited(struct kunit *test)
{
	char *longest = long_line(test, "exe,,,,/", 'a', PROFILE_MAX_LINE);
	struct reader *reader = read_file(test, longest);

	KUNIT_EXPECT_STREQ(test, reader->rows, longest);

	KUNIT_EXPECT_EQ(test, profile_parse(&reader->parser, longest, PROFILE_MAX_LINE), 0);
	feed(reader, "a");
	expect_refused(test, reader, -EFBIG, 2, "longer than 4096");

	reader = read_file(test, long_line(test, "exe,,,,/", '"', PROFILE_MAX_LINE / 2 + 8));
	expect_refused(test, reader, -EFBIG, 1, "once its path is quoted");
}

static void length_ranges_are_limited(struct kunit *test)
{
	struct reader *reader = new_reader(test);
	char row[40];

	for (int i = 1; i <= PROFILE_MAX_LENGTH_RANGES; i++) {
		scnprintf(row, sizeof(row), "huge,mmap:%dM-1G,,,1\n", i);
		feed(reader, row);
	}
	KUNIT_EXPECT_EQ(test, feed(reader, "eager,mmap:1M-1G,,,1%\nhuge,mmap,,,1\n"), 0);
	feed(reader, "huge,mmap:1M-2G,,,1\n");
	expect_refused(test, reader, -EFBIG, PROFILE_MAX_LENGTH_RANGES + 3, "64 distinct");
}

static void rows_are_limited(struct kunit *test)
{
	struct reader *reader = new_reader(test);

	for (int i = 0; i < PROFILE_MAX_ROWS; i++)
		feed(reader, "node,,,,0\n");
	KUNIT_EXPECT_EQ(test, reader->parser.nr_rows, PROFILE_MAX_ROWS);
	feed(reader, "node,,,,0\n");
	expect_refused(test, reader, -EFBIG, PROFILE_MAX_ROWS + 1, "65536 rows");
}

static void bytes_are_limited(struct kunit *test)
{
	char *comment = long_line(test, "#", 'a', SZ_4K - 1);
	struct reader *reader = new_reader(test);

	for (int i = 0; i < PROFILE_MAX_BYTES / SZ_4K; i++)
		feed(reader, comment);
	KUNIT_EXPECT_EQ(test, reader->parser.err, 0);
	feed(reader, "#");
	expect_refused(test, reader, -EFBIG, PROFILE_MAX_BYTES / SZ_4K + 1, "larger than 8 MiB");
}

static struct kunit_case parser_cases[] = {
	KUNIT_CASE(good_files_have_one_canonical_form),
	KUNIT_CASE(writes_may_be_split_anywhere),
	KUNIT_CASE(cells_reach_their_fields),
	KUNIT_CASE(auto_is_no_share),
	KUNIT_CASE(bad_files_name_line_and_cause),
	KUNIT_CASE(sizes_follow_the_machine),
	KUNIT_CASE(commit_and_clear_are_not_rows),
	KUNIT_CASE(the_first_error_stays),
	KUNIT_CASE(lines_are_limited),
	KUNIT_CASE(length_ranges_are_limited),
	KUNIT_CASE_SLOW(rows_are_limited),
	KUNIT_CASE_SLOW(bytes_are_limited),
	{}
};

static struct kunit_suite parser_suite = {
	.name = "cbmm_parser",
	.test_cases = parser_cases,
};

kunit_test_suite(parser_suite);
