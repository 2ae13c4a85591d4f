// SPDX-License-Identifier: GPL-2.0
/* What the verbs say of shared memory, against what happened to its pages. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "says.h"

#define BLOCKS		5
#define LENGTH		(BLOCKS * BLOCK)
#define SHMEM_ENABLED	THP "shmem_enabled"
#define TMPFS		SCRATCH "tmpfs"
#define ALL_SHARED	"huge,shared,,,1s\n"

CBMM_FIXTURE(shared);

static void allow_and_load(const char *rows)
{
	set(SHMEM_ENABLED, "advise");
	load("%s", rows);
}

/* Without a file, it is shared anonymous memory. */
static char *map_at(char *address, int fd, size_t offset, size_t length)
{
	char *start = mmap(address, length, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, offset);

	if (start == MAP_FAILED)
		die("mmap: %m");
	return start;
}

static char *map_object(int fd)
{
	return map_at(reserve_blocks(BLOCKS), fd, 0, LENGTH);
}

static char *attach_segment(void)
{
	int id = shmget(IPC_PRIVATE, LENGTH, 0600);
	char *start = shmat(id, reserve_blocks(BLOCKS), SHM_REMAP);

	if (start == MAP_FAILED || shmctl(id, IPC_RMID, NULL))
		die("make a SysV segment: %m");
	return start;
}

static int sized(int fd, size_t size)
{
	if (ftruncate(fd, size))
		die("ftruncate: %m");
	return fd;
}

/* The mount ends with the test's own namespace. */
static int tmpfs_file(const char *options, size_t size)
{
	if (mkdir(TMPFS, 0755) || unshare(CLONE_NEWNS) || mount("none", TMPFS, "tmpfs", 0, options))
		die("mount " TMPFS ": %m");
	return sized(open_file(TMPFS "/file", O_RDWR | O_CREAT), size);
}

TEST_F(shared, each_kind_is_listed_under_its_row)
{
	char *starts[4];

	set(THP "enabled", "never");
	allow_and_load(text("huge,shared:%zu,,,1s", LENGTH));
	starts[0] = map_object(-1);
	starts[1] = attach_segment();
	starts[2] = map_object(sized(memfd_create("test", 0), LENGTH));
	starts[3] = map_object(tmpfs_file("huge=advise", LENGTH));
	for (int i = 0; i < ARRAY_SIZE(starts); i++) {
		ASSERT_STREQ("HHHHH", touch_blocks(starts[i], BLOCKS));
		EXPECT_SAYS(why_at(starts[i] + BLOCK),
			    text("A row would call it shared:%#zx, offset %#zx.", LENGTH, BLOCK));
	}
	EXPECT_SAYS(why(), text("Resident: %zu MiB in %zu MiB pages. At page faults: 20 granted",
				4 * LENGTH / MB, BLOCK / MB));
	EXPECT_SAYS(why(), text("in a shared object of %zu MiB, was granted", LENGTH / MB));
	EXPECT_OMITS(why(), "[shared-memory]");
	EXPECT_SAYS(of_self("doctor"), "No problems found.");
	EXPECT_SAYS(of_self("show --map"), text("shared:%#zx at %p", LENGTH, starts[1]));
}

TEST_F(shared, rows_go_by_the_object_and_not_the_mapping)
{
	int fd = tmpfs_file("huge=advise", 4 * LENGTH);
	char *start;

	load("huge,shared:%zu,,,2s\nhuge,shared:%zu,%zu,%zu,1s\n" CARELESS, LENGTH, 4 * LENGTH,
	     LENGTH + BLOCK, LENGTH + 3 * BLOCK);
	start = map_at(reserve_blocks(BLOCKS), fd, LENGTH, LENGTH);
	ASSERT_STREQ(".HH..", touch_blocks(start, BLOCKS));

	EXPECT_SAYS(why(), "2000000000ns [no-match]");
	EXPECT_SAYS(why(), text("The largest shared object is shared:%#zx", 4 * LENGTH));
	EXPECT_SAYS(why(), text("1000000000ns %zu MiB at %p", 2 * BLOCK / MB, start + BLOCK));
	EXPECT_SAYS(why_at(start), "Memory that no huge row covers");
	EXPECT_OMITS(why_at(start), "Row 3");
}

TEST_F(shared, auto_has_no_complaint_without_shared_memory)
{
	set(SHMEM_ENABLED, "never");
	EXPECT_STREQ("exit=0", cbmm("run auto -- true"));
	EXPECT_STREQ("exit=0", of_self("load auto"));
	EXPECT_OMITS(why(), "[no-match]");
	EXPECT_SAYS(of_self("doctor"), "No problems found.");
	EXPECT_SAYS(cbmm("list"), "shared_test auto governed");
}

TEST_F(shared, shmem_enabled)
{
	const char *fix = "`echo advise > " SHMEM_ENABLED "`";

	set(SHMEM_ENABLED, "never");
	run_shell("echo huge,shared,,,1s >" SCRATCH "p.csv");
	EXPECT_SAYS(of_self("load " SCRATCH "p.csv"), fix);
	ASSERT_STREQ(".....", touch_blocks(map_object(-1), BLOCKS));
	EXPECT_SAYS(of_self("why"), "[shmem-enabled]");
	EXPECT_SAYS(of_self("doctor"), "Problems: [shmem-enabled] Row 1");
	EXPECT_SAYS(cbmm("doctor"), fix);

	set(SHMEM_ENABLED, "advise");
	EXPECT_STREQ("exit=0", of_self("load " SCRATCH "p.csv"));
	ASSERT_STREQ("HHHHH", touch_blocks(map_object(-1), BLOCKS));
	EXPECT_OMITS(of_self("doctor"), "[shmem-enabled]");
}

