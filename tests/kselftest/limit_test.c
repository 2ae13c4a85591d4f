// SPDX-License-Identifier: GPL-2.0
/* Profiles and address spaces that are very large, and who pays for them. */
#include "fixture.h"

#define MAX_ROWS	65536
#define MAX_FILE	(8 * MB)
#define MAX_LINE	4096
#define HOLES		20000

CBMM_FIXTURE(limit)

/* Rows that cover nothing mapped, in memory that no profile governs */
static char *make_rows(size_t count)
{
	char *rows = mmap(NULL, count * 40, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);
	char *end = rows;

	if (rows == MAP_FAILED)
		die("mmap: %m");
	for (size_t i = 0; i < count; i++)
		end += sprintf(end, "huge,mmap:1T,%zuM,%zuM,1\n", 2 * i, 2 * i + 1);
	return rows;
}

TEST_F(limit, row_limit_is_exact)
{
	char *rows = make_rows(MAX_ROWS + 1);

	set(THP "enabled", "madvise");
	load(CARELESS);
	EXPECT_EQ(-EFBIG, try_load(0, rows));
	EXPECT_TRUE(gets_huge_page());

	EXPECT_EQ(0, try_load(0, strchr(rows, '\n') + 1));
	EXPECT_FALSE(gets_huge_page());
}

/* Ends in a newline, which @length counts. */
static char *make_comment(size_t length)
{
	char *line = calloc(length + 1, 1);

	memset(line, '#', length - 1);
	line[length - 1] = '\n';
	return line;
}

TEST_F(limit, oversized_file_keeps_the_old)
{
	char *comment = make_comment(MAX_LINE / 2);
	int fd = open_file("/proc/self/mm_profile", O_WRONLY);
	size_t written = 0;
	int error;

	set(THP "enabled", "madvise");
	load(CARELESS);
	ASSERT_EQ(0, write_all(fd, "huge,any,,,0\n"));
	while (!(error = write_all(fd, comment)) && written <= MAX_FILE)
		written += strlen(comment);
	close(fd);
	EXPECT_EQ(-EFBIG, error);
	EXPECT_EQ(MAX_FILE - strlen(comment), written);
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(limit, oversized_line_keeps_the_old)
{
	int fd = open_file("/proc/self/mm_profile", O_WRONLY);

	set(THP "enabled", "madvise");
	load(CARELESS);
	ASSERT_EQ(0, write_all(fd, "huge,any,,,0\n"));
	EXPECT_EQ(-EFBIG, write_all(fd, make_comment(MAX_LINE + 2)));
	close(fd);
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(limit, memory_is_charged_to_the_loader)
{
	/* No row takes less than its two bounds. */
	const long count = 16384, least = count * 16;
	const char *loader = CGROUPS "loader/memory.stat";
	char *rows = make_rows(count);
	long before;
	pid_t target = fork_until_held();

	if (!target) {
		hold();
		_exit(0);
	}
	join_cgroup("loader");
	before = read_key(CGROUPS "main/memory.stat", "kernel");
	load_into(target, rows);
	settle();
	EXPECT_GE(read_key(loader, "kernel"), least);
	EXPECT_LT(read_key(CGROUPS "main/memory.stat", "kernel"), before + least);

	load_into(target, "clear");
	EXPECT_TRUE(eventually(read_key(loader, "kernel") < least));
}

/* Work that grew with the square of the pieces would time this test out. */
TEST_F(limit, mapping_full_of_holes_is_unmapped)
{
	const size_t length = 2 * HOLES * PAGE;
	const char *regions = "/proc/self/mm_regions";
	char *start;

	load(CARELESS);
	start = map(length);
	for (size_t offset = PAGE; offset < length; offset += 2 * PAGE)
		unmap(start + offset, PAGE);
	EXPECT_EQ(HOLES, find_records(regions, text("origin=%p", start), NULL));
	unmap(start, length);
	EXPECT_EQ(0, find_records(regions, text("length=%zu", length), NULL));
}

TEST_HARNESS_MAIN
