// SPDX-License-Identifier: GPL-2.0
/* Each thing that overrules a profile is provoked, and named by cbmm why. */
#include "says.h"

#define BLOCKS	5
#define LENGTH	(BLOCKS * BLOCK)

CBMM_FIXTURE(veto);

static void load_good_row(const char *more_rows)
{
	load("huge,mmap:%zu,,,1s\n%s", LENGTH, more_rows);
}

static size_t huge_bytes_when_touched(void)
{
	return huge_bytes(sparse_blocks(BLOCKS), LENGTH);
}

/* The control: why is silent about each veto until it is provoked. */
TEST_F(veto, none)
{
	static const char * const codes[] = {
		"no-cbmm", "mode-off", "mode-shadow", "model-off", "sysfs", "prctl", "no-profile",
		"load-refused", "exe", "no-match", "earlier-row", "older-than-load", "madvise",
		"stack", "too-small", "shared-memory", "file-memory", "dropped", "withheld",
		"matches-little", "shmem-enabled", "tmpfs-mount", "misaligned",
	};
	const char *output;

	set(THP "enabled", "madvise");
	load_good_row("");
	ASSERT_EQ(LENGTH, huge_bytes_when_touched());

	output = why();
	for (int i = 0; i < ARRAY_SIZE(codes); i++)
		EXPECT_OMITS(output, text("[%s]", codes[i]));
	EXPECT_SAYS(output, "exit=0");
	EXPECT_SAYS(cbmm(text("doctor %d", getpid())), "No problems found.");
}

TEST_F(veto, sysfs_for_all_sizes)
{
	set(THP "enabled", "never");
	load_good_row("");
	ASSERT_EQ(0, huge_bytes_when_touched());
	EXPECT_SAYS(why(), "[sysfs]");
	EXPECT_SAYS(why(), "`echo madvise > " THP "enabled`");
}

TEST_F(veto, sysfs_for_one_size)
{
	load("huge-%zu,mmap:%zu,,,1s", MEDIUM, LENGTH);
	ASSERT_EQ(PAGE, folio_size(sparse_blocks(BLOCKS)));
	EXPECT_SAYS(why(), "[sysfs]");
	EXPECT_SAYS(why(), text("`echo madvise > " THP "hugepages-%zukB/enabled`", MEDIUM / KB));
}