TEST_F(shared, the_setting_of_one_size_spares_sysv)
{
	char *anonymous, *segment, file[128];

	snprintf(file, sizeof(file), THP "hugepages-%zukB/shmem_enabled", BLOCK / KB);
	set(file, "never");
	allow_and_load(ALL_SHARED);
	anonymous = map_object(-1);
	segment = attach_segment();
	ASSERT_STREQ(".....", touch_blocks(anonymous, BLOCKS));
	ASSERT_STREQ("HHHHH", touch_blocks(segment, BLOCKS));
	EXPECT_SAYS(why_at(anonymous), text("`echo advise > %s`", file));
	EXPECT_OMITS(why_at(segment), "[shmem-enabled]");
	EXPECT_SAYS(cbmm("doctor"), "memfd memory: never; for SysV: advise");
}

TEST_F(shared, tmpfs_mount)
{
	int fd = tmpfs_file("", 2 * LENGTH);

	allow_and_load(ALL_SHARED);
	ASSERT_STREQ(".....", touch_blocks(map_object(fd), BLOCKS));
	EXPECT_SAYS(of_self("doctor"), "Problems: [tmpfs-mount] Row 1");
	EXPECT_SAYS(of_self("why"), "`mount -o remount,huge=advise " TMPFS "`");

	run_shell("mount -o remount,huge=advise " TMPFS);
	ASSERT_STREQ("HHHHH", touch_blocks(map_at(reserve_blocks(BLOCKS), fd, LENGTH, LENGTH), BLOCKS));
	EXPECT_OMITS(of_self("why"), "[tmpfs-mount]");
	EXPECT_SAYS(cbmm("doctor"), TMPFS " (advise)");

	set(SHMEM_ENABLED, "deny");
	EXPECT_SAYS(of_self("why"), "since shmem_enabled is deny");
}

TEST_F(shared, misaligned)
{
	char *start;

	allow_and_load(ALL_SHARED);
	start = map_at(reserve_blocks(BLOCKS + 1) + PAGE, -1, 0, LENGTH);
	touch(start, LENGTH, BLOCK);
	ASSERT_EQ(0, huge_bytes(start, LENGTH));
	EXPECT_SAYS(why(), "[misaligned]");
}

TEST_F(shared, sparse)
{
	allow_and_load(ALL_SHARED "density,shared,,,auto");
	ASSERT_STREQ(".....", touch_blocks(map_object(-1), BLOCKS));
	EXPECT_SAYS(why(), "times: the block before this one is not full");
	EXPECT_OMITS(why(), "step");
}

TEST_F(shared, a_punched_hole)
{
	char *start = map_object(-1);

	touch(start, LENGTH, PAGE);
	advise(start, PAGE, MADV_REMOVE);
	allow_and_load(ALL_SHARED);
	ASSERT_TRUE(eventually(!strcmp(".HHHH", block_map(start, BLOCKS))));
	ASSERT_TRUE(eventually(decisions(0, "promote", "freed")));
	EXPECT_SAYS(why(), "the object has had one punched");
	EXPECT_OMITS(why(), "MADV_FREE");
}

TEST_F(shared, a_cgroup_counts_an_object_once)
{
	const char *figures;
	char *start;

	allow_and_load(ALL_SHARED);
	start = map_object(-1);
	ASSERT_STREQ("HHHHH", touch_blocks(start, BLOCKS));
	for (int i = 0; i < 3; i++) {
		if (fork_until_held())
			continue;
		read_pages(start, LENGTH);
		hold();
		_exit(0);
	}

	figures = strstr(cbmm("stat --json --cgroup " CGROUPS "main"), "\"shared_huge\":");
	ASSERT_NE(NULL, figures);
	EXPECT_EQ(LENGTH, atol(strchr(figures, ':') + 1));
	EXPECT_SAYS(cbmm("stat --prometheus --cgroup " CGROUPS "main"),
		    text("cbmm_cgroup_shared_hot_huge_bytes{cgroup=\"/cbmm-test/main\"} %zu ", LENGTH));
	EXPECT_SAYS(of_self("stat --pid"), "100% and shared memory");
}

static bool use_and_learn(char *start, size_t length, const char *row)
{
	for (int pass = 0; pass < 50; pass++) {
		read_pages(start, length);
		usleep(20000);
	}
	return strstr(of_self("show --learned"), row);
}

TEST_F(shared, learned_rows_name_the_object)
{
	char *start = map_object(-1), row[64];

	touch(start, LENGTH, PAGE);
	allow_and_load(AUTO "huge,shared,,,auto\n");
	snprintf(row, sizeof(row), "huge,shared:%#zx,%#zx,", LENGTH, 2 * BLOCK);
	ASSERT_TRUE(eventually(use_and_learn(start + 2 * BLOCK, BLOCK, row) &&
			       huge_bytes(start + 2 * BLOCK, BLOCK)));
	EXPECT_OMITS(of_self("show --learned"), text("mmap:%#zx", LENGTH));
	/* The profile has a density row, but only for private memory. */
	EXPECT_OMITS(of_self("show --learned"), "density,shared");
}

TEST_HARNESS_MAIN
