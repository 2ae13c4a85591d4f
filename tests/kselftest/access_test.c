// SPDX-License-Identifier: GPL-2.0
/* Who may read and steer a process, and which execs drop its profile. */
#include <endian.h>
#include <linux/capability.h>
#include <sys/xattr.h>

#include "fixture.h"

#define PROGRAM		SCRATCH "program"
#define OTHER_USER	(NOBODY - 1)
#define KEPT_FD		100

/* Exit statuses that no failure gives */
enum { GOT_SMALL = 10, GOT_HUGE };

static const char * const process_files[] = {
	"mm_profile", "mm_regions", "mm_decisions", "mm_gain"
};

CBMM_FIXTURE(rights)

static int open_error(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static void exit_with_page_size(void)
{
	_exit(gets_huge_page() ? GOT_HUGE : GOT_SMALL);
}

static pid_t start_profiled(uid_t uid, bool dumpable)
{
	pid_t pid = fork_until_held();

	if (!pid) {
		become_user(uid);
		load(CARELESS);
		prctl(PR_SET_DUMPABLE, dumpable);
		hold();
		exit_with_page_size();
	}
	return pid;
}

static void expect_out_of_reach(struct __test_metadata *_metadata, pid_t target)
{
	pid_t stranger = fork();

	if (!stranger) {
		become_user(NOBODY);
		for (int i = 0; i < ARRAY_SIZE(process_files); i++)
			EXPECT_EQ(EACCES, open_error(proc_path(target, process_files[i]), O_RDONLY));
		EXPECT_EQ(-EACCES, try_load(target, "huge,any,,,0"));
		_exit(0);
	}
	EXPECT_EQ(0, finish(stranger));
	EXPECT_EQ(W_EXITCODE(GOT_HUGE, 0), finish(target));
}

TEST_F(rights, another_user_is_out_of_reach)
{
	expect_out_of_reach(_metadata, start_profiled(OTHER_USER, true));
}

TEST_F(rights, undumpable_process_is_out_of_reach)
{
	expect_out_of_reach(_metadata, start_profiled(NOBODY, false));
}

TEST_F(rights, owner_reads_and_steers)
{
	pid_t target = start_profiled(NOBODY, true);

	become_user(NOBODY);
	for (int i = 0; i < ARRAY_SIZE(process_files); i++)
		EXPECT_STRNE("", read_text(proc_path(target, process_files[i])));
	load_into(target, "huge,any,,,0");
	EXPECT_EQ(W_EXITCODE(GOT_SMALL, 0), finish(target));
}

TEST_F(rights, opener_is_judged_not_writer)
{
	pid_t target = start_profiled(OTHER_USER, true);
	int fd = open_file(proc_path(target, "mm_profile"), O_WRONLY);

	become_user(NOBODY);
	EXPECT_EQ(0, write_all(fd, "huge,any,,,0\ncommit\n"));
	EXPECT_EQ(W_EXITCODE(GOT_SMALL, 0), finish(target));
}

TEST_F(rights, machine_wide_files_are_for_root)
{
	become_user(NOBODY);
	EXPECT_EQ(EACCES, open_error(DEBUGFS "decisions", O_RDONLY));
	EXPECT_EQ(EACCES, open_error(CBMM "mode", O_WRONLY));
	EXPECT_EQ(EACCES, open_error(CBMM "pool_max_mb", O_WRONLY));
	EXPECT_EQ(0, open_error(CBMM "mode", O_RDONLY));
}

ROLE(probe)
{
	puts(gets_huge_page() ? "huge" : "small");
}

static const char *probe_as_nobody(void)
{
	set(THP "enabled", "madvise");
	become_user(NOBODY);
	load(CARELESS);
	return run_role(PROGRAM, "probe");
}

TEST_F(rights, plain_exec_keeps_the_profile)
{
	copy_self(PROGRAM, 0755);
	EXPECT_STREQ("huge", probe_as_nobody());
}

TEST_F(rights, setuid_exec_drops_it)
{
	copy_self(PROGRAM, 04755);
	EXPECT_STREQ("small", probe_as_nobody());
}

TEST_F(rights, setgid_exec_drops_it)
{
	copy_self(PROGRAM, 02755);
	EXPECT_STREQ("small", probe_as_nobody());
}

TEST_F(rights, unreadable_exec_drops_it)
{
	copy_self(PROGRAM, 0711);
	EXPECT_STREQ("small", probe_as_nobody());
}

TEST_F(rights, file_capability_drops_it)
{
	struct vfs_cap_data capabilities = {
		.magic_etc = htole32(VFS_CAP_REVISION_2 | VFS_CAP_FLAGS_EFFECTIVE),
		.data[0].permitted = htole32(CAP_TO_MASK(CAP_IPC_LOCK)),
	};

	copy_self(PROGRAM, 0755);
	ASSERT_EQ(0, setxattr(PROGRAM, "security.capability", &capabilities, XATTR_CAPS_SZ_2, 0));
	EXPECT_STREQ("small", probe_as_nobody());
}

ROLE(write_to_kept_descriptor)
{
	if (fcntl(KEPT_FD, F_GETFD) < 0)
		die("the descriptor was not kept");
	write_all(KEPT_FD, "huge,any,,,0\ncommit\n");
	close(KEPT_FD);
	exit_with_page_size();
}

TEST_F(rights, descriptor_does_not_follow_an_exec)
{
	pid_t child;

	copy_self(PROGRAM, 04755);
	child = fork();
	if (!child) {
		become_user(NOBODY);
		dup2(open_file("/proc/self/mm_profile", O_WRONLY | O_CLOEXEC), KEPT_FD);
		execl(PROGRAM, PROGRAM, "--role", "write_to_kept_descriptor", NULL);
		abort();
	}
	EXPECT_EQ(W_EXITCODE(GOT_HUGE, 0), finish(child));
}

TEST_HARNESS_MAIN
