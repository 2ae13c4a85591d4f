// SPDX-License-Identifier: GPL-2.0
/* In a PID namespace, each verb finds the right process or says that it cannot. */
#include <pthread.h>
#include <sys/syscall.h>

#include "namespace.h"

#define PROFILE	SCRATCH "pays.csv"
#define FOREIGN	"belongs to a PID namespace that this command is not in"

FIXTURE_VARIANT(inside) { bool own_proc; };
CBMM_FIXTURE(inside)
FIXTURE_VARIANT_ADD(inside, outer_proc) { false };
FIXTURE_VARIANT_ADD(inside, own_proc) { true };

CBMM_FIXTURE(outside)

ROLE(report_huge_page)
{
	printf("pid=%d huge=%d\n", getpid(), gets_huge_page());
}

/* From here on, only a profile gives huge pages. */
static void prepare(void)
{
	set(THP "enabled", "madvise");
	close(open_file(PROFILE, O_WRONLY | O_CREAT));
	write_text(PROFILE, "huge,any,,,1s\n");
	copy_self(SCRATCH "program", 0755);
}

static bool has_profile(pid_t pid_in_proc)
{
	return strstr(read_text(proc_path(pid_in_proc, "mm_profile")), "huge,");
}

TEST_F(outside, run_as_the_first_process_of_a_namespace)
{
	prepare();
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	EXPECT_STREQ("pid=1 huge=1",
		     run_shell("exec cbmm run " PROFILE " -- " SCRATCH "program --role report_huge_page"));
	EXPECT_FALSE(has_profile(1));
}

TEST_F(inside, run)
{
	const char *run = "run " PROFILE " -- " SCRATCH "program --role report_huge_page";

	prepare();
	enter_pid_namespace(variant->own_proc);
	EXPECT_SAYS(cbmm(run), "huge=1 exit=0");
	EXPECT_FALSE(has_profile(1));
	drop_root();
	EXPECT_SAYS(cbmm(run), "huge=1 exit=0");
}

TEST_F(inside, load_show_and_clear)
{
	prepare();
	enter_pid_namespace(variant->own_proc);
	EXPECT_SAYS(cbmm("load " PROFILE " 1"), "exit=0");
	EXPECT_TRUE(gets_huge_page());
	EXPECT_EQ(variant->own_proc, has_profile(1));

	load("huge,any,,,7s\n");
	EXPECT_SAYS(cbmm("show 1"), "7000000000ns");
	EXPECT_SAYS(cbmm("clear 1"), "exit=0");
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(inside, two_namespaces_deep)
{
	prepare();
	enter_pid_namespace(variant->own_proc);
	enter_pid_namespace(false);
	EXPECT_SAYS(cbmm("load " PROFILE " 1"), "exit=0");
	EXPECT_TRUE(gets_huge_page());
	EXPECT_FALSE(has_profile(1));
}

static void *load_by_thread_id(void *unused)
{
	return (void *)cbmm(text("load " PROFILE " %ld", syscall(SYS_gettid)));
}

TEST_F(inside, a_thread_stands_for_its_process)
{
	pthread_t thread;
	void *output;

	prepare();
	enter_pid_namespace(variant->own_proc);
	ASSERT_EQ(0, pthread_create(&thread, NULL, load_by_thread_id, NULL));
	ASSERT_EQ(0, pthread_join(thread, &output));
	EXPECT_SAYS(output, "exit=0");
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(inside, an_outer_number_names_nobody)
{
	pid_t outer = getpid();

	prepare();
	enter_pid_namespace(variant->own_proc);
	EXPECT_SAYS(cbmm(text("load " PROFILE " %d", outer)), text("there is no process %d", outer));
	if (!variant->own_proc)
		EXPECT_FALSE(has_profile(outer));
}

TEST_F(inside, hook)
{
	prepare();
	enter_pid_namespace(variant->own_proc);
	run_shell("echo '{\"id\":\"c\",\"pid\":1,\"annotations\":{\"cbmm.profile\":\"pays\"}}' | cbmm hook " SCRATCH);
	EXPECT_TRUE(gets_huge_page());
	EXPECT_EQ(variant->own_proc, has_profile(1));
}

TEST_F(inside, why_map_and_doctor)
{
	const char *output;
	char *start;

	prepare();
	enter_pid_namespace(variant->own_proc);
	prctl(PR_SET_NAME, "inner");
	load("huge,mmap:%zu,,,1s\nhuge,mmap:1024G,,,1s\n", 5 * BLOCK);
	start = sparse_blocks(5);
	ASSERT_EQ(5 * BLOCK, huge_bytes(start, 5 * BLOCK));

	output = cbmm(text("why 1 %p", start));
	EXPECT_SAYS(output, "Process 1 (inner) has a profile of 2 rows");
	EXPECT_SAYS(output, variant->own_proc ? "Latest here: unknown, since debugfs" :
			    text("Latest here: %zu MiB at %p was granted", BLOCK / MB, start));
	EXPECT_SAYS(cbmm("why 1"), text("/proc/%d/mm_regions", self_in_proc()));
	EXPECT_SAYS(cbmm("show --map 1"), text("nodes: %zu MiB on node 0", 5 * BLOCK / MB));

	output = cbmm("doctor 1");
	EXPECT_SAYS(output, "Process 1 (inner): 2 profile rows");
	EXPECT_WHETHER_SAID(!variant->own_proc, output, "[outer-proc]");
}

/* As after `nsenter --mount` into a container, whose first process is /proc/1. */
static void take_inner_proc(void)
{
	int ready[2];
	char byte;

	own_mounts();
	if (pipe(ready))
		die("pipe: %m");
	if (!fork()) {
		enter_pid_namespace(false);
		mount_proc();
		write_all(ready[1], "1");
		pause();
	}
	close(ready[1]);
	if (read(ready[0], &byte, 1) != 1)
		die("the container did not start");
}

TEST_F(outside, an_inner_proc_is_refused)
{
	static const char * const verbs[] = {
		"load " PROFILE, "clear", "show", "show --map", "why", "doctor",
	};
	const char *output;

	prepare();
	take_inner_proc();
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		output = cbmm(text("%s 1", verbs[i]));
		EXPECT_SAYS(output, FOREIGN);
		EXPECT_SAYS(output, "exit=1");
	}
	output = cbmm("run latency -- echo ran");
	EXPECT_SAYS(output, FOREIGN "; running echo without a profile ran exit=0");
	EXPECT_FALSE(has_profile(1));

	output = cbmm("doctor");
	EXPECT_SAYS(output, "[foreign-proc]");
	EXPECT_OMITS(output, "[no-cbmm]");
	EXPECT_SAYS(cbmm("stat"), "exit=0");
}

TEST_HARNESS_MAIN