TEST_F(veto, prctl)
{
	ASSERT_EQ(0, prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	load_good_row("");
	ASSERT_EQ(0, huge_bytes_when_touched());
	EXPECT_SAYS(why(), "[prctl]");
}

TEST_F(veto, madvise)
{
	char *start;

	load_good_row("");
	start = map_blocks(BLOCKS);
	advise(start, BLOCK, MADV_NOHUGEPAGE);
	ASSERT_STREQ(".HHHH", touch_blocks(start, BLOCKS));
	EXPECT_SAYS(why(), text("[madvise] %zu MiB", BLOCK / MB));
	EXPECT_SAYS(why_at(start), "[madvise]");
	EXPECT_OMITS(why_at(start + BLOCK), "[madvise]");
}

TEST_F(veto, stack)
{
	load_good_row("");
	ASSERT_STREQ(".....", touch_blocks(map_with(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_STACK),
					   BLOCKS));
	EXPECT_SAYS(why(), "[stack]");
	EXPECT_OMITS(why(), "[madvise]");
}

TEST_F(veto, shared_memory)
{
	char *start = mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	load(CARELESS);
	ASSERT_STREQ(".....", touch_blocks(start, BLOCKS));
	EXPECT_SAYS(why(), "[shared-memory]");
	EXPECT_SAYS(why_at(start), "[shared-memory]");
}

TEST_F(veto, file_memory_with_an_odd_name)
{
	int fd = open_file(SCRATCH "a\x1b[2J", O_RDWR | O_CREAT);
	char *start;

	ASSERT_EQ(0, ftruncate(fd, LENGTH));
	start = mmap(NULL, LENGTH, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	load("huge,addr,%p,%p,1s", start, start + LENGTH);
	ASSERT_STREQ(".....", touch_blocks(start, BLOCKS));
	EXPECT_SAYS(why(), "[file-memory]");
	EXPECT_SAYS(why_at(start), "\"" SCRATCH "a\\x1b[2J\"");
	EXPECT_OMITS(why_at(start), "\x1b");
}

TEST_F(veto, mode_off)
{
	set(THP "enabled", "madvise");
	set(CBMM "mode", "off");
	load_good_row("");
	ASSERT_EQ(0, huge_bytes_when_touched());
	EXPECT_SAYS(why(), "[mode-off]");
}

TEST_F(veto, mode_shadow)
{
	set(THP "enabled", "madvise");
	set(CBMM "mode", "shadow");
	load_good_row("");
	ASSERT_EQ(0, huge_bytes_when_touched());
	EXPECT_SAYS(why(), "[mode-shadow]");
	EXPECT_SAYS(why(), "would have been granted (pays)");
}

TEST_F(veto, model_off)
{
	set(THP "enabled", "madvise");
	set(CBMM "models/huge", "0");
	set(CBMM "models/eager", "0");
	load_good_row("");
	ASSERT_EQ(0, huge_bytes_when_touched());
	EXPECT_SAYS(why(), "[model-off] The huge model");
	EXPECT_OMITS(why(), "The eager model");
}

TEST_F(veto, exe)
{
	set(THP "enabled", "madvise");
	load_good_row("exe,,,,/bin/sh");
	ASSERT_EQ(0, huge_bytes_when_touched());
	EXPECT_SAYS(why(), "[exe]");
	EXPECT_SAYS(why(), "vetoes_test\", but the exe rows name \"/bin/sh\"");
}

TEST_F(veto, too_small)
{
	char *start;

	load("huge,mmap:%zu,,,1s", BLOCK / 2);
	start = map(BLOCK / 2);
	touch(start, BLOCK / 2, PAGE);
	ASSERT_EQ(0, huge_bytes(start, BLOCK / 2));
	EXPECT_SAYS(why(), "[too-small]");
}

TEST_F(veto, older_than_load)
{
	char *start = map_blocks(BLOCKS);

	load_good_row("");
	ASSERT_STREQ(".....", touch_blocks(start, BLOCKS));
	EXPECT_SAYS(why(), "[older-than-load]");
}

TEST_F(veto, rows_that_match_nothing)
{
	load_good_row(text("huge,mmap:1T,,,1s\nhuge,mmap:%zu,1T,,1s\nhuge,mmap:%zu:0,,,2s", LENGTH,
			   LENGTH));
	map_blocks(BLOCKS);
	EXPECT_SAYS(why(), "mmap:0x10000000000,0x0,,1000000000ns [no-match]");
	EXPECT_SAYS(why(), text("the largest mapping is mmap:%#zx:0", LENGTH));
	EXPECT_SAYS(why(), text("ends at offset %#zx", LENGTH));
	EXPECT_SAYS(why(), "2000000000ns [earlier-row]");
}

TEST_F(veto, no_profile_after_a_refused_load)
{
	ASSERT_EQ(-EINVAL, try_load(0, "hug,any,,,1s"));
	EXPECT_SAYS(why(), "[no-profile]");
	EXPECT_SAYS(why(), "[load-refused]");
	EXPECT_SAYS(why(), "line 1: unknown action \"hug\"");
}

TEST_F(veto, mapped_while_off)
{
	char *start;

	set(CBMM "mode", "off");
	load("huge,mmap:%zu,,,1s\n", 7 * BLOCK);
	set(THP "enabled", "madvise");
	start = map_blocks(7);
	EXPECT_SAYS(cbmm(text("why %d", getpid())), "Mappings made meanwhile get no name");
	EXPECT_SAYS(cbmm(text("doctor %d", getpid())), "[mode-off]");
	EXPECT_SAYS(cbmm("stat"), "Mode: off");
	EXPECT_SAYS(cbmm("stat"), "exit=0");

	set(CBMM "mode", "on");
	EXPECT_STREQ(".......", touch_blocks(start, 7));
	EXPECT_SAYS(why(), "[older-than-load]");
	EXPECT_SAYS(why(), "while the mode was off");
}

TEST_HARNESS_MAIN
